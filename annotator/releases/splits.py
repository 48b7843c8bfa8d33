"""Putting a release's items into splits, so that no message or thread is in two of them in any language."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import Count, QuerySet

from annotator.models import Item
from annotator.releases.choices import MOST_SPLITS, OWN, USUAL_SHARES, shares_of
from counterscope.core.digests import fingerprint
from counterscope.core.formats import counted
from counterscope.core.models import Project
from counterscope.errors import InputError
from counterscope.measures.splits import text_key
from counterscope.tables.table import quoted

FOR_THE_REST = "train"


@dataclass(frozen=True)
class Splits:
    """`ids` are the items' in order, and `places` says which of `names` each is in."""

    names: list[str]
    ids: np.ndarray
    places: np.ndarray
    facts: dict[str, Any]

    def of(self, item: Item) -> str:
        return self.names[self.places[np.searchsorted(self.ids, item.pk)]]


def _repeats(items: QuerySet[Item]) -> np.ndarray:
    """The ids of items that share a text, two by two. Their original texts and their contexts count too.

    A context that most items of a language share describes the data, and joins nothing.
    """
    general = set()
    for code, size in items.values_list("language").annotate(Count("pk")):
        contexts = items.filter(language=code).exclude(context="").values_list("context")
        shared = contexts.annotate(n=Count("pk")).filter(n__gt=max(1, size // 2))
        general |= {(code, context) for context, _ in shared}
    numbers = array("q")
    rows = items.values_list("pk", "language", "context", "text", "original_text")
    for pk, code, context, *texts in rows.iterator(2_000):
        for text in filter(None, texts if (code, context) in general else [*texts, context]):
            numbers.extend((pk, _hash(text_key(text))))
    ids, marks = np.asarray(numbers, np.int64).reshape(-1, 2).T
    order = np.argsort(marks)
    same = np.flatnonzero(np.diff(marks[order]) == 0)
    return np.column_stack([ids[order[same]], ids[order[same + 1]]]).ravel()


def _groups(project: Project, wanted: np.ndarray, by_id: bool) -> np.ndarray:
    """A number for each wanted item, shared along any chain of translations, threads and repeats of a text.

    A chain may pass through an item that the release leaves out. With `by_id`, one id in several
    languages counts as a translation, where no `parallel_id` says otherwise.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    items = Item.objects.of(project)
    ids = np.fromiter(items.order_by("pk").values_list("pk", flat=True).iterator(10_000), np.int64)
    ends = array("q")
    namesakes = items.filter(parallel_id="") if by_id else items.none()
    for column, some in ("key", namesakes), ("parallel_id", items), ("thread", items):
        first, shared = 0, None
        rows = some.exclude(**{column: ""}).order_by(column).values_list("pk", column)
        for pk, key in rows.iterator(10_000):
            if key == shared:
                ends.extend((first, pk))
            else:
                first, shared = pk, key
    links = np.searchsorted(ids, np.concatenate([np.asarray(ends, np.int64), _repeats(items)]))
    graph = coo_array((np.ones(len(links) // 2, bool), (links[::2], links[1::2])), shape=(len(ids), len(ids)))
    numbers = connected_components(graph, directed=False)[1][np.searchsorted(ids, wanted)]
    return np.unique(numbers, return_inverse=True)[1]


def _hash(*parts: object) -> int:
    return int(fingerprint(*parts)[:15], 16)


def _dealt(groups: np.ndarray, marks: np.ndarray, shares: dict[str, float], seed: int) -> np.ndarray:
    """Each group's split: in a seeded order, each goes to the one that lacks most items."""
    sizes = np.bincount(groups)
    least = np.full(len(sizes), np.iinfo(np.int64).max)
    np.minimum.at(least, groups, marks)
    # Hashed again, or a large group, whose least mark is smaller, would tend to come first.
    order = np.argsort(np.fromiter((_hash(seed, int(mark)) for mark in least), np.int64), kind="stable")
    lacking, places = [share * len(groups) / 100 for share in shares.values()], np.zeros(len(sizes), np.int8)
    for group in order:
        places[group] = place = lacking.index(max(lacking))
        lacking[place] -= int(sizes[group])
    if empty := sorted(set(range(len(shares))) - set(np.unique(places))):
        raise InputError(
            f"The split “{list(shares)[empty[0]]}” would be empty: with translations, threads and duplicates "
            f"together, there is too little to share out ({counted(len(sizes), 'message')}). "
            "Ask for fewer splits.",
            field="splits",
        )
    return places


def _split_name(own: str) -> str:
    """As Hugging Face allows it."""
    name = re.sub(r"\W+", "_", own.casefold()).strip("_")
    if own and (not name or name == "all" or len(name) > 40):
        raise InputError(f"The items' split {quoted(own)} cannot name one. Give shares.", field="splits")
    return name


def _followed(groups: np.ndarray, own: Sequence[str]) -> Iterator[str]:
    """Each group's split: its items' own, or the largest of several."""
    sizes, found = Counter(own), defaultdict(set)
    for group, name in zip(groups.tolist(), own, strict=True):
        if name:
            found[group].add(name)
    for group in range(groups.max() + 1):
        yield min(found.get(group, [FOR_THE_REST]), key=lambda name: (-sizes[name], name))


def assign(project: Project, items: QuerySet[Item], asked: str, seed: int) -> Splits:
    """The result depends on the items' ids, languages and texts, and not on the order of their import."""
    numbers, own, spellings = array("q"), [], {"": ""}
    for pk, language, key, split in (
        items.order_by("pk").values_list("pk", "language", "key", "split").iterator(10_000)
    ):
        numbers.extend((pk, _hash(language, key)))
        own.append(spellings.setdefault(split, split))
    ids, marks = np.asarray(numbers, np.int64).reshape(-1, 2).T.copy()
    had = sum(map(bool, own))
    seeded = asked != OWN and bool(asked or not had)
    # Each language's file may just number its rows, which is no reason to overrule the items' own splits.
    groups = _groups(project, ids, by_id=seeded)
    facts: dict[str, Any] = {"groups": int(groups.max()) + 1, "had_own": had}
    if seeded:
        shares = shares_of(asked or USUAL_SHARES)
        facts |= {"method": "seeded", "seed": seed, "shares": list(map(list, shares.items()))}
        return Splits(list(shares), ids, _dealt(groups, marks, shares, seed)[groups], facts)

    if not had:
        raise InputError("No item has a split of its own. Give shares instead.", field="splits")
    spellings = {split: _split_name(split) for split in spellings}
    own = [spellings[split] for split in own]
    chosen = list(_followed(groups, own))
    sizes = Counter(chosen[group] for group in groups)
    names = sorted(sizes, key=lambda name: (-sizes[name], name))
    if len(names) > MOST_SPLITS:
        raise InputError(
            f"The items name {len(names):,} splits, and a release has at most {MOST_SPLITS}. Give shares.",
            field="splits",
        )
    moved = sum(name not in ("", chosen[group]) for group, name in zip(groups, own, strict=True))
    places = np.array([names.index(name) for name in chosen], np.int8)
    return Splits(names, ids, places[groups], facts | {"method": OWN, "moved": moved})

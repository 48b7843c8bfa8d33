"""Sorting items into a table's groups, and into clusters that depend on each other."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from annotator.models import Item
from counterscope.core.digests import fingerprint

Row = dict[str, Any]
MOST_GROUPS, RANGES = 30, 5
NO_VALUE, ALL = "(no value)", "(all)"
# All that `Clusters` reads of an item.
LINKS = ("key", "language", "thread", "reply_to", "context", "parallel_id", "twin_key")


@dataclass
class Groups:
    """The group of each of a field's values. Those `apart` are shown, and take no part in a test."""

    of: dict[str, str]
    order: list[str]
    apart: list[str]
    note: str | None = None

    @property
    def shown(self) -> list[str]:
        return [*self.order, *self.apart]


def _number(text: str) -> float | None:
    try:
        return number if math.isfinite(number := float(text)) else None
    except ValueError:
        return None


def groups_of(values: Iterable[str], first: Sequence[str] = (), most: int = MOST_GROUPS) -> Groups:
    """From each item's value. Too many numbers are cut into ranges; of too many words, the commonest stay."""
    counts = Counter(values)
    of = {"": NO_VALUE} if counts.pop("", 0) else {}
    apart, note = list(of.values()), None
    numbers = {value: number for value in counts if (number := _number(value)) is not None}
    places = {value: at for at, value in enumerate(first)}
    order = sorted(counts, key=lambda v: (places.get(v, len(places)), numbers.get(v, math.inf), v))
    if len(counts) > most and len(numbers) == len(counts):
        ranked = sorted(numbers[value] for value in counts.elements())
        tops = sorted({ranked[math.ceil(len(ranked) * step / RANGES) - 1] for step in range(1, RANGES + 1)})
        ranges: list[list[str]] = [[] for _ in tops]
        for value in sorted(counts, key=lambda value: (numbers[value], value)):
            ranges[bisect_left(tops, numbers[value])].append(value)
        order = [f"{held[0]} to {held[-1]}" if len(held) > 1 else held[0] for held in ranges]
        of |= {value: name for name, held in zip(order, ranges, strict=True) for value in held}
        return Groups(of, order, apart, f"Its {len(counts):,} numbers are cut into ranges of similar size.")
    if len(counts) > most:
        kept = set(sorted(order, key=lambda value: -counts[value])[:most])
        rest = f"({len(counts) - most:,} other values)"
        of |= {value: rest for value in counts if value not in kept}
        order, apart = [value for value in order if value in kept], [rest, *apart]
        note = f"Of its {len(counts):,} values, only the {most} commonest are compared."
    return Groups(of | {value: value for value in order}, order, apart, note)


class Clusters:
    """Which items depend on each other: those of a thread or context, translations, and lone repeats."""

    def __init__(self, *, across_languages: bool) -> None:
        self.across_languages = across_languages
        self._above: dict[Hashable, Hashable] = {}

    def add(self, item: Item) -> None:
        links: list[Hashable] = [("key", item.language, key) for key in (item.key, item.reply_to) if key]
        links.append((item.language, *(("thread", item.thread) if item.thread else ("text", item.twin_key))))
        if item.context:
            links.append((item.language, "context", fingerprint(item.context)))
        if item.parallel_id and self.across_languages:
            links.append(item.parallel_id)
        for link in links:
            # Many items join one large cluster, whose root must stay put to keep the paths short.
            own, theirs = self.of(item.pk), self._above.setdefault(link, item.pk)
            if own != (theirs := self.of(theirs)):
                self._above[own] = theirs

    def of(self, pk: Hashable) -> Hashable:
        """The same for all items of a cluster, once they have all been added."""
        root = pk
        while root in self._above:
            root = self._above[root]
        while pk != root:
            self._above[pk], pk = root, self._above[pk]
        return root

"""Finding outputs, and laying them side by side."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from annotator.models import Item
from counterscope.inference.checks import FLAGS
from generation.flags import FLAG_NAMES
from generation.models import Output
from generation.summaries import place_of

SHOW = {"flagged": "Any flag", **FLAG_NAMES, "stale": "Stale"}


@dataclass(frozen=True)
class Spread:
    """An item's replies, in rows that each have a heading."""

    item: Item
    rows: dict[str, list[Output]]


def narrowed(outputs: QuerySet[Output], *, model: str, language: str, condition: str) -> QuerySet[Output]:
    wanted = {"model": model, "item__language": language, "condition": condition}
    return outputs.filter(**{name: value for name, value in wanted.items() if value})


def matching_items(outputs: QuerySet[Output], stale: Collection[int], *, q: str, show: str) -> list[int]:
    """The ids of the items that have at least one matching reply. `show` is a key of SHOW."""
    for word in q.split()[:20]:
        # SQLite folds the case of ASCII letters only, so accented words are tried in their usual cases.
        forms = {word, word.lower(), word.upper(), word.title()}
        spelt = (Q(text__icontains=form) | Q(message__icontains=form) for form in forms)
        outputs = outputs.filter(Q(*spelt, Q(item__key__iexact=word), _connector="OR"))
    if show not in SHOW:
        return list(outputs.order_by("item").values_list("item", flat=True).distinct())

    def shown(pk: int, flags: list[str]) -> bool:
        if show in FLAGS:
            return show in flags
        return pk in stale if show == "stale" else bool(flags)

    return sorted(
        {item for item, pk, flags in outputs.values_list("item", "pk", "flags") if shown(pk, flags)}
    )


def side_by_side(outputs: Iterable[Output], order: Sequence[str], *, across_models: bool) -> list[Spread]:
    """A row for each model, with its conditions; or, across models, a row for each condition."""
    spreads: dict[int, Spread] = {}
    for output in sorted(outputs, key=lambda one: (one.item_id, one.model, place_of(one.condition, order))):
        spread = spreads.setdefault(output.item_id, Spread(output.item, defaultdict(list)))
        spread.rows[output.condition if across_models else output.model].append(output)
    return [Spread(spread.item, dict(spread.rows)) for spread in spreads.values()]

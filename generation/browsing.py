"""Finding outputs, and laying them side by side."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from annotator.models import Item
from counterscope.core.models import Project
from generation.flags import FLAG_NAMES
from generation.models import Output
from generation.outputs import all_outputs, current_outputs
from generation.summaries import place_of

SHOW = {"flagged": "Any flag", **FLAG_NAMES, "stale": "Stale"}
ORDER = ("item_id", "model", "condition", "pk")


@dataclass(frozen=True)
class Spread:
    """An item's replies, in rows that each have a heading."""

    item: Item
    rows: dict[str, list[Output]]


@dataclass(frozen=True)
class Scope:
    """The outputs in force, or those of the experiment with this pk. An empty field narrows nothing."""

    model: str = ""
    language: str = ""
    condition: str = ""
    experiment: int | None = None

    def outputs(self, project: Project, *, superseded: bool = False) -> QuerySet[Output]:
        if self.experiment:
            whole = Output.objects.filter(experiments=self.experiment, project=project)
        else:
            whole = all_outputs(project) if superseded else current_outputs(project)
        wanted = {"model": self.model, "item__language": self.language, "condition": self.condition}
        return whole.filter(**{name: value for name, value in wanted.items() if value})


def matching(outputs: QuerySet[Output], *, q: str = "", show: str = "") -> QuerySet[Output]:
    """`show` is a flag, or "flagged" for any. Which are stale, the database cannot tell."""
    for word in q.split()[:20]:
        # SQLite folds the case of ASCII letters only, so accented words are tried in their usual cases.
        forms = {word, word.lower(), word.upper(), word.title()}
        spelt = (Q(text__icontains=form) | Q(message__icontains=form) for form in forms)
        outputs = outputs.filter(Q(*spelt, Q(item__key__iexact=word), _connector="OR"))
    # As text, since SQLite cannot look inside a JSON list.
    return outputs.filter(flags__icontains='"' if show == "flagged" else f'"{show}"') if show else outputs


def matching_items(project: Project, scope: Scope, *, q: str, show: str) -> list[int]:
    """The ids of the items that have at least one matching reply."""
    # A superseded reply has a successor for the same item, so only a search needs them told apart.
    found = matching(scope.outputs(project, superseded=not (q or show)), q=q, show=show)
    return sorted(found.values_list("item", flat=True).distinct())


def side_by_side(outputs: Iterable[Output], order: Sequence[str], *, across_models: bool) -> list[Spread]:
    """A row for each model, with its conditions; or, across models, a row for each condition."""
    spreads: dict[int, Spread] = {}
    for output in sorted(outputs, key=lambda one: (one.item_id, one.model, place_of(one.condition, order))):
        spread = spreads.setdefault(output.item_id, Spread(output.item, defaultdict(list)))
        spread.rows[output.condition if across_models else output.model].append(output)
    return [Spread(spread.item, dict(spread.rows)) for spread in spreads.values()]

"""Which outputs are in force, and which are stale."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotator.models import Item
from counterscope.core.bulk import batches
from counterscope.core.digests import fingerprint
from counterscope.core.models import Project
from counterscope.core.paging import exceeds
from generation.exchanges import exchanges_of, unfit
from generation.fields import values_of
from generation.models import Output

# More than a request can read.
MANY_REPLIES = 500
# Scripts written without spaces are counted a character at a time.
UNSPACED = re.compile(r"[\u3040-\u9fff]")
WORD = re.compile(r"\w\S*")


def count_words(text: str) -> int:
    rest, characters = UNSPACED.subn(" ", text)
    return characters + len(WORD.findall(rest))


def all_outputs(project: Project) -> QuerySet[Output]:
    """Those that were superseded too, but none from an unfinished import."""
    return Output.objects.filter(Q(source=None) | Q(source__finished=True), project=project)


def current_outputs(project: Project) -> QuerySet[Output]:
    """One for each item, model and condition: the one last generated, imported or asked for again."""
    later = Output.objects.filter(
        Q(source=None) | Q(source__finished=True),
        Q(chosen_at__gt=OuterRef("chosen_at")) | Q(pk__gt=OuterRef("pk")),
        chosen_at__gte=OuterRef("chosen_at"),
        item=OuterRef("item"),
        model=OuterRef("model"),
        condition=OuterRef("condition"),
    )
    return all_outputs(project).filter(~Exists(later))


def replies_are_many(project: Project) -> bool:
    return exceeds(Output.objects.filter(project=project), MANY_REPLIES, "fingerprint")


def conditions_by_model(project: Project) -> dict[str, list[str]]:
    """Those that have outputs. A superseded one has a successor, so which are in force does not matter."""
    found: dict[str, list[str]] = {}
    for model, condition in sorted(all_outputs(project).values_list("model", "condition").distinct()):
        found.setdefault(model, []).append(condition)
    return found


def basis_of(message: str, values: Mapping[str, Any]) -> str:
    return fingerprint(message, values)


def stale_ids(project: Project, outputs: Iterable[Output]) -> set[int]:
    """The outputs whose item no longer has the texts, statement or gold that they were made from."""
    if isinstance(outputs, QuerySet):
        rows = list(outputs.values_list("pk", "item", "fields", "basis", "source"))
    else:
        rows = [(one.pk, one.item_id, one.fields, one.basis, one.source_id) for one in outputs]
    items = {}
    for ids in batches({item_id for _, item_id, *_ in rows}):
        items.update(Item.objects.in_bulk(ids))
    answered = list(items.values())
    values = values_of(project, answered, {name for _, _, names, *_ in rows for name in names})
    exchanges, dropped = exchanges_of(project, answered), unfit(project, answered)

    @cache
    def basis_now(item_id: int, *names: str) -> str:
        exchange = exchanges[item_id]
        return basis_of(exchange.message, {name: values[item_id][name] for name in names} | exchange.beside)

    return {
        pk
        for pk, item_id, names, basis, imported in rows
        if basis != basis_now(item_id, *names) or (item_id in dropped and not imported)
    }

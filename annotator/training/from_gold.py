"""Known items from gold that no one disputes: unanimous, or adjudicated."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotator.gold_rule import Source
from annotator.models import Gold, KnownItem, Round, Task
from annotator.schemas import Type
from annotator.training import known
from annotator.values import Values
from counterscope.core.models import Project
from counterscope.errors import InputError
from counterscope.tables.table import quoted

SETTLED = [Source.UNANIMOUS.value, Source.ADJUDICATED.value]


def rounds_with_gold(project: Project) -> list[Round]:
    """Main rounds first, and the latest of them."""
    found = Round.objects.of(project).select_related("schema").order_by("kind", "-pk")
    return [one for one in found if one.makes_gold]


def round_among(project: Project, pk: int) -> Round:
    if found := next((one for one in rounds_with_gold(project) if one.pk == pk), None):
        return found
    raise InputError(f"The project has no main or validation round {pk}.", field="round")


def _undisputed(task: str) -> Q:
    rows = Gold.objects.filter(task=OuterRef(task))
    return Q(~Exists(rows.filter(Q(stale=True) | ~Q(source__in=[*SETTLED, Source.NONE.value]))))


def settled(round: Round, *, language: str = "", adjudicated: bool = False) -> QuerySet[Gold]:
    """One row of gold for each settled task, since an index leads to those however few they are."""
    rows = Gold.objects.filter(_undisputed("task"), round=round, source__in=SETTLED)
    earlier = Gold.objects.filter(task=OuterRef("task"), pk__lt=OuterRef("pk"), source__in=SETTLED)
    if adjudicated:
        rows, earlier = rows.filter(decision__isnull=False), earlier.filter(decision__isnull=False)
    rows = rows.filter(~Exists(earlier))
    return rows.filter(task__language=language) if language else rows


def with_gold() -> QuerySet[Task]:
    return Task.objects.select_related("item", "round__schema").prefetch_related("gold__decision")


def values_of(task: Task) -> Values:
    """A mean that falls between a scale's points is no answer that a rater could give."""
    schema = task.round.schema.parsed

    def givable(name: str, value: Any) -> bool:
        return value is not None and (schema[name].type != Type.SCALE or value in schema[name].domain)

    rows = task.gold.all()
    return {
        row.question: row.value for row in rows if row.source in SETTLED and givable(row.question, row.value)
    }


def reasons_of(task: Task) -> str:
    decisions = [row.decision for row in sorted(task.gold.all(), key=lambda row: row.pk) if row.decision]
    return "\n".join(dict.fromkeys(one.reason for one in decisions if one.reason))


def add(round: Round, task_ids: Sequence[int], use: str) -> list[KnownItem]:
    """The adjudicator's reasons are the start of the explanation."""
    tasks = with_gold().filter(_undisputed("pk")).in_bulk(task_ids)
    drafts = []
    for pk in task_ids:
        task = tasks.get(pk)
        if not task or task.round_id != round.pk or not (values := values_of(task)):
            raise InputError(
                f"“{round}” has no task {pk} whose gold is unanimous or adjudicated.", field="tasks"
            )
        try:
            drafts.append(
                known.draft(
                    round.schema,
                    use,
                    values,
                    item=task.item,
                    fields=task.snapshot,
                    explanation=reasons_of(task),
                )
            )
        except InputError as error:
            raise InputError(f"Item {quoted(task.key)}: {error}", field="tasks") from None
    return known.add(round.project, drafts)

"""The questions that votes did not settle, and the rulings on them."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from annotator.edits import settle_and_apply
from annotator.gold_rule import Source
from annotator.models import Assignment, Decision, Gold, Rater, Round, Task
from annotator.schemas import Schema
from annotator.slots import locked_tasks
from annotator.values import Values, clean, clean_text
from counterscope.core import audit
from counterscope.core.digests import seeded
from counterscope.core.models import Project
from counterscope.errors import Conflict

SETTLED = "The votes have changed, and this question no longer needs a decision."


def reachable(project: Project, languages: list[str]) -> QuerySet[Gold]:
    """What an adjudicator may open: what waits for them, and what has been ruled on."""
    rows = Gold.objects.filter(round__in=Round.objects.of(project))
    rows = rows.filter(task__language__in=languages) if languages else rows
    rows = rows.filter(queued=True) | rows.filter(source=Source.ADJUDICATED)
    return rows.select_related("task__item", "round__schema", "decision").order_by("task", "pk")


def queue(project: Project, languages: list[str]) -> QuerySet[Gold]:
    return reachable(project, languages).filter(queued=True)


@dataclass(frozen=True)
class Ballot:
    """One rater's answer, without the rater."""

    values: Values
    comment: str
    flagged: bool
    skipped: bool


def ballots(task: Task) -> list[Ballot]:
    """In an order that differs from task to task, so that a column is never one person."""
    heard = task.assignments.filter(state__in=(Assignment.State.ANSWERED, Assignment.State.SKIPPED))
    shuffled = sorted(heard, key=lambda one: (not one.counted, seeded(one.pk, one.done_at)))
    return [
        Ballot(one.values, one.comment, one.flagged, not one.counted)
        for one in shuffled
        if one.counted or one.comment or one.flagged
    ]


@transaction.atomic
def decide(row: Gold, rater: Rater, value: Any, *, reason: str = "", seen: str | None = None) -> Decision:
    """Rule on one question. `seen` is the `version` of the row that the adjudicator was shown."""
    round, task = row.round, locked_tasks([row.task_id]).get()
    question = round.schema.parsed[row.question]
    value = clean(Schema.of_one(question), {question.name: value}).get(question.name)
    reason = clean_text(reason, "reason")

    now = task.gold.filter(question=question.name).select_related("decision").first()
    last = now.decision if now else None
    if (
        now
        and last
        and not now.stale
        and (last.rater_id, last.value, last.reason) == (rater.pk, value, reason)
    ):
        return last
    if now is None or not (now.queued or last):
        raise Conflict(SETTLED, code="settled")
    if seen is not None and seen != now.version:
        raise Conflict(
            "The votes or the decision changed while you were reading. Reload to see them.", code="stale"
        )
    decision = Decision.objects.create(
        task=task, question=question.name, value=value, rater=rater, reason=reason, basis=now.basis
    )
    settle_and_apply(round, [task])
    wording = question.wording_of(value)
    said = f"{question.name} for item “{task.item}” ({task.language}) in “{round}”: {wording}"
    verb = "Changed the decision on" if last else "Decided"
    audit.record(round.project_id, audit.Topic.ADJUDICATIONS, f"{verb} {said}.", by=rater.name)
    return decision

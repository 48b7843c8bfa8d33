"""The questions that votes did not settle, and the rulings on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotator import counts, estimates
from annotator.edits import settle_and_apply
from annotator.models import Assignment, Decision, Gold, Rater, Round, Task
from annotator.schemas import Schema
from annotator.slots import locked_tasks
from annotator.values import Values, clean, clean_text
from counterscope.core import audit
from counterscope.core.digests import seeded
from counterscope.core.models import Project, Role, User
from counterscope.core.paging import exceeds
from counterscope.errors import Conflict

SETTLED = gettext_noop("The votes have changed, and this question no longer needs a decision.")


def _rounds(project: Project) -> list[int]:
    """As a list, from which the database can tell how many rows to expect."""
    return [round.pk for round in Round.objects.of(project).only("kind") if round.makes_gold]


def _gold(rounds: list[int], languages: list[str], avoided: Sequence[str] = ()) -> QuerySet[Gold]:
    """`avoided` are the target groups that the adjudicator has opted out of."""
    rows = Gold.objects.filter(round__in=rounds)
    rows = rows.exclude(task__item__target__in=avoided) if avoided else rows
    rows = rows.filter(task__language__in=languages) if languages else rows
    return rows.select_related("task__item", "round__schema", "decision").order_by("task", "pk")


def reachable(project: Project, languages: list[str]) -> QuerySet[Gold]:
    """What an adjudicator may open: what waits for them, and what has been ruled on."""
    return _gold(_rounds(project), languages).filter(Q(queued=True) | Q(decision__isnull=False))


def queue(project: Project, languages: list[str], avoided: Sequence[str] = ()) -> QuerySet[Gold]:
    return _gold(_rounds(project), languages, avoided).filter(queued=True)


def decided(project: Project, languages: list[str], avoided: Sequence[str] = ()) -> QuerySet[Gold]:
    """Latest first."""
    return _gold(_rounds(project), languages, avoided).filter(decision__isnull=False).order_by("-decision")


def first_in_queue(
    project: Project, languages: list[str], from_task: int = 0, avoided: Sequence[str] = ()
) -> Gold | None:
    """A round at a time, since the index holds each round's queue in order and nothing need be sorted."""
    queues = (
        _gold([pk], languages, avoided).filter(queued=True, task__gte=from_task) for pk in _rounds(project)
    )
    firsts = [found for rows in queues for found in rows.values_list("task", "pk")[:1]]
    return queue(project, []).filter(pk=min(firsts)[1]).first() if firsts else None


def last_decided_by(
    user: User, project: Project, languages: list[str], before: int | None
) -> Decision | None:
    """Their latest ruling that still holds, before the one with this id."""
    holds = Gold.objects.filter(task=OuterRef("task"), question=OuterRef("question"), decision=OuterRef("pk"))
    rater = project.raters.filter(user=user).first()
    own = Decision.objects.filter(Exists(holds), rater=rater) if rater else Decision.objects.none()
    own = own.filter(task__language__in=languages) if languages else own
    return (own.filter(pk__lt=before) if before else own).order_by("pk").last()


@counts.figure("waiting", "the questions that wait for an adjudicator")
def _waiting(project: Project) -> dict[str, int]:
    by_language = queue(project, []).order_by("task__language").values_list("task__language")
    return dict(by_language.annotate(Count("pk")))


def waiting(figures: counts.Counts, languages: Sequence[str] = ()) -> dict[str, int] | None:
    """The length of the queue in each language, from a stored count if it is long."""
    found = figures.read(
        _waiting, large=figures.large and exceeds(queue(figures.project, []), counts.LARGE // 10)
    )
    return found and {code: number for code, number in found.items() if not languages or code in languages}


def overseen(roles: dict[str, list[str]]) -> list[str]:
    """The languages whose queue and decisions a member with these roles may see; none for all."""
    if Role.LEAD in roles:
        return []
    if Role.ADJUDICATOR not in roles:
        raise PermissionDenied(_("This needs the adjudicator role."))
    return roles[Role.ADJUDICATOR]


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
def decide(
    row: Gold,
    rater: Rater,
    value: Any,
    *,
    reason: str = "",
    seen: str | None = None,
    hinted: bool | None = None,
) -> Decision:
    """Rule on one question. `seen` is the `version` of the row that the adjudicator was shown.

    `hinted` says whether they were shown a hint. By default they were, if the question has one now.
    """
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
        raise Conflict(_(SETTLED), code="settled")
    if seen is not None and seen != now.version:
        raise Conflict(
            _("The votes or the decision changed while you were reading. Reload to see them."), code="stale"
        )
    hinted = bool(estimates.hints_for(row)) if hinted is None else hinted
    decision = Decision.objects.create(
        task=task,
        question=question.name,
        value=value,
        rater=rater,
        reason=reason,
        basis=now.basis,
        hinted=hinted,
    )
    settle_and_apply(round, [task])
    wording = question.wording_of(value)
    said = f"{question.name} for item “{task.item}” ({task.language}) in “{round}”: {wording}"
    said += ", with a hint in view" * hinted
    verb = "Changed the decision on" if last else "Decided"
    audit.record(round.project_id, audit.Topic.ADJUDICATIONS, f"{verb} {said}.", by=rater.name)
    return decision

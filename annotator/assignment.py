"""Handing out tasks.

Tasks have seeded positions, and those with a free slot are indexed. Each rater walks on from a
start of their own, so the next task is one index look-up however much of the work is done.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from itertools import chain

from django.conf import settings
from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils import timezone

from annotator import slots
from annotator.models import HAS_FREE_SLOT, Assignment, Rater, Round, Seat, Task
from annotator.ordering import candidate_order
from annotator.raters import namesakes, rater_for
from counterscope.core import access
from counterscope.core.digests import seeded
from counterscope.core.models import User

State = Assignment.State
MOST_COUNTED = 1000


class NoTask(StrEnum):
    FINISHED = "finished"
    HELD = "held"
    PAUSED = "paused"
    CLOSED = "closed"


@dataclass(frozen=True)
class Desk:
    """A person at work in a round. Getting one is the permission check."""

    round: Round
    seat: Seat
    languages: list[str]
    namesakes: Sequence[int] = ()

    @property
    def sealed(self) -> bool:
        """Whether earlier answers are hidden, as a pilot's must be once its items are labelled afresh."""
        round = self.round
        later_main = Round.objects.of(round.project).filter(kind=Round.Kind.MAIN, pk__gt=round.pk)
        return round.status == Round.Status.CLOSED or (round.kind == Round.Kind.PILOT and later_main.exists())

    @property
    def assignments(self) -> QuerySet[Assignment]:
        return Assignment.objects.filter(round=self.round, rater=self.seat.rater_id)

    @property
    def history(self) -> QuerySet[Assignment]:
        """What they have answered or skipped, latest first."""
        if self.sealed:
            return self.assignments.none()
        return self.assignments.filter(done_at__isnull=False).order_by("-done_at", "-pk")


def seat_of(round: Round, rater: Rater) -> Seat:
    start = seeded(round.seed, "start", rater.name)
    return Seat.objects.get_or_create(round=round, rater=rater, defaults={"position": start})[0]


def desk_in(user: User, round_id: int) -> Desk:
    rounds = Round.objects.exclude(status=Round.Status.BUILDING).select_related("project", "schema")
    round = get_object_or_404(rounds, pk=round_id)
    spoken = access.require(user, round.project_id, round.role)[round.role]
    seat = Seat.objects.filter(round=round, rater__user=user).first()
    seat = seat or seat_of(round, rater_for(round.project, user))
    languages = [code for code in round.languages if not spoken or code in spoken]
    return Desk(round, seat, languages, namesakes(round.project_id, user.username))


def own_assignment(user: User, assignment_id: int) -> tuple[Desk, Assignment]:
    mine = Assignment.objects.filter(rater__user=user).select_related("task__item")
    assignment = get_object_or_404(mine, pk=assignment_id)
    desk = desk_in(user, assignment.round_id)
    if assignment.task.language not in desk.languages:
        raise Http404
    return desk, assignment


def _not_done_at(desk: Desk, task: str = "pk") -> Q:
    raters = {desk.seat.rater_id, *desk.namesakes}
    done = Assignment.objects.filter(task=OuterRef(task), rater__in=raters).exclude(state=State.EXPIRED)
    return Q(~Exists(done))


def _stretches(desk: Desk) -> Iterator[QuerySet[Task]]:
    """The tasks open to a rater, in walking order: one language at a time, going round once."""
    seat = desk.seat
    for language in sorted(desk.languages, key=lambda code: code != seat.language):
        tasks = Task.objects.filter(HAS_FREE_SLOT, _not_done_at(desk), round=desk.round)
        tasks = tasks.filter(language=language).order_by("position")
        yield tasks.filter(position__gte=seat.position)
        yield tasks.filter(position__lt=seat.position)


def next_assignment(desk: Desk) -> Assignment | NoTask:
    """The rater's open assignment, renewed, or else a new lease."""
    round = desk.round
    if round.status != Round.Status.OPEN:
        return NoTask(round.status)
    slots.release(round.assignments.filter(expires_at__lt=timezone.now()).exclude(rater=desk.seat.rater_id))
    while True:
        with transaction.atomic():
            # Locking the seat makes two tabs take turns, so both get the same task.
            Seat.objects.select_for_update(no_key=True).get(pk=desk.seat.pk)
            held = desk.assignments.filter(state=State.OPEN).values_list("task", flat=True)
            searches = chain([held], (tasks.values_list("pk", flat=True) for tasks in _stretches(desk)))
            task_id = next((pk for found in searches for pk in found[:1]), None)
            if task_id is None:
                break
            if assignment := _lease(desk, slots.Slots.lock(task_id)):
                return assignment
    held_by_others = round.assignments.filter(
        _not_done_at(desk, "task"), state=State.OPEN, task__language__in=desk.languages
    )
    return NoTask.HELD if held_by_others.exists() else NoTask.FINISHED


def _lease(desk: Desk, task_slots: slots.Slots) -> Assignment | None:
    """None if the task was taken or answered between the search and the lock."""
    round, seat, task, now = desk.round, desk.seat, task_slots.task, timezone.now()
    assignment = task_slots.by_rater.get(seat.rater_id) or Assignment(
        round=round, task=task, rater_id=seat.rater_id, state=State.EXPIRED
    )
    if assignment.state not in (State.OPEN, State.EXPIRED):
        return None
    if task.language not in desk.languages:  # their languages changed while they held it
        task_slots.expire(assignment)
        task_slots.save()
        return None
    if not task_slots.take(assignment):
        return None
    if assignment.state == State.EXPIRED:
        assignment.state, assignment.leased_at = State.OPEN, now
        if round.schema.parsed.needs_candidates and not assignment.order:
            assignment.order = candidate_order(round, task_slots, seat.rater_id)
        task_slots.save()
        seat.language, seat.position = task.language, task.position
        seat.save(update_fields=["language", "position"])
    assignment.expires_at = now + timedelta(seconds=settings.TASK_LEASE_SECONDS)
    assignment.text_digest, assignment.guidelines_id = task.text_digest, round.guidelines_id
    assignment.save()
    return assignment


@dataclass(frozen=True)
class Tally:
    """A rater's own progress. `left` stops at MOST_COUNTED, which keeps it quick in a large round."""

    answered: int
    skipped: int
    left: int

    @property
    def more(self) -> bool:
        return self.left >= MOST_COUNTED

    @property
    def total(self) -> int:
        return self.answered + self.left


def tally(desk: Desk) -> Tally:
    states = dict(desk.assignments.values_list("state").annotate(Count("pk")))
    left = states.get(State.OPEN, 0)
    for tasks in _stretches(desk):
        if left < MOST_COUNTED:
            left += tasks.order_by()[: MOST_COUNTED - left].count()
    answered = states.get(State.ANSWERED, 0) + states.get(State.SURPLUS, 0)
    return Tally(answered, states.get(State.SKIPPED, 0), left)

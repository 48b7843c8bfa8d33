"""Handing out tasks.

Tasks have seeded positions, and those with a free slot are indexed. Each rater walks on from a
start of their own, so the next task is one index look-up however much of the work is done. A thread's
tasks share a position, and `walks` keeps them for whoever has begun it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotator import admission, slots, walks
from annotator.desks import Desk
from annotator.models import HAS_FREE_SLOT, Assignment, Round, Seat, Task
from annotator.models.rounds import IN_A_THREAD
from annotator.ordering import candidate_order
from annotator.suggestions import showing
from annotator.training import mixing, posing, tries
from counterscope.core.prepared import insert, prepared, update
from counterscope.errors import Refused

State = Assignment.State
MOST_COUNTED = 1000
RECOUNT_EVERY = 25


class NoTask(StrEnum):
    FINISHED = "finished"
    HELD = "held"
    PAUSED = "paused"
    CLOSED = "closed"


def _not_done_by(raters: list[int], task: str = "pk") -> Q:
    done = Assignment.objects.filter(task=OuterRef(task), rater__in=raters).exclude(state=State.EXPIRED)
    return Q(~Exists(done))


def _free_for(rounds: list[int], language: str, raters: list[int], *avoided: str) -> QuerySet[Task]:
    round_id, *companion = rounds
    tasks = Task.objects.filter(HAS_FREE_SLOT, _not_done_by(raters), round=round_id, language=language)
    tasks = tasks.exclude(item__target__in=avoided) if avoided else tasks
    return mixing.without_checked(tasks, companion[0], raters) if companion else tasks


def _open_tasks(rounds: list[int], language: str, start: int, end: int, *whose: Any) -> QuerySet[Task]:
    return _free_for(rounds, language, *whose).filter(position__gte=start, position__lt=end)


@prepared
def _first_open(*stretch: Any) -> QuerySet[Task, int]:
    return _open_tasks(*stretch).order_by("position").values_list("pk", flat=True)[:1]


@prepared
def _first_with_room(seat_id: int, now: datetime, *stretch: Any) -> QuerySet[Task, tuple[int, str, int]]:
    tasks = walks.with_room(_open_tasks(*stretch), seat_id, now, walks.LAST)
    return tasks.order_by("position").values_list("pk", "thread", "turn")[:1]


@prepared
def _first_turn(
    seat_id: int, now: datetime, entered: datetime, thread: str, start: int, *which: Any
) -> QuerySet[Task, int]:
    turns = _free_for(*which).filter(IN_A_THREAD, thread=thread, turn__gte=start)
    return walks.with_room(turns, seat_id, now, entered).order_by("turn").values_list("pk", flat=True)[:1]


def _turns_in(
    desk: Desk, now: datetime, thread: str, language: str, start: int = 0, entered: datetime = walks.LAST
) -> list[int]:
    """The first of a thread's tasks that the rater may take, if any."""
    which = desk.round.with_checks, language, desk.raters, *desk.avoided
    return _first_turn(desk.seat.pk, now, entered, thread, start, *which)


def _stretches(desk: Desk) -> Iterator[tuple[Any, ...]]:
    """Where the tasks open to a rater are, in walking order: one language at a time, going round once."""
    seat = desk.seat
    for language in sorted(desk.languages, key=lambda code: code != seat.language):
        for start, end in (seat.position, 2**31), (0, seat.position):
            yield desk.round.with_checks, language, start, end, desk.raters, *desk.avoided


def _lapsed(round_id: int, now: datetime, but_rater: int) -> QuerySet[Assignment]:
    leases = Assignment.objects.filter(round=round_id, state=State.OPEN, expires_at__lt=now)
    return leases.exclude(rater=but_rater)


@prepared
def _some_lapsed(*which: Any) -> QuerySet[Assignment, int]:
    return _lapsed(*which).values_list("pk", flat=True)[:1]


@prepared
def _lock_seat(seat_id: int) -> QuerySet[Seat, int]:
    return Seat.objects.select_for_update(no_key=True).filter(pk=seat_id).values_list("pk", flat=True)


@prepared
def _held(rounds: list[int], rater_id: int) -> QuerySet[Assignment, int]:
    leases = Assignment.objects.filter(round__in=rounds, rater=rater_id, state=State.OPEN)
    return leases.values_list("task", flat=True)


def _next_task(desk: Desk, now: datetime) -> int | None:
    """A check comes only where a task would have, and in its language."""
    if held := _held(desk.round.with_checks, desk.seat.rater_id):
        return held[0]
    if desk.round.is_training:
        return next(iter(tries.tasks_left(desk)), None)
    seat = desk.seat
    if seat.thread and seat.language in desk.languages:
        going_on = _turns_in(desk, now, seat.thread, seat.language, seat.reached, walks.entered(seat, now))
        if going_on:
            return going_on[0]
    for stretch in _stretches(desk):
        if found := _start_in(desk, now, stretch) if desk.round.threaded else _first_open(*stretch):
            return mixing.check_for(desk, language=stretch[1]) or found[0]
    return None


def _start_in(desk: Desk, now: datetime, stretch: tuple[Any, ...]) -> list[int]:
    while found := _first_with_room(desk.seat.pk, now, *stretch):
        ((pk, thread, turn),) = found
        if first := _turns_in(desk, now, thread, stretch[1]) if turn else [pk]:
            return first
    return []


def next_assignment(desk: Desk) -> Assignment | NoTask:
    """The rater's open assignment, renewed, or else a new lease."""
    round, rater_id, now = desk.round, desk.seat.rater_id, timezone.now()
    if round.status != Round.Status.OPEN:
        return NoTask(round.status)
    if desk.seat.left_out:
        return NoTask.FINISHED
    try:
        admission.check(desk)
    except Refused:
        walks.let_go(desk.seat)
        raise
    if _some_lapsed(round.pk, now, rater_id):
        slots.release(_lapsed(round.pk, now, rater_id))
    while True:
        with transaction.atomic():
            # Two tabs take turns, so both get the same task. SQLite's transactions take turns anyway.
            if connection.features.has_select_for_update:
                _lock_seat(desk.seat.pk)
            if not (found := _next_task(desk, now)):
                break
            if assignment := _lease(desk, slots.Slots.lock(found), now):
                return assignment
    walks.let_go(desk.seat)
    if round.is_training:
        tries.standing_of(desk)
        return NoTask.FINISHED
    held_by_others = round.assignments.filter(
        _not_done_by(desk.raters, "task"), state=State.OPEN, task__language__in=desk.languages
    ).exclude(task__item__target__in=desk.avoided)
    kept = round.threaded and any(_first_open(*stretch) for stretch in _stretches(desk))
    return NoTask.HELD if kept or held_by_others.exists() else NoTask.FINISHED


def _lease(desk: Desk, task_slots: slots.Slots, asked_at: datetime) -> Assignment | None:
    """None if the task was taken or answered between the search and the lock."""
    round, seat, task, now = desk.round, desk.seat, task_slots.task, timezone.now()
    assignment = task_slots.by_rater.get(seat.rater_id) or Assignment(
        round_id=task.round_id, task=task, rater_id=seat.rater_id, state=State.EXPIRED
    )
    if assignment.state not in (State.OPEN, State.EXPIRED):
        return None
    # Their languages or their opt-outs may have changed while they held it.
    if task.language not in desk.languages or task.shown("target") in desk.avoided:
        task_slots.expire(assignment)
        task_slots.save()
        return None
    new = assignment.state == State.EXPIRED
    # Someone may have entered its thread while this rater waited for the lock.
    entering = new and round.threaded and task.turn and not walks.goes_on(seat, task)
    if entering and _turns_in(desk, asked_at, task.thread, task.language) != [task.pk]:
        return None
    if not task_slots.take(assignment):
        return None
    assignment.expires_at = now + timedelta(seconds=settings.TASK_LEASE_SECONDS)
    moved = walks.step(desk, task, assignment.expires_at, new=new) if round.threaded else ()
    if new:
        assignment.state, assignment.leased_at = State.OPEN, now
        if round.schema.parsed.needs_candidates and not assignment.order:
            assignment.order = (
                posing.replies_as_written(task)
                if task.posed_in
                else candidate_order(round, task_slots, seat.rater_id)
            )
        task_slots.save()
        if not task.posed_in:
            seat.language, seat.position = task.language, task.position
        seat.turn += 1
        moved = "language", "position", "turn", *moved
    if moved:
        update(seat, *moved)
    assignment.suggested = assignment.suggested or showing.for_task(round, task)
    assignment.text_digest, assignment.guidelines_id = task.text_digest, round.guidelines_id
    if assignment.pk:
        assignment.save()
    else:
        insert([assignment])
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

    def after(self, state: str) -> "Tally":
        """With one more task done."""
        skip = state == State.SKIPPED
        return Tally(self.answered + (not skip), self.skipped + skip, self.left - (not self.more))


def _left(desk: Desk, held: int) -> int:
    tasks = 0
    for stretch in _stretches(desk):
        if tasks < MOST_COUNTED and not desk.seat.left_out:
            tasks += _open_tasks(*stretch)[: MOST_COUNTED - tasks].count()
    return min(held + tasks + mixing.checks_among(desk, tasks), MOST_COUNTED)


def tally(desk: Desk) -> Tally:
    states = dict(desk.assignments.values_list("state").annotate(Count("pk")))
    left = len(tries.tasks_left(desk)) if desk.round.is_training else _left(desk, states.get(State.OPEN, 0))
    answered = sum(states.get(state, 0) for state in Assignment.WITH_AN_ANSWER)
    return Tally(answered, states.get(State.SKIPPED, 0), left)


def tally_after(desk: Desk, before: Tally, state: str) -> Tally:
    """For a rater who has done one more task and holds the next. Counting costs more than saving an answer.

    What is left is counted now and then, since others finish tasks too. Each rater has turns of their own
    for that, or a crowd that began together would all count at once. Near the end all is counted each time.
    """
    if before.left <= RECOUNT_EVERY or desk.round.is_training:
        return tally(desk)
    now, every = before.after(state), 4 * RECOUNT_EVERY if before.more else RECOUNT_EVERY
    is_due = not (now.answered + now.skipped + desk.seat.pk) % every
    return replace(now, left=_left(desk, held=1)) if is_due else now

"""A rater's walk through a thread: its turns in order, with the later ones kept for them.

A seat's hold takes no slot. It only keeps later comers from the slots that its rater will need, and it lapses
with their lease. So the overlap rests on the slots alone, whatever becomes of a hold.
"""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from django.db.models import Exists, Func, IntegerField, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from annotator.models import Assignment, Seat, Task
from annotator.training import mixing
from counterscope.core.prepared import update

if TYPE_CHECKING:
    from annotator.desks import Desk

# The time of entry for someone who is not in the thread, and so comes after everyone who is.
LAST = datetime(8000, 1, 1, tzinfo=UTC)


def with_room(tasks: QuerySet[Task], seat_id: int, now: datetime, entered: datetime) -> QuerySet[Task]:
    """Those with more free slots than are kept for the raters who entered their thread earlier."""
    taken = Assignment.objects.filter(task=OuterRef(OuterRef("pk")), rater=OuterRef("rater"))
    place: dict[str, Any] = {name: OuterRef(name) for name in ("round", "thread", "language")}
    ahead = Seat.objects.filter(
        ~Exists(taken.exclude(state=Assignment.State.EXPIRED)),
        **place,
        held_until__gte=now,
        entered_at__lt=entered,
        reached__lte=OuterRef("turn"),
    ).exclude(pk=seat_id)
    kept = ahead.values(number=Func("pk", function="COUNT", output_field=IntegerField()))
    return tasks.filter(Q(turn=0) | Q(free__gt=Subquery(kept)))


def entered(seat: Seat, now: datetime) -> datetime:
    """Someone whose hold has lapsed goes behind whoever has taken over."""
    holds = seat.held_until and seat.held_until >= now
    return seat.entered_at if holds and seat.entered_at else LAST


def goes_on(seat: Seat, task: Task) -> bool:
    return bool(task.turn) and (seat.thread, seat.language) == (task.thread, task.language)


def step(desk: "Desk", task: Task, until: datetime, *, new: bool) -> tuple[str, ...]:
    """Move the seat's hold to a task that is leased or renewed. Returns the fields to save."""
    seat, now = desk.seat, timezone.now()
    within = goes_on(seat, task)
    if new:  # a check in the middle of a dialogue would give itself away, so it waits for the end
        owed = seat.owed + mixing.is_due(desk, seat.turn) - bool(task.posed_in)
        seat.owed = max(0, owed) if within or task.posed_in else 0
    if not within or entered(seat, now) == LAST:
        seat.entered_at = now
    seat.thread, seat.reached, seat.held_until = task.thread, task.turn, until if task.turn else None
    return "thread", "reached", "entered_at", "held_until", "owed"


def let_go(seat: Seat) -> None:
    """For someone who gets no further task for now. They may still go on later, if nobody has taken over."""
    if seat.held_until:
        seat.held_until = None
        update(seat, "held_until")

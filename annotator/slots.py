"""A task's slots. Whatever changes one takes the task's lock first, then reads its assignments afresh."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import QuerySet, Subquery, Value
from django.db.models.functions import Coalesce, Concat, Upper
from django.utils import timezone

from annotator.models import Assignment, Rater, Seat, Task
from counterscope.core.prepared import prepared, update

State = Assignment.State
# The same for the raters who are one person: namesakes, or a participant who came by several links.
PERSON = Coalesce("participant__external_id", Concat(Value("named "), Upper("name")))


def locked_tasks(ids: Iterable[int]) -> QuerySet[Task]:
    tasks = Task.objects.filter(pk__in=list(ids)).select_related("item").order_by("pk")
    return tasks.select_for_update(of=["self"], no_key=True)


_locked = prepared(locked_tasks)


@prepared
def _assignments_on(task_id: int) -> QuerySet[Assignment]:
    return Assignment.objects.filter(task=task_id)


def counted_selves(task_id: int, rater_id: int) -> QuerySet[Rater]:
    """The other raters as whom this person already has an answer that counts on the task."""
    person = Subquery(Rater.objects.filter(pk=rater_id).values_list(PERSON))
    counted = Rater.objects.filter(assignments__task=task_id, assignments__state=State.ANSWERED)
    return counted.alias(person=PERSON).filter(person=person).exclude(pk=rater_id)


class Slots:
    """A locked task with its assignments."""

    def __init__(self, task: Task, assignments: Iterable[Assignment]) -> None:
        self.task = task
        self.by_rater = {assignment.rater_id: assignment for assignment in assignments}
        for assignment in self.by_rater.values():
            assignment.task = task

    @classmethod
    def lock(cls, task_id: int) -> "Slots":
        (task,) = _locked([task_id])
        return cls(task, _assignments_on(task_id))

    @classmethod
    def lock_many(cls, ids: Iterable[int]) -> list["Slots"]:
        tasks = list(locked_tasks(ids).prefetch_related("assignments"))
        return [cls(task, task.assignments.all()) for task in tasks]

    def take(self, assignment: Assignment) -> bool:
        """Give the assignment a slot if it has none: a free one, or one whose lease has run out."""
        self.by_rater[assignment.rater_id] = assignment
        if assignment.slot is None and not self.task.closed_short:
            now = timezone.now()
            for other in self.by_rater.values():
                if other.state == State.OPEN and other.expires_at and other.expires_at < now:
                    self.expire(other)
            used = {other.slot for other in self.by_rater.values()}
            assignment.slot = next((n for n in range(self.task.overlap) if n not in used), None)
            assignment.overlap = self.task.overlap
        return assignment.slot is not None

    def would_vote_twice(self, assignment: Assignment) -> bool:
        return not self.task.posed_in and counted_selves(self.task.pk, assignment.rater_id).exists()

    def expire(self, assignment: Assignment) -> None:
        assignment.state, assignment.slot = State.EXPIRED, None
        assignment.save(update_fields=["state", "slot"])

    def mark_short(self, short: bool) -> None:
        """Close the task with the answers that it has, or open it again."""
        for assignment in self.by_rater.values():
            if assignment.state == State.OPEN:
                self.expire(assignment)
        self.task.closed_short = short
        self.save()

    def recount(self) -> Task:
        task, held = self.task, [one for one in self.by_rater.values() if one.slot is not None]
        task.answers = sum(assignment.counted for assignment in held)
        task.free = 0 if task.closed_short else task.overlap - len(held)
        return task

    def save(self) -> None:
        update(self.recount(), "answers", "free", "overlap", "closed_short")


def release(leases: QuerySet[Assignment]) -> int:
    """Return these assignments' slots to the pool, where they are still open."""
    released, leases = 0, leases.filter(state=State.OPEN)
    for pk, task_id, rater_id, until in leases.order_by("task").values_list(
        "pk", "task", "rater", "expires_at"
    ):
        with transaction.atomic():
            slots = Slots.lock(task_id)
            if leases.filter(pk=pk).exists():  # it may have been answered or renewed meanwhile
                slots.expire(slots.by_rater[rater_id])
                slots.save()
                released += 1
        if slots.task.turn:  # outside the task's lock, since whoever leases one locks their seat first
            hold = Seat.objects.filter(round=slots.task.round_id, rater=rater_id, held_until=until)
            hold.update(held_until=None)
    return released

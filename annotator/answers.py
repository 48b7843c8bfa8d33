"""Saving an answer or a skip. Both are safe to repeat."""

from typing import Any

from django.db import transaction
from django.db.models import Exists, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from annotator.edits import settle_and_apply
from annotator.models import Assignment, Round, Seat, Vote
from annotator.slots import Slots, counted_selves
from annotator.training import marking, tries
from annotator.values import clean, clean_text
from annotator.votes import votes_of
from counterscope.core.prepared import insert, prepared, update
from counterscope.errors import Conflict

State = Assignment.State
ANSWER = (
    "state",
    "slot",
    "overlap",
    "revision",
    "done_at",
    "values",
    "comment",
    "flagged",
    "text_digest",
    "guidelines",
)


@prepared
def _standing_now(round_id: int, task_id: int, rater_id: int) -> QuerySet[Round, tuple[str, bool, bool]]:
    """The round's status, whether the rater is left out of it, and whether they have answered as another."""
    out = Seat.objects.filter(round=round_id, rater=rater_id).exclude(left_out="")
    twice = counted_selves(task_id, rater_id)
    return Round.objects.filter(pk=round_id).values_list("status", Exists(out), Exists(twice))


@transaction.atomic
def answer(
    round: Round,
    assignment: Assignment,
    values: Any,
    *,
    comment: str | None = None,
    flagged: bool | None = None,
    revision: int | None = None,
    text_digest: str = "",
) -> Assignment:
    """Save the values, and return the assignment as it now stands.

    `revision` is the one that the sender last saw, and `text_digest` the text that they were shown.
    A comment or flag that is None stays as it was.
    """
    values = clean(round.schema.parsed, values, len(assignment.order))
    slots = Slots.lock(assignment.task_id)
    assignment = slots.by_rater[assignment.rater_id]
    remarks = _remarks(assignment, comment, flagged)
    is_edit, was_counted = assignment.has_answer, assignment.counted
    same_text = text_digest in ("", assignment.text_digest)
    if (
        is_edit
        and same_text
        and (values, *remarks) == (assignment.values, assignment.comment, assignment.flagged)
    ):
        return assignment
    # A skip holds no answer that a late request could undo.
    if is_edit and revision is not None and revision != assignment.revision:
        raise Conflict(
            _("This answer has been changed since you opened it, perhaps in another tab."),
            code="stale_revision",
        )
    ((status, left_out, twice),) = _standing_now(round.pk, assignment.task_id, assignment.rater_id)
    closed = status == Round.Status.CLOSED
    if round.is_training:
        tries.require_changeable(round, assignment, closed)
    if is_edit and closed:
        raise Conflict(
            _("The round is closed, so its answers can no longer be changed."), code="round_closed"
        )

    if assignment.revision:
        assignment.text_digest, assignment.guidelines_id = slots.task.text_digest, round.guidelines_id
    assignment.text_digest = text_digest or assignment.text_digest
    assignment.values, (assignment.comment, assignment.flagged) = values, remarks
    # One that counts goes on doing so, until the lead's decision reaches its task.
    aside = assignment.state == State.LEFT_OUT
    barred = left_out or (twice and not slots.task.posed_in)
    counts = not closed and not aside and (was_counted or not barred) and slots.take(assignment)
    assignment.slot = assignment.slot if counts else None
    _record(assignment, State.ANSWERED if counts else State.LEFT_OUT if aside else State.SURPLUS)
    if counts:
        if was_counted:
            Vote.objects.filter(task=slots.task, rater=assignment.rater_id).delete()
        count(round, slots, assignment)
    else:
        slots.save()
    return assignment


def count(round: Round, slots: Slots, assignment: Assignment) -> None:
    """Turn a saved answer that holds a slot into votes, and gold if it completes the task.

    An answer to a training item or a check is marked instead.
    """
    slots.save()
    if slots.task.posed_in:
        marking.mark(round.schema.parsed, assignment)
        return
    insert(votes_of(assignment, round.schema.parsed))
    if slots.task.decided:
        settle_and_apply(round, [slots.task])


@transaction.atomic
def skip(assignment: Assignment, *, comment: str | None = None, flagged: bool | None = None) -> Assignment:
    """Free the slot for someone else. The task is not offered to this rater again."""
    slots = Slots.lock(assignment.task_id)
    assignment = slots.by_rater[assignment.rater_id]
    if assignment.has_answer:
        raise Conflict(_("You have already answered this one. You can change the answer."), code="answered")
    remarks = _remarks(assignment, comment, flagged)
    if assignment.state != State.SKIPPED or remarks != (assignment.comment, assignment.flagged):
        assignment.slot, (assignment.comment, assignment.flagged) = None, remarks
        _record(assignment, State.SKIPPED)
        slots.save()
    return assignment


def _remarks(assignment: Assignment, comment: str | None, flagged: bool | None) -> tuple[str, bool]:
    return (
        assignment.comment if comment is None else clean_text(comment, "comment"),
        assignment.flagged if flagged is None else flagged,
    )


def _record(assignment: Assignment, state: str) -> None:
    if not assignment.done_at or (assignment.state == State.SKIPPED and state != State.SKIPPED):
        assignment.done_at = timezone.now()
    assignment.state = state
    assignment.revision += 1
    update(assignment, *ANSWER)
    insert([assignment.as_revision(skipped=state == State.SKIPPED)])

"""Leaving a rater's answers out of a round, and counting them again.

The decision is on the rater's seat, where each new answer meets it. An answer that is left out keeps its
values but loses its slot and its votes, so gold, agreement and results follow with no filter of their own.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Count, QuerySet
from django.urls import reverse

from annotator import counts, round_control
from annotator.desks import seat_of
from annotator.edits import settle_and_apply
from annotator.models import Assignment, Rater, Round, Seat, Vote
from annotator.round_jobs import note
from annotator.slots import Slots
from annotator.values import clean_text
from annotator.votes import votes_of
from counterscope.core import audit
from counterscope.core.bulk import Tick, paced, unwatched
from counterscope.core.formats import counted
from counterscope.core.jobs import control
from counterscope.core.jobs.kinds import job_kind
from counterscope.core.jobs.leases import Work
from counterscope.core.jobs.meter import meter
from counterscope.core.models import Job, User
from counterscope.errors import Conflict, InputError

State = Assignment.State
KIND = "leave_out"
# More answers than this are changed by a job, and not in one transaction.
AT_ONCE = 300
LONGEST_REASON = 500


@dataclass(frozen=True)
class Part:
    """A rater's part in one round."""

    round: Round
    counted: int
    left_out: int
    surplus: int
    erased: int
    reason: str

    @property
    def half_done(self) -> bool:
        """While a job runs, or after one was cancelled."""
        return bool(self.counted if self.reason else self.left_out)


def parts_of(rater: Rater) -> list[Part]:
    by_round: dict[int, Counter[str]] = {}
    for round_id, state, number in rater.assignments.values_list("round", "state").annotate(Count("pk")):
        by_round.setdefault(round_id, Counter())[state] = number
    seats = {seat.round_id: seat for seat in rater.seats.all()}
    parts = []
    for round in Round.objects.of(rater.project).filter(pk__in={*by_round, *seats}):
        states, seat = by_round.get(round.pk, Counter()), seats.get(round.pk, Seat())
        numbers = states[State.ANSWERED], states[State.LEFT_OUT], states[State.SURPLUS]
        parts.append(Part(round, *numbers, seat.erased, seat.left_out))
    return parts


def rounds_left_out(raters: list[Rater]) -> dict[int, list[str]]:
    """For each rater's id, the names of the rounds that they are left out of."""
    found: dict[int, list[str]] = {rater.pk: [] for rater in raters}
    seats = Seat.objects.filter(rater__in=raters).exclude(left_out="").order_by("round")
    for rater, name in seats.values_list("rater", "round__name"):
        found[rater].append(name)
    return found


def leave_out(round: Round, rater: Rater, reason: str, by: User | None) -> str | Job:
    """What came of it, or the job if the rater has many answers. They get no more tasks in the round."""
    reason = " ".join(clean_text(reason, "reason").split())
    if not 0 < len(reason) <= LONGEST_REASON:
        raise InputError(
            f"Give a reason of up to {LONGEST_REASON} characters. Reports quote it.", field="reason"
        )
    return _decide(round, rater, reason, f"Left {rater.pseudonym} out of “{round}”: {reason}", by)


def count_again(round: Round, rater: Rater, by: User | None) -> str | Job:
    if not any(part.reason or part.half_done for part in parts_of(rater) if part.round == round):
        raise Conflict(f"{rater}’s answers in “{round}” are not left out.", code="not_left_out")
    return _decide(round, rater, "", f"Let {rater.pseudonym} count again in “{round}”.", by)


def _decide(round: Round, rater: Rater, reason: str, act: str, by: User | None) -> str | Job:
    # Committed first: an answer that is being saved is then either seen below, or sees this.
    with transaction.atomic():
        Seat.objects.filter(pk=seat_of(round, rater).pk).update(left_out=reason)
        audit.record(round.project_id, audit.Topic.EXCLUSIONS, act)
        if _theirs(round, rater)[: AT_ONCE + 1].count() > AT_ONCE:
            title = f"{'Leave out' if reason else 'Count again'} {rater.pseudonym} in “{round}”"
            url = reverse("rater_standing", args=[round.project.slug, rater.pk])
            params = {"round": round.pk, "rater": rater.pk}
            return control.submit(KIND, title, project=round.project, by=by, params=params, url=url)
    with transaction.atomic():
        changed = align(round, rater)
    return _finish(round, rater, changed)


def _theirs(round: Round, rater: Rater) -> QuerySet[Assignment]:
    return Assignment.objects.filter(round=round, rater=rater)


def align(round: Round, rater: Rater, tick: Tick = unwatched) -> Counter[str]:
    """Make the rater's answers agree with the decision on their seat, and count them by their new state."""
    changed: Counter[str] = Counter()
    tasks, done = list(_theirs(round, rater).order_by("task").values_list("task", flat=True)), 0
    for ids in paced(tasks, 100):
        tick(done, len(tasks))
        with transaction.atomic():
            locked = [slots for slots in Slots.lock_many(ids) if rater.pk in slots.by_rater]
            out = Seat.objects.filter(round=round, rater=rater).exclude(left_out="").exists()
            moved = (take_out if out else _put_back)(round, locked, rater)
            changed.update(slots.by_rater[rater.pk].state for slots in moved)
        done += len(ids)
    return changed


def take_out(round: Round, locked: Sequence[Slots], rater: Rater) -> list[Slots]:
    """Free the rater's slots on these tasks, and return those that lost an answer."""
    moved = []
    for slots in locked:
        theirs = slots.by_rater[rater.pk]
        if theirs.state == State.OPEN:
            slots.expire(theirs)
            slots.save()
        elif theirs.counted:
            theirs.state, theirs.slot = State.LEFT_OUT, None
            theirs.save(update_fields=["state", "slot"])
            slots.save()
            moved.append(slots)
    Vote.objects.filter(rater=rater, task__in=[slots.task for slots in moved]).delete()
    settle_and_apply(round, [slots.task for slots in moved])
    return moved


def _put_back(round: Round, locked: Sequence[Slots], rater: Rater) -> list[Slots]:
    """An answer goes before a lease, but not before the answer of someone who took its place."""
    moved = [slots for slots in locked if slots.by_rater[rater.pk].state == State.LEFT_OUT]
    for slots in moved:
        task, theirs = slots.task, slots.by_rater[rater.pk]
        was_short, task.closed_short = task.closed_short, False
        leases = [one for one in slots.by_rater.values() if one.state == State.OPEN]
        once = not slots.would_vote_twice(theirs)
        if once and not slots.take(theirs) and leases:
            slots.expire(max(leases, key=lambda one: one.pk))
        theirs.state = State.ANSWERED if once and slots.take(theirs) else State.SURPLUS
        theirs.save(update_fields=["state", "slot", "overlap"])
        task.closed_short = was_short and slots.recount().answers < task.overlap
        slots.save()
        if theirs.counted:
            Vote.objects.bulk_create(votes_of(theirs, round.schema.parsed))
    settle_and_apply(round, [slots.task for slots in moved if slots.by_rater[rater.pk].counted])
    return moved


def _finish(round: Round, rater: Rater, changed: Counter[str]) -> str:
    running = round.status != Round.Status.CLOSED
    if running:
        for one in filter(None, (round, round.companion)):
            round_control.count_surplus(one, one.tasks.filter(assignments__rater=rater))
    counts.expire(round.project)
    if out := changed[State.LEFT_OUT]:
        said = f"Left out: {counted(out, 'answer')} in “{round}”."
        if running or not round.overlap:
            return said + " Their tasks are open to the others." * bool(round.overlap)
        return f"{said} The round is closed: reopen it to replace them, or close their tasks short."
    said = f"Counted again: {counted(changed[State.ANSWERED], 'answer')} in “{round}”."
    if replaced := changed[State.SURPLUS]:
        return f"{said} Kept as surplus, since others have answered in their place: {replaced:,}."
    return said if changed else f"Saved. No answer in “{round}” had to change."


@job_kind(KIND, unit="task")
def _align(work: Work) -> None:
    round, rater = Round.objects.get(pk=work.params["round"]), Rater.objects.get(pk=work.params["rater"])
    summary = _finish(round, rater, align(round, rater, meter(work)))
    note(work, summary=summary)

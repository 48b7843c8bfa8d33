"""How a participant's visit ends. A completion code needs answers that are stored."""

from django.db.models import Q
from django.utils import timezone

from annotator.assignment import NoTask
from annotator.care import consent
from annotator.crowd import quota
from annotator.models import Participant, Round
from annotator.training import tries

Outcome = Participant.Outcome
TURNED_AWAY = {consent.DECLINED: Outcome.DECLINED, tries.FAILED: Outcome.FAILED}
NO_MORE_TASKS = (NoTask.FINISHED, NoTask.HELD, NoTask.CLOSED, quota.REACHED, quota.CLOSED)
# A training that was taken ends on its own screen, so one is finished here only if it has no item for them.
AT_THE_GATE = (quota.CLOSED, NoTask.FINISHED)


def _gate_is_shut(participant: Participant) -> bool:
    """Whether they have yet to pass a training that is closed, or has nothing in their languages."""
    link, gate = participant.link, participant.link.round.gate
    if gate is None or tries.admitted(gate.pk, participant.rater_id):
        return False
    return gate.status == Round.Status.CLOSED or not set(gate.languages) & set(link.spoken)


def _outcome(participant: Participant, round: Round, reason: str) -> Outcome | None:
    answered = quota.answered(participant)
    if answered >= participant.link.quota:
        return Outcome.COMPLETE
    if reason in TURNED_AWAY:
        return TURNED_AWAY[reason]
    # After an answer an end is final, and a gate that was set by mistake must not cause one.
    at_a_gate = not answered and reason in (tries.REQUIRED, NoTask.CLOSED)
    if participant.link.closed or (at_a_gate and _gate_is_shut(participant)):
        reason = quota.CLOSED
    if reason not in NO_MORE_TASKS or (round.pk != participant.link.round_id and reason not in AT_THE_GATE):
        return None
    if answered:
        return Outcome.CUT_SHORT
    return Outcome.NO_TASKS if participant.outcome == Outcome.WORKING else Outcome(participant.outcome)


def end(participant: Participant, round: Round, reason: str) -> bool:
    """Record their end, if this `NoTask` or refusal's code is one. A pause, for example, is not."""
    if participant.finished:
        return True
    outcome, link = _outcome(participant, round, reason), participant.link
    if outcome and outcome != participant.outcome:
        earned = (Outcome.COMPLETE, Outcome.CUT_SHORT)
        code = link.completion_code if outcome in earned else link.screened_out_code
        row = Participant.objects.filter(~Q(outcome__in=earned), pk=participant.pk)
        row.update(outcome=outcome, code=code, ended_at=timezone.now())
        participant.refresh_from_db(fields=["outcome", "code", "ended_at"])
    return outcome is not None

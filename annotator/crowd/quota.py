"""How much a participant is asked to do. Checks count like any task; skips and training do not."""

from django.db.models import Count, QuerySet
from django.utils.translation import gettext as _

from annotator.models import Assignment, Participant, Round
from counterscope.core.prepared import prepared
from counterscope.errors import Refused

REACHED, CLOSED = "quota_reached", "link_closed"


@prepared
def _answered(rounds: list[int], rater_id: int) -> QuerySet[Assignment, int]:
    answers = Assignment.objects.filter(round__in=rounds, rater=rater_id, state__in=Assignment.WITH_AN_ANSWER)
    return answers.values("rater").annotate(given=Count("pk")).values_list("given", flat=True)


def answered(participant: Participant) -> int:
    return sum(_answered(participant.link.round.with_checks, participant.rater_id))


def require_room(participant: Participant, round: Round) -> None:
    link = participant.link
    if participant.finished or (round.pk == link.round_id and answered(participant) >= link.quota):
        raise Refused(_("You have done your share. Thank you."), code=REACHED, title=_("You have finished"))
    if link.closed:
        raise Refused(_("This study takes no more answers."), code=CLOSED, title=_("This study is closed"))

"""A link's places. Someone who declines or fails the training gives theirs up."""

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from annotator.models import Participant, PublicLink, Round
from counterscope.errors import Refused

Outcome = Participant.Outcome
FULL = "study_full"
PLACELESS = (Outcome.DECLINED, Outcome.FAILED)
AT_WORK = Q(outcome=Outcome.WORKING, rater__withdrawn_at=None)


def holders(link: PublicLink) -> QuerySet[Participant]:
    return link.participants.exclude(outcome__in=PLACELESS)


def lock(link: PublicLink) -> None:
    PublicLink.objects.select_for_update(no_key=True).get(pk=link.pk)


def require_one(link: PublicLink) -> None:
    if holders(link).count() >= link.most_participants:
        said = _(
            "This study has all the participants that it needs. Please return it on the site that sent you."
        )
        raise Refused(said, code=FULL, title=_("This study is full"))


def resume(participant: Participant, round: Round) -> None:
    """For someone whom the gates let through, though their visit had ended."""
    link, outcome = participant.link, participant.outcome
    if outcome == Outcome.WORKING or (outcome == Outcome.FAILED and round.pk != link.round_id):
        return
    with transaction.atomic():
        lock(link)
        row = Participant.objects.filter(pk=participant.pk, outcome=outcome)
        if outcome in PLACELESS and row.exists():
            require_one(link)
        row.update(outcome=Outcome.WORKING, code="", ended_at=None)
    participant.refresh_from_db(fields=["outcome", "code", "ended_at"])


def expected(round: Round, language: str) -> int:
    """How many people the round's open links may yet bring to a task: those at work, and the free places."""
    links = (link for link in round.public_links.filter(closed=False) if language in link.spoken)
    return sum(max(0, link.most_participants - holders(link).exclude(AT_WORK).count()) for link in links)

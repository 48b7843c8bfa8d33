"""Whether a person may be handed another task. Saving an answer that is in hand never asks here.

A gate that is off costs no query, since its switch is on a row that the labelling loop has loaded.
"""

from collections.abc import Collection
from typing import TYPE_CHECKING

from annotator.care import caps, consent, preferences
from annotator.crowd import places, quota
from annotator.raters import rater_for
from annotator.training import tries
from counterscope.core.models import Project, Role, User

if TYPE_CHECKING:
    from annotator.desks import Desk


def check(desk: "Desk") -> None:
    """Raises `Refused`, from the first gate that is shut."""
    project, rater_id = desk.round.project, desk.seat.rater_id
    if desk.visit:  # first, so that nothing stands between someone who has finished and their code
        quota.require_room(desk.visit.participant, desk.round)
    consent.require(project, rater_id, desk.round.pk)
    tries.require_passed(desk)
    if desk.visit:
        places.resume(desk.visit.participant, desk.round)
    else:
        caps.require_room(project, rater_id)


def check_adjudicator(project: Project, user: User, *, capped: bool = True) -> None:
    """The same for the adjudication queue. The cap stops new questions, not a look at earlier decisions."""
    if project.consent_version or project.daily_cap:
        rater_id = rater_for(project, user).pk
        consent.require(project, rater_id)
        if capped:
            caps.require_room(project, rater_id)


def check_overseer(project: Project, user: User, roles: Collection[str]) -> list[str]:
    """For the list of decisions, which a lead sees whole. Returns the groups to leave out of it."""
    if Role.LEAD in roles:
        return []
    check_adjudicator(project, user, capped=False)
    return preferences.of_user(project, user).avoided

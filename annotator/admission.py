"""Whether a person may be handed another task. Saving an answer that is in hand never asks here.

A gate that is off costs no query, since its switch is on a row that the labelling loop has loaded.
"""

from typing import TYPE_CHECKING

from annotator.care import caps, consent
from annotator.crowd import quota

if TYPE_CHECKING:
    from annotator.assignment import Desk


def check(desk: "Desk") -> None:
    """Raises `Refused`, from the first gate that is shut."""
    project, rater_id = desk.round.project, desk.seat.rater_id
    consent.require(project, rater_id, desk.round.pk)
    if desk.visit:
        quota.require_room(desk.visit.participant, desk.round)
    else:
        caps.require_room(project, rater_id)

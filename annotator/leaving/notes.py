"""What reports say of answers that were left out or erased."""

from django.db.models import Q

from annotator.models import Assignment, Round
from counterscope.core.formats import counted


def decisions(round: Round) -> list[tuple[int, str, str, int]]:
    """For each rater left out or erased: their id and pseudonym, the reason, and the answers erased."""
    seats = round.seats.filter(~Q(left_out="") | Q(erased__gt=0)).order_by("rater")
    return list(seats.values_list("rater", "rater__pseudonym", "left_out", "erased"))


def sentences(round: Round) -> list[str]:
    """Raters are named by pseudonym, since reports are published."""
    said, found = [], decisions(round)
    for rater, pseudonym, reason, _ in found:
        if number := round.assignments.filter(rater=rater, state=Assignment.State.LEFT_OUT).count():
            why = f", for the reason “{reason}”" if reason else ""
            said.append(f"The lead left out {counted(number, 'answer')} of the rater {pseudonym}{why}.")
    if erased := [number for *_, number in found if number]:
        said.append(f"The lead erased {counted(sum(erased), 'answer')} of {counted(len(erased), 'rater')}.")
    return said

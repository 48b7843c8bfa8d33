"""Deleting what this package holds about a person."""

from annotator.models import Participant, Rater


def forget(rater: Rater) -> None:
    """A participant's ids, times and code. Their browsers lose their way in with them."""
    Participant.objects.filter(rater=rater).delete()

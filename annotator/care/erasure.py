"""Deleting what this package holds about a person."""

from annotator.models import Consent, Demographics, Preferences, Rater


def forget(rater: Rater) -> None:
    """Their consent records, preferences and demographic answers."""
    for model in (Consent, Preferences, Demographics):
        model.objects.filter(rater=rater).delete()

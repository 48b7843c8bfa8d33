"""What each person would rather not see."""

from annotator.models import Preferences, Rater


def of(rater: Rater) -> Preferences:
    """Unsaved, for someone who has chosen nothing."""
    return getattr(rater, "preferences", None) or Preferences(rater_id=rater.pk)

"""Breaks and the daily cap. It counts first answers and decisions since midnight UTC, never skips."""

from datetime import datetime

from django.db.models import Count, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from annotator.models import Assignment, Decision, Round
from counterscope.core.models import Project
from counterscope.core.prepared import prepared
from counterscope.errors import Refused

LARGEST_CAP, WORK_MINUTES, MOST_MINUTES = 100_000, 30, 480


@prepared
def _done_since(project_id: int, rater_id: int, since: datetime) -> QuerySet[Assignment, int]:
    """A row for the answers and one for the items decided, each where there are any."""
    rounds = Round.objects.filter(project=project_id)
    answers = Assignment.objects.filter(round__in=rounds, rater=rater_id, done_at__gte=since)
    decisions = Decision.objects.filter(rater=rater_id, created_at__gte=since)
    answered = answers.filter(state__in=Assignment.WITH_AN_ANSWER).values("rater").annotate(done=Count("pk"))
    decided = decisions.values("rater").annotate(done=Count("task", distinct=True))
    return answered.values_list("done", flat=True).union(decided.values_list("done", flat=True), all=True)


def done_today(project: Project, rater_id: int) -> int:
    midnight = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)
    return sum(_done_since(project.pk, rater_id, midnight))


def set_pace(project: Project, **limits: int) -> None:
    """Takes any of `daily_cap`, `work_minutes` and `break_minutes`."""
    vars(project).update(limits)
    project.save(update_fields=list(limits))


def require_room(project: Project, rater_id: int) -> None:
    if project.daily_cap and done_today(project, rater_id) >= project.daily_cap:
        said = _(
            "You have reached this project’s daily cap of %(cap)s. Your work is saved, "
            "and you can go on after midnight UTC."
        )
        raise Refused(
            said % {"cap": project.daily_cap}, code="daily_cap", title=_("That is enough for today")
        )

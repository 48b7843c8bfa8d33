"""A lead's actions on rounds that take long in a large project, where they run as jobs."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from annotator import counts, round_control, rounds, slots
from annotator.models import Round
from counterscope.core.bulk import Tick, unwatched
from counterscope.core.chores import chore
from counterscope.core.formats import counted
from counterscope.core.jobs import control
from counterscope.core.jobs.kinds import job_kind
from counterscope.core.jobs.leases import Work
from counterscope.core.jobs.meter import meter
from counterscope.core.models import ACTIVE, Job, Project, User
from counterscope.errors import Conflict
from counterscope.tables.languages import language_name

OPEN, STEER, PURGE = "open_round", "steer_round", "purge_rounds"
# Unasked, a half-made round is cleared away only once its builder is surely dead.
FORGOTTEN_AFTER = timedelta(minutes=30)
STATUS_OF_ACTION = {"pause": Round.Status.PAUSED, "close": Round.Status.CLOSED, "open": Round.Status.OPEN}
SHORT_ACTIONS = ("close_short", "reopen_short")


def opened(round: Round) -> str:
    return f"“{round.name}” is open, with {counted(round.tasks.count(), 'task')}."


@transaction.atomic
def start_opening(
    project: Project, by: User | None, name: str, *, job: str = OPEN, page: str = "rounds", **params: Any
) -> Job:
    """What is wrong with the name is said at once, and not by the job."""
    name = rounds.checked(name, params.get("overlap"))
    Project.objects.locked(project.pk)
    waiting = project.jobs.filter(kind=job, state__in=ACTIVE).values_list("params", flat=True)
    if Round.objects.of(project).filter(name=name).exists() or any(one["name"] == name for one in waiting):
        raise rounds.name_taken(name)
    url, params = reverse(page, args=[project.slug]), params | {"name": name}
    return control.submit(job, f"Open “{name}”", project=project, by=by, params=params, url=url)


def open_now_or_later(
    project: Project, by: User, name: str, *, close_pilots: bool = False, **options: Any
) -> Round | Job:
    """Open a pilot or a main round, or in a large project start the job that does."""
    pilots = list(rounds.running_pilots(project)) if close_pilots else []
    if counts.project_is_large(project):
        return start_opening(project, by, name, close=[pilot.pk for pilot in pilots], **options)
    round = rounds.open_round(project, name, **options)
    for pilot in pilots:
        round_control.set_status(pilot, Round.Status.CLOSED)
    return round


def made_earlier(work: Work) -> Round | None:
    """The round that an earlier attempt finished, before its worker died."""
    made = Round.objects.filter(project=work.job.project_id, pk=work.job.result.get("round"))
    return made.exclude(status=Round.Status.BUILDING).first()


def note(work: Work, **result: Any) -> None:
    with work.commit() as job:
        job.result |= result
        job.save(update_fields=["result"])


@job_kind(OPEN, unit="task")
def _open(work: Work) -> None:
    project, params = Project.objects.get(jobs=work.job), dict(work.params)
    pilots = Round.objects.of(project).filter(pk__in=params.pop("close"))
    if round := made_earlier(work):
        rounds.take_in_new_items(project)
    else:
        round = rounds.open_round(
            project, **params, tick=meter(work), on_begin=lambda round: note(work, round=round.pk)
        )
    for pilot in pilots:
        round_control.set_status(pilot, Round.Status.CLOSED)
    note(work, summary=opened(round))


@chore
def purge_forgotten() -> None:
    left = Round.objects.filter(status=Round.Status.BUILDING, touched_at__lt=timezone.now() - FORGOTTEN_AFTER)
    for project in Project.objects.live().filter(pk__in=left.values("project")):
        if not project.jobs.filter(kind=PURGE, state__in=ACTIVE).exists():
            control.submit(PURGE, "Clear away a half-made round", project=project)


@job_kind(PURGE, routine=True)
def _purge(work: Work) -> None:
    project = Project.objects.get(jobs=work.job)
    rounds.purge_abandoned(project, FORGOTTEN_AFTER)


def steer(round: Round, action: str, language: str, tick: Tick = unwatched) -> str:
    """Do it now, and say what came of it."""
    if action == "release":
        round.seats.exclude(held_until=None).update(held_until=None)
        return f"{counted(slots.release(round.assignments.all()), 'task')} returned to the pool."
    if action == "close_short":
        return f"{counted(round_control.close_short(round, language, tick), 'task')} closed short."
    if action == "reopen_short":
        return f"{counted(round_control.reopen_short(round, language, tick), 'task')} reopened."
    round_control.set_status(round, STATUS_OF_ACTION[action])
    return f"“{round.name}” is {round.status}."


def takes_long(round: Round, action: str) -> bool:
    reopens = round.status == Round.Status.CLOSED and action == "open"
    if reopens and counts.project_is_large(round.project):
        return True
    return (reopens or action in SHORT_ACTIONS) and counts.round_is_large(round)


def steer_now_or_later(round: Round, action: str, language: str, by: User) -> str | Job:
    """What came of it, or the job if it takes long."""
    if action == "pause" and round.status == Round.Status.CLOSED:
        raise Conflict(f"“{round.name}” is closed. Reopen it first.", code="round_closed")
    if takes_long(round, action):
        return start_steering(round, action, language, by)
    said = steer(round, action, language)
    counts.expire(round.project)
    return said


def latest_steering(round: Round) -> Job | None:
    return round.project.jobs.filter(kind=STEER, params__round=round.pk).order_by("pk").last()


@transaction.atomic
def start_steering(round: Round, action: str, language: str, by: User) -> Job:
    Round.objects.select_for_update(no_key=True).get(pk=round.pk)
    if (running := latest_steering(round)) and running.active:
        raise Conflict(f"{running.title}: this is still under way. Wait for it, or cancel it.")
    title = f"Reopen “{round.name}”"
    if action in SHORT_ACTIONS:
        which = f"{language_name(language)} tasks of “{round.name}”"
        title = f"Close {which} short" if action == "close_short" else f"Reopen the short {which}"
    params = {"round": round.pk, "action": action, "language": language}
    return control.submit(
        STEER, title, project=round.project, by=by, params=params, url=round.get_absolute_url()
    )


@job_kind(STEER, unit="task")
def _steer(work: Work) -> None:
    round, action = Round.objects.get(pk=work.params["round"]), work.params["action"]
    if action not in SHORT_ACTIONS and round.status != Round.Status.CLOSED:
        round_control.catch_up(round)  # an earlier attempt reopened it, and may have got no further
    note(work, summary=steer(round, action, work.params["language"], meter(work)))

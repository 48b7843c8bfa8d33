"""Previewing and opening a study where its pool is too large to read in a request."""

from dataclasses import asdict

from annotator import round_jobs
from annotator.models import Item
from counterscope.core.jobs.control import submit
from counterscope.core.jobs.kinds import job_kind
from counterscope.core.jobs.leases import Work
from counterscope.core.models import Job, Project, User
from counterscope.core.paging import exceeds
from evaluation import studies, study_preview
from generation.outputs import replies_are_many

PREVIEW, OPEN = "preview_study", "open_study"
MANY_ITEMS = 2000


def takes_long(project: Project) -> bool:
    return replies_are_many(project) or exceeds(Item.objects.filter(project=project), MANY_ITEMS, "language")


def preview_later(
    project: Project, choices: studies.Choices, by: User, form: dict[str, list[str]] | None = None
) -> Job:
    """The job's result is the preview. `form` is what a page needs to show its form again."""
    choices = studies.checked(project, choices)
    params = {"choices": asdict(choices), "form": form}
    return submit(PREVIEW, f"Preview “{choices.name}”", project=project, by=by, params=params)


def open_later(project: Project, choices: studies.Choices, by: User, previewed: str | None) -> Job:
    chosen = asdict(studies.checked(project, choices))
    return round_jobs.start_opening(project, by, job=OPEN, page="studies", previewed=previewed, **chosen)


@job_kind(PREVIEW, urgent=True, routine=True)
def _preview(work: Work) -> None:
    plan = studies.plan_study(Project.objects.get(jobs=work.job), **work.params["choices"])
    round_jobs.note(work, **study_preview.preview(plan))


@job_kind(OPEN)
def _open(work: Work) -> None:
    if not (round := round_jobs.made_earlier(work)):
        choices = dict(work.params)
        previewed = choices.pop("previewed")
        plan = studies.plan_study(Project.objects.get(jobs=work.job), **choices)
        round = studies.open_plan(plan, previewed, lambda round: round_jobs.note(work, round=round.pk)).round
    round_jobs.note(work, summary=round_jobs.opened(round))

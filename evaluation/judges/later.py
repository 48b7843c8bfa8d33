"""Planning a run of the judges in a job, where the replies are too many to read in a request."""

from dataclasses import asdict

from django.db import transaction
from django.urls import reverse

from counterscope.core.digests import fingerprint
from counterscope.core.jobs.control import Piece, add_chunks, submit
from counterscope.core.jobs.kinds import job_kind
from counterscope.core.jobs.leases import Work
from counterscope.core.models import ACTIVE, Job, Project, User
from evaluation.judges import plans

PREVIEW = "preview_judges"


def preview(project: Project, order: plans.Order, by: User, form: dict[str, list[str]] | None = None) -> Job:
    """The job's result is the preview. `form` is what a page needs to show its form again."""
    plans.check_order(project, order, by)
    params = {"order": asdict(order), "form": form}
    return submit(PREVIEW, "Preview a run of the judges", project=project, by=by, params=params)


@transaction.atomic
def start(project: Project, order: plans.Order, by: User, previewed: str | None) -> Job:
    """The job's first chunk makes the plan, and adds the others."""
    plans.check_order(project, order, by)
    Project.objects.locked(project.pk)
    asked = fingerprint(asdict(order), previewed)
    return project.jobs.filter(kind=plans.KIND, state__in=ACTIVE, params__asked=asked).first() or submit(
        plans.KIND,
        "Prepare a run of the judges",
        project=project,
        by=by,
        params={"asked": asked},
        pieces=[Piece({"order": asdict(order), "previewed": previewed}, size=0)],
        url=reverse("judges", args=[project.slug]),
    )


def _plan(work: Work, order: dict) -> plans.Plan:
    return plans.make_plan(Project.objects.get(jobs=work.job), plans.Order.of(order), work.asker())


# Where the judges will run, since a plan depends on the folders that its machine can read.
@job_kind(PREVIEW, queue="gpu", urgent=True, routine=True)
def _preview(work: Work) -> None:
    shown = _plan(work, work.params["order"]).preview()
    with work.commit() as job:
        job.result = shown
        job.save(update_fields=["result"])


def run_planning(work: Work) -> None:
    if "digest" in work.params:  # an earlier attempt got this far
        return
    plan = _plan(work, work.payload["order"])
    plan.check(work.payload["previewed"])
    with work.commit() as job:
        judges = plans.seated(plan)
        add_chunks(job, plans.pieces_of(plan, judges))
        plans.describe(job, plan, judges)

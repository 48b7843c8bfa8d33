"""A project's stored report, and the job that brings it up to date."""

import json

from django.db import transaction
from django.db.models import Max
from django.urls import reverse
from django.utils import timezone

from annotator.counts import Counts, figure
from annotator.models import Item
from counterscope.core.digests import fingerprint
from counterscope.core.jobs import control
from counterscope.core.jobs.kinds import job_kind
from counterscope.core.jobs.leases import Work
from counterscope.core.models import Job, Project, State, User
from counterscope.errors import Conflict, InputError
from evaluation import freshness
from evaluation.judges import stored as judged
from evaluation.metrics import stored as scored
from evaluation.models import StudyReport
from evaluation.report import analyses, content, pieces
from evaluation.report.stand_in import EPSILONS, USUAL_RATERS
from generation.models import Extraction
from generation.outputs import replies_are_many

KIND = "report"


def inputs(project: Project) -> str:
    """Changes whenever anything behind the report does. The metrics' state covers the outputs."""
    return fingerprint(
        *freshness.state(project),
        Extraction.objects.filter(item__project=project).aggregate(Max("created_at")),
        scored.state(project),
        judged.state(project),
        *analyses.state(project),
        *freshness.withdrawals(project),
    )


_inputs = figure("report inputs", "the project’s data, to tell whether the report is up to date")(inputs)


def is_stale(counts: Counts, report: StudyReport) -> bool | None:
    """In a large project, a change shows only once it has been counted, and until then this is None."""
    large = freshness.is_large(counts) or replies_are_many(counts.project)
    now = counts.read(_inputs, since=report.created_at, large=large)
    return None if now is None else now != report.inputs


def latest(project: Project) -> StudyReport | None:
    return StudyReport.objects.filter(project=project).defer("content_json").first()


def computed(project: Project) -> StudyReport:
    if found := latest(project):
        return found
    raise Conflict("The report has not been computed yet. Compute it first.", code="not_computed")


def latest_job(project: Project) -> Job | None:
    return project.jobs.filter(kind=KIND).order_by("pk").last()


@transaction.atomic
def request_report(project: Project, by: User | None, raters: str = USUAL_RATERS) -> Job:
    """A job that has yet to start serves a second request too; a running one may have missed new answers."""
    if raters not in EPSILONS:
        raise InputError(f"Say who rated: {', '.join(EPSILONS)}.", field="raters")
    if not Item.objects.of(project).exists():
        raise InputError("The project has no items yet, so there is nothing to report.")
    job = latest_job(project)
    if job and job.state == State.QUEUED and job.params["raters"] == raters:
        return job
    url = reverse("report", args=[project.slug])
    return control.submit(KIND, "The report", project=project, by=by, params={"raters": raters}, url=url)


@job_kind(KIND)
def compute(work: Work) -> None:
    project = Project.objects.get(jobs=work.chunk.job_id)
    # Noted first, so that an answer given while the report is computed makes it stale.
    basis, began = inputs(project), timezone.now()
    report = content.build(project, work.params["raters"]) | {"computed": f"{began:%Y-%m-%d at %H:%M} UTC"}
    fields = {"inputs": basis, "content_json": json.dumps(report, allow_nan=False), "created_at": began}
    cut = pieces.cut(StudyReport(project=project, **fields))
    with work.commit():
        Project.objects.locked(project.pk)
        if not StudyReport.objects.filter(project=project, created_at__gt=began).exists():
            pieces.keep(StudyReport.objects.update_or_create(project=project, defaults=fields)[0], cut)

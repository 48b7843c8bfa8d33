"""A project's comparisons as a job, whose result they are."""

from typing import Any

from counterscope.core import audit
from counterscope.core.jobs.control import submit
from counterscope.core.jobs.kinds import job_kind
from counterscope.core.jobs.leases import Work
from counterscope.core.models import Job, Project, User
from evaluation.comparisons import of_project

KIND = "compare"


def start_comparing(project: Project, by: User, **options: Any) -> Job:
    """`options` are those of `of_project.compare`."""
    if options.get("round_name"):
        of_project.study_named(project, options["round_name"])
    return submit(KIND, "Compare the conditions", project=project, by=by, params=options)


@job_kind(KIND)
def _compare(work: Work) -> None:
    project = Project.objects.get(jobs=work.job)
    compared = of_project.compare(project, **work.params)
    with work.commit() as job:
        job.result = compared
        job.save(update_fields=["result"])
        audit.record(project.pk, audit.Topic.EXPORTS, "Exported the comparisons of conditions.")

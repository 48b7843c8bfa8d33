"""A round's stored report, and the job that brings it up to date."""

import json
from collections.abc import Iterable
from datetime import timedelta

from django.db.models import Count, Max, Q, Sum
from django.urls import reverse
from django.utils import timezone

from annotator.agreement import of_round
from annotator.counts import Counts, figure, round_is_large
from annotator.leaving import notes
from annotator.models import AgreementReport, QualityReport, Round, Task
from counterscope.core.digests import fingerprint
from counterscope.core.jobs import control
from counterscope.core.jobs.kinds import job_kind
from counterscope.core.jobs.leases import Work
from counterscope.core.models import ACTIVE, Job, Project, User
from counterscope.core.paging import in_order
from counterscope.errors import Conflict


def inputs(round: Round) -> str:
    """Changes whenever an answer, a task, the gold or a role behind the report does."""
    parts: list[object] = [sorted(round.project.memberships.values_list("user", "role"))]
    for each in [*of_round.pilots_before(round), round]:
        parts += [
            each.assignments.aggregate(Sum("revision")),
            each.tasks.aggregate(Count("pk"), Sum("answers"), short=Count("pk", filter=Q(closed_short=True))),
            each.gold.aggregate(Count("pk"), Max("pk")),
            *notes.decisions(each),
        ]
    return fingerprint(parts)


@figure("agreement inputs", "the answers and gold, to tell whether the report is up to date")
def _inputs(project: Project, round_id: int) -> str:
    return inputs(Round.objects.get(pk=round_id))


def seen_to_be_stale(counts: Counts, round: Round, report: AgreementReport | QualityReport) -> bool:
    """For a page. In a large round, a change shows only once it has been counted."""
    now = counts.read(_inputs, round.pk, large=round_is_large(round), since=report.created_at)
    return now not in (None, report.inputs)


def report_of(round: Round) -> AgreementReport:
    if report := AgreementReport.objects.filter(round=round).first():
        return report
    raise Conflict(
        "The report has not been computed yet. Open the round's Agreement page, or POST to its agreement/.",
        code="not_computed",
    )


def disputed_ids(round: Round, report: AgreementReport) -> list[int]:
    return [] if round.schema.parsed.needs_candidates else report.content["disputed"]["tasks"]


def disputed_tasks(ids: Iterable[int]) -> list[Task]:
    # Not `round.tasks`: SQLite would look for these few among all of the round's.
    found = Task.objects.select_related("item")
    return in_order(list(ids), found.prefetch_related("assignments__rater", "gold", "round__schema"))


def is_recent(report: AgreementReport | QualityReport) -> bool:
    return report.created_at > timezone.now() - timedelta(seconds=20)


def latest_job(round: Round) -> Job | None:
    return round.project.jobs.filter(kind="agreement", params__round=round.pk).order_by("pk").last()


def request_report(round: Round, by: User | None) -> Job:
    job = latest_job(round)
    if job and job.state in ACTIVE:
        return job
    url = reverse("agreement", args=[round.project.slug, round.pk])
    title = f"Agreement in “{round.name}”"
    return control.submit(
        "agreement", title, project=round.project, by=by, params={"round": round.pk}, url=url
    )


@job_kind("agreement")
def compute(work: Work) -> None:
    round = Round.objects.get(pk=work.params["round"])
    # Noted first, so that an answer given while the report is computed makes it stale.
    basis = inputs(round)
    content = of_round.report(round)
    with work.commit():
        fields = {
            "inputs": basis,
            "content_json": json.dumps(content, allow_nan=False),
            "created_at": timezone.now(),
        }
        AgreementReport.objects.update_or_create(round=round, defaults=fields)

"""A round's agreement report and its downloads."""

from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header

from annotator import answer_tables, counts
from annotator.agreement import formats, layout, stored
from annotator.agreement.of_round import MOST_DISPUTED
from annotator.models import AgreementReport, Task
from annotator.views.rounds import round_of
from counterscope.core import audit
from counterscope.core.access import Request, project_view
from counterscope.core.models import Project, State
from counterscope.errors import Conflict


@project_view()
def agreement(request: Request, project: Project, pk: int) -> HttpResponse:
    round = round_of(project, pk)
    if request.method == "POST":
        job = stored.request_report(round, request.user)
        return render(request, "parts/job.html", {"job": job}) if request.htmx else redirect(request.path)
    report, last_job = AgreementReport.objects.filter(round=round).first(), stored.latest_job(round)
    figures = counts.of(request)
    context: dict[str, Any] = {
        "round": round,
        "job": last_job if last_job and last_job.state != State.DONE else None,
        "stale": report is None or stored.seen_to_be_stale(figures, round, report),
        # While people label, a new report is stale at once; starting the next unasked would never end.
        # A large round's takes minutes, so that too waits to be asked for.
        "wait": report and (stored.is_recent(report) or figures.stored),
    }
    if report:
        ids = [] if round.schema.parsed.needs_candidates else report.content["disputed"]["tasks"]
        page = Paginator(ids, 8 if figures.large else MOST_DISPUTED).get_page(request.GET.get("page"))
        # Not `round.tasks`: SQLite would look for these few among all of the round's.
        found = Task.objects.select_related("item")
        tasks = found.prefetch_related("assignments__rater", "gold", "round__schema").in_bulk(page)
        context |= {
            "stored": report,
            "report": report.content,
            "from": layout.provenance(report.content),
            "grids": layout.grids(report.content),
            "disputed": [answer_tables.named_table(tasks[pk]) for pk in page],
            "page": page,
        }
    return render(request, "annotator/agreement.html", context)


@project_view()
def download(request: Request, project: Project, pk: int, format: str) -> HttpResponse:
    round = round_of(project, pk)
    if format not in formats.DOWNLOADS:
        raise Http404
    report = AgreementReport.objects.filter(round=round).first()
    if report is None:
        raise Conflict("The report has not been computed yet. Open the round's Agreement page first.")
    content = dict(report.content)
    if report.inputs != stored.inputs(round):
        outdated = f"Computed on {report.created_at:%Y-%m-%d at %H:%M} UTC; the round has changed since."
        content["notes"] = [outdated, *content["notes"]]
    write, content_type = formats.DOWNLOADS[format]
    audit.record(project.pk, audit.Topic.EXPORTS, f"Exported the agreement in “{round}” as {format}.")
    disposition = content_disposition_header(True, f"{project.slug}-{round.name}-agreement.{format}")
    return HttpResponse(write(content), content_type, headers={"Content-Disposition": disposition})

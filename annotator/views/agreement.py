"""A round's agreement report and its downloads."""

from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render

from annotator import answer_tables, counts
from annotator.agreement import downloads, formats, layout, stored
from annotator.agreement.of_round import MOST_DISPUTED
from annotator.models import AgreementReport
from annotator.rounds import round_of
from counterscope.core.access import Request, project_view
from counterscope.core.models import Project, State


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
        ids = stored.disputed_ids(round, report)
        page = Paginator(ids, 8 if figures.large else MOST_DISPUTED).get_page(request.GET.get("page"))
        context |= {
            "stored": report,
            "report": report.content,
            "from": layout.provenance(report.content),
            "grids": layout.grids(report.content),
            "disputed": [answer_tables.named_table(task) for task in stored.disputed_tasks(page)],
            "page": page,
        }
    return render(request, "annotator/agreement.html", context)


@project_view()
def download(request: Request, project: Project, pk: int, format: str) -> HttpResponse:
    round = round_of(project, pk)
    if format not in formats.DOWNLOADS:
        raise Http404
    return downloads.download(round, format)

"""The lead's pages of results: the report, and a study's running means."""

from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header

from annotator import counts
from annotator.models import Round
from counterscope.core import audit
from counterscope.core.access import Request, project_view
from counterscope.core.charts import interval_chart
from counterscope.core.models import Project, State
from counterscope.errors import Conflict
from evaluation import results
from evaluation.models import Study, StudyReport
from evaluation.report import files, layout, stored
from evaluation.report.stand_in import EPSILONS, USUAL_RATERS
from evaluation.report.warnings import study_notes
from evaluation.sources import choice_in, study_source

DOWNLOADS = {"html": (files.as_html, "text/html; charset=utf-8"), "zip": (files.as_zip, "application/zip")}


@project_view()
def report(request: Request, project: Project) -> HttpResponse:
    if request.method == "POST":
        stored.request_report(project, request.user, request.POST.get("raters", USUAL_RATERS))
        return redirect(request.path)
    found, job = StudyReport.objects.filter(project=project).first(), stored.latest_job(project)
    context: dict[str, Any] = {
        "job": job if job and job.state != State.DONE else None,
        "epsilons": EPSILONS if Study.objects.filter(round__project=project).exists() else None,
        "raters": found.content["raters"] if found else USUAL_RATERS,
    }
    if found:
        context |= {
            "stored": found,
            "stale": stored.seen_to_be_stale(counts.of(request), found),
            "report": found.content,
            "sections": layout.sections(found.content),
        }
    return render(request, "report/page.html", context)


def _computed(project: Project) -> StudyReport:
    if found := StudyReport.objects.filter(project=project).first():
        return found
    raise Conflict("The report has not been computed yet. Open the Report page first.")


@project_view()
def part(request: Request, project: Project, key: str) -> HttpResponse:
    """A folded table or figure, which the page loads when it is opened."""
    found = _computed(project)
    if request.GET.get("of", found.version) != found.version:
        return render(request, "report/replaced.html")
    blocks = (block for section in layout.sections(found.content) for block in section.blocks)
    if (block := next((block for block in blocks if block.key == key), None)) is None:
        raise Http404
    return render(request, "report/block.html", {"part": block})


@project_view()
def download(request: Request, project: Project, format: str) -> HttpResponse:
    if format not in DOWNLOADS:
        raise Http404
    found = _computed(project)
    content = dict(found.content)
    if found.inputs != stored.inputs(project):
        content["warnings"] = [
            "The project has changed since this report was computed.",
            *content["warnings"],
        ]
    write, content_type = DOWNLOADS[format]
    audit.record(project.pk, audit.Topic.EXPORTS, f"Exported the report as {format}.")
    disposition = content_disposition_header(True, f"{project.slug}-report.{format}")
    return HttpResponse(write(content), content_type, headers={"Content-Disposition": disposition})


@project_view()
def study_results(request: Request, project: Project, pk: int) -> HttpResponse:
    study = get_object_or_404(Study, round__in=Round.objects.of(project), round=pk)
    chance = 1 / (2 if study.design == Study.Design.PAIRS else len(study.conditions))
    tables = [
        (table, [(row, interval_chart(row.share.mean, row.share.ci, (0, 1), [chance])) for row in table.rows])
        for table in results.results(study)
    ]
    context = {
        "round": study.round,
        "study": study,
        "tables": tables,
        "notes": study_notes(study_source(study)),
    }
    return render(request, "evaluation/study.html", context | {"picks": choice_in(study.round.schema.parsed)})

"""The lead's pages of results: the report, and a study's running means."""

import json
from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotator import counts
from annotator.models import Round
from counterscope.core.access import Request, project_view
from counterscope.core.charts import interval_chart
from counterscope.core.models import Project, State
from evaluation import figures, results
from evaluation.judges import stored as judged
from evaluation.models import Study
from evaluation.report import downloads, pieces, stored
from evaluation.report.stand_in import EPSILONS, USUAL_RATERS
from evaluation.sources import choice_in


@project_view()
def report(request: Request, project: Project) -> HttpResponse:
    if request.method == "POST":
        stored.request_report(project, request.user, request.POST.get("raters", USUAL_RATERS))
        return redirect(request.path)
    found, job = stored.latest(project), stored.latest_job(project)
    compared = Study.objects.filter(round__project=project).exists() and judged.panel(project)
    context: dict[str, Any] = {
        "job": job if job and job.state != State.DONE else None,
        "epsilons": EPSILONS if compared else None,
        "raters": json.loads(pieces.read(found, pieces.SUMMARY))["raters"] if found else USUAL_RATERS,
    }
    if found:
        context |= {
            "stored": found,
            "stale": stored.is_stale(counts.of(request), found),
            "report": pieces.read(found, pieces.PAGE),
        }
    return render(request, "report/page.html", context)


@project_view()
def part(request: Request, project: Project, key: str) -> HttpResponse:
    """A folded table or figure, which the page loads when it is opened."""
    found = stored.computed(project)
    if request.GET.get("of", found.version) != found.version:
        return render(request, "report/replaced.html")
    if not (html := pieces.read(found, pieces.block(key))):
        raise Http404
    return HttpResponse(html)


@project_view()
def download(request: Request, project: Project, format: str) -> HttpResponse:
    return downloads.download(project, format)


@project_view()
def study_results(request: Request, project: Project, pk: int) -> HttpResponse:
    study = get_object_or_404(Study, round__in=Round.objects.of(project), round=pk)
    found, chance = figures.of_study(counts.of(request), study), [results.chance_in(study)]

    def charted(rows: list[dict[str, Any]]) -> list[tuple[dict[str, Any], str]]:
        shares = [(row, row["share"]) for row in rows]
        return [(row, interval_chart(share["mean"], share["ci"], (0, 1), chance)) for row, share in shares]

    context = {
        "round": study.round,
        "study": study,
        "counting": found is None,
        "tables": [(table, charted(table["rows"])) for table in found["tables"]] if found else [],
        "notes": found["notes"] if found else [],
        "picks": choice_in(study.round.schema.parsed),
    }
    return render(request, "evaluation/study.html", context)

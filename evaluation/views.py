"""The lead's pages for studies. Evaluators use the labelling page."""

from itertools import count
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotator import counts, progress, round_jobs
from annotator.models import Round
from annotator.schema_editor import versions
from counterscope.core.access import Request, project_view
from counterscope.core.forms import errors_on
from counterscope.core.models import Project, State
from counterscope.errors import Conflict
from evaluation import designs, studies, study_jobs, study_preview
from evaluation.forms import StudyForm
from generation.outputs import conditions_by_model
from generation.views.previews import typed, unchanged, watch, watched


@project_view()
def study_list(request: Request, project: Project) -> HttpResponse:
    available, existing = conditions_by_model(project), Round.objects.of(project)
    name = next(name for n in count(1) if not existing.filter(name=(name := f"study-{n}")))
    job, data = watched(request, study_jobs.PREVIEW)
    offered: dict[str, Any] = {"languages": project.languages, "schemas": versions.for_studies(project)}
    offered["of_protocol"] = designs.of_protocol(project)
    form = StudyForm(available, data or None, **offered, initial={"name": name})
    context: dict[str, Any] = {"form": form, "available": available}
    if job:
        context |= _shown(job.result) if job.state == State.DONE else {"previewing": job}
    elif form.is_valid():
        with errors_on(form):
            previewed = request.POST.get("previewed", "")
            if study_jobs.takes_long(project):
                choices = studies.Choices(**form.cleaned_data)
                kept = typed(request, list(form.fields))
                if unchanged(request, study_jobs.PREVIEW, previewed, kept):
                    return redirect(study_jobs.open_later(project, choices, request.user, previewed).url)
                return watch(request, study_jobs.preview_later(project, choices, request.user, kept))
            plan = studies.plan_study(project, **form.cleaned_data)
            try:
                if previewed:
                    round = studies.open_plan(plan, previewed).round
                    messages.success(request, round_jobs.opened(round))
                    return redirect(round)
            except Conflict as conflict:
                if conflict.code != "changed":
                    raise
                context["changed"] = str(conflict)
            context |= _shown(study_preview.preview(plan))
    rounds = existing.filter(kind=Round.Kind.STUDY).reverse()
    context["job"] = project.jobs.filter(kind=study_jobs.OPEN).order_by("pk").last()
    context["studies"] = [progress.shown(counts.of(request), round) for round in rounds]
    return render(request, "evaluation/studies.html", context)


def _shown(preview: study_preview.Preview) -> dict[str, Any]:
    headline, tables = study_preview.headline(preview), study_preview.tables(preview)
    return {"preview": preview, "headline": headline, "tables": tables}

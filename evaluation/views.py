"""The lead's pages for studies. Evaluators use the labelling page."""

from itertools import count
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotator import counts, progress
from annotator.models import Round
from counterscope.core.access import Request, project_view
from counterscope.core.formats import counted
from counterscope.core.forms import errors_on
from counterscope.core.models import Project
from counterscope.errors import Conflict
from evaluation import studies, study_preview
from evaluation.forms import StudyForm


@project_view()
def study_list(request: Request, project: Project) -> HttpResponse:
    available, existing = studies.conditions_by_model(project), Round.objects.of(project)
    name = next(name for n in count(1) if not existing.filter(name=(name := f"study-{n}")))
    form = StudyForm(available, request.POST or None, languages=project.languages, initial={"name": name})
    context: dict[str, Any] = {"form": form, "available": available}
    if form.is_valid():
        with errors_on(form):
            plan = studies.plan_study(project, **form.cleaned_data)
            try:
                if previewed := request.POST.get("previewed"):
                    round = studies.open_plan(plan, previewed).round
                    tasks = counted(round.tasks.count(), "task")
                    messages.success(request, f"“{round.name}” is open, with {tasks}.")
                    return redirect(round)
            except Conflict as conflict:
                if conflict.code != "changed":
                    raise
                context["changed"] = str(conflict)
            shown = study_preview.preview(plan)
            context |= {
                "preview": shown,
                "headline": study_preview.headline(shown),
                "tables": study_preview.tables(shown),
            }
    rounds = existing.filter(kind=Round.Kind.STUDY).reverse()
    found = [progress.shown(counts.of(request), round) for round in rounds]
    return render(request, "evaluation/studies.html", context | {"studies": found})

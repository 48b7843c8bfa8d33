"""The lead's pages for studies. Evaluators use the labelling page."""

from itertools import count

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotator import progress
from annotator.models import Round
from counterscope.core.access import Request, project_view
from counterscope.core.formats import counted
from counterscope.core.forms import errors_on
from counterscope.core.models import Project
from evaluation import studies
from evaluation.forms import StudyForm


@project_view()
def study_list(request: Request, project: Project) -> HttpResponse:
    available, existing = studies.conditions_by_model(project), Round.objects.of(project)
    name = next(name for n in count(1) if not existing.filter(name=(name := f"study-{n}")))
    form = StudyForm(available, request.POST or None, initial={"name": name})
    if form.is_valid():
        with errors_on(form):
            round = studies.open_study(project, **form.cleaned_data).round
            messages.success(request, f"“{round.name}” is open, with {counted(round.tasks.count(), 'task')}.")
            return redirect(round)
    found = [progress.of_round(round) for round in existing.filter(kind=Round.Kind.STUDY).reverse()]
    return render(
        request, "evaluation/studies.html", {"form": form, "available": available, "studies": found}
    )

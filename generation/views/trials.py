"""“Try a message”."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from counterscope.core.access import Request, project_view
from counterscope.core.forms import errors_on
from counterscope.core.models import Job, Project
from counterscope.inference.engine import Sampling
from generation import trials
from generation.engines import choice_named, model_choices
from generation.flags import FLAG_NAMES
from generation.views.forms import TrialForm


@project_view()
def trial(request: Request, project: Project, pk: int | None = None) -> HttpResponse:
    job = None if pk is None else get_object_or_404(project.jobs, pk=pk, kind=trials.KIND)
    form = TrialForm(project, request.user, request.POST or None, initial=_typed(job) if job else {})
    if form.is_valid():
        with errors_on(form):
            data = form.cleaned_data
            model, sampling = (
                data["other_model"] or data["model"],
                Sampling(max_new_tokens=data["max_new_tokens"]),
            )
            started = trials.try_message(
                project, model, data["message"], data["language"], form.values(), sampling, request.user
            )
            return redirect(started.url)
    context: dict[str, Any] = {"form": form, "job": job, "flag_names": FLAG_NAMES}
    if job:
        context["model"] = choice_named(job.params["model"])
        context["entries"] = trials.entries_of(job)
    return render(request, "generation/trial.html", context)


def _typed(job: Job) -> dict[str, Any]:
    params = job.params
    listed = params["model"] in (choice.name for choice in model_choices())
    return {TrialForm.PREFIX + name: value for name, value in params["values"].items()} | {
        "model" if listed else "other_model": params["model"],
        "message": params["message"],
        "language": params["language"],
        "max_new_tokens": params["sampling"]["max_new_tokens"],
    }

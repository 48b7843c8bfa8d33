from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotator import counts
from counterscope.core.access import Request, project_view
from counterscope.core.forms import errors_on
from counterscope.core.models import Project, State
from evaluation import figures
from evaluation.metrics import stored
from evaluation.metrics.forms import ScoreForm
from evaluation.metrics.requests import SCORE


@project_view()
def metrics(request: Request, project: Project) -> HttpResponse:
    form = ScoreForm(project, request.POST if request.method == "POST" else None)
    if form.is_valid():
        with errors_on(form):
            if not form.start(request.user).chunks.exists():
                messages.info(request, "None of the replies can have those metrics. See “Coverage” for why.")
            return redirect("metrics", project.slug)

    jobs = project.jobs.filter(kind=SCORE).order_by("-pk")[:5]
    shown = [job for place, job in enumerate(jobs) if job.active or (not place and job.state != State.DONE)]
    found = figures.of_metrics(counts.of(request)) or {"counting": True, "cells": []}
    notes = list(dict.fromkeys(cell["note"] for cell in found["cells"] if cell["note"]))
    for cell in found["cells"]:
        cell["note_number"] = notes.index(cell["note"]) + 1 if cell["note"] else None
    context = found | {"form": form, "jobs": shown, "metrics": stored.labels(project), "notes": notes}
    return render(request, "metrics/overview.html", context)

"""Opening, watching and steering rounds."""

from itertools import count
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotator import (
    counts,
    guidelines,
    progress,
    projects,
    round_control,
    round_jobs,
    rounds,
    slots,
    uploads,
)
from annotator.forms import RoundForm
from annotator.models import Round
from counterscope.core import paging
from counterscope.core.access import Request, project_view
from counterscope.core.formats import counted
from counterscope.core.forms import errors_on
from counterscope.core.models import Project


def round_of(project: Project, pk: int) -> Round:
    return get_object_or_404(Round.objects.of(project).select_related("project", "schema"), pk=pk)


@project_view()
def round_list(request: Request, project: Project) -> HttpResponse:
    found = Round.objects.of(project).exclude(kind=Round.Kind.STUDY).select_related("guidelines").reverse()
    jobs = project.jobs.filter(kind__in=(round_jobs.OPEN, uploads.ANSWERS)).order_by("-pk")[:5]
    context = {
        "rounds": [progress.shown(counts.of(request), round) for round in found],
        "jobs": [job for place, job in enumerate(jobs) if job.active or not place],
    }
    return render(request, "annotator/rounds.html", context)


@project_view()
def new_round(request: Request, project: Project, kind: str) -> HttpResponse:
    existing = Round.objects.of(project)
    running = list(existing.filter(kind=Round.Kind.PILOT).exclude(status=Round.Status.CLOSED))
    names = ("main" if (kind, n) == ("main", 1) else f"{kind}-{n}" for n in count(1))
    initial = {"name": next(name for name in names if not existing.filter(name=name)), "seed": project.seed}
    form = RoundForm(kind, bool(running), request.POST or None, initial=initial)
    if form.is_valid():
        given = form.cleaned_data
        options: dict[str, Any] = {name: given.get(name) for name in ("overlap", "sample", "seed")}
        options["kind"] = kind
        to_close = running if given.get("close_pilots") else []
        with errors_on(form):
            if counts.project_is_large(project):
                close = [pilot.pk for pilot in to_close]
                job = round_jobs.start_opening(project, request.user, given["name"], close=close, **options)
                return redirect(job.url)
            round = rounds.open_round(project, given["name"], **options)
            for pilot in to_close:
                round_control.set_status(pilot, Round.Status.CLOSED)
            messages.success(request, round_jobs.opened(round))
            return redirect(round)
    context = {
        "form": form,
        "kind": kind,
        "guidelines": guidelines.latest(project, projects.labelling_schema(project).name),
        "earlier_main": existing.filter(kind=Round.Kind.MAIN).last(),
    }
    return render(request, "annotator/new_round.html", context)


@project_view()
def round_detail(request: Request, project: Project, pk: int) -> HttpResponse:
    round = round_of(project, pk)
    context = {
        "round": round,
        "progress": progress.shown(counts.of(request), round),
        "people": progress.page_of_people(counts.of(request), round, paging.page_number(request.GET)),
        "job": round_jobs.latest_steering(round),
    }
    return render(request, "annotator/round.html", context)


@require_POST
@project_view()
def steer(request: Request, project: Project, pk: int) -> HttpResponse:
    round = round_of(project, pk)
    action, language = request.POST.get("action", ""), request.POST.get("language", "")
    if action == "release":
        released = slots.release(round.assignments.all())
        messages.success(request, f"{counted(released, 'task')} returned to the pool.")
    elif action in round_jobs.STATUS_OF_ACTION or (
        action in round_jobs.SHORT_ACTIONS and language in round.languages
    ):
        language = language if language in round.languages else ""
        if round_jobs.takes_long(round, action):
            round_jobs.start_steering(round, action, language, request.user)
            return redirect(round)
        messages.success(request, round_jobs.steer(round, action, language))
    else:
        raise Http404
    counts.expire(project)
    return redirect(round)

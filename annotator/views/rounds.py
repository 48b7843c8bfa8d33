"""Opening, watching and steering rounds."""

from itertools import count

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotator import guidelines, progress, projects, round_control, rounds, slots
from annotator.forms import RoundForm
from annotator.models import Round
from counterscope.core.access import Request, project_view
from counterscope.core.formats import counted
from counterscope.core.forms import errors_on
from counterscope.core.models import Project

STATUS_OF_ACTION = {"pause": Round.Status.PAUSED, "close": Round.Status.CLOSED, "open": Round.Status.OPEN}


def round_of(project: Project, pk: int) -> Round:
    return get_object_or_404(Round.objects.of(project).select_related("project", "schema"), pk=pk)


@project_view()
def round_list(request: Request, project: Project) -> HttpResponse:
    found = Round.objects.of(project).exclude(kind=Round.Kind.STUDY).select_related("guidelines").reverse()
    return render(request, "annotator/rounds.html", {"rounds": [progress.of_round(round) for round in found]})


@project_view()
def new_round(request: Request, project: Project, kind: str) -> HttpResponse:
    existing = Round.objects.of(project)
    running = list(existing.filter(kind=Round.Kind.PILOT).exclude(status=Round.Status.CLOSED))
    names = ("main" if (kind, n) == ("main", 1) else f"{kind}-{n}" for n in count(1))
    initial = {"name": next(name for name in names if not existing.filter(name=name)), "seed": project.seed}
    form = RoundForm(kind, bool(running), request.POST or None, initial=initial)
    if form.is_valid():
        given = form.cleaned_data
        with errors_on(form):
            round = rounds.open_round(
                project,
                given["name"],
                kind,
                overlap=given.get("overlap"),
                sample=given["sample"],
                seed=given["seed"],
            )
            for pilot in running if given.get("close_pilots") else ():
                round_control.set_status(pilot, Round.Status.CLOSED)
            messages.success(request, f"“{round.name}” is open, with {counted(round.tasks.count(), 'task')}.")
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
    context = {"round": round, "progress": progress.of_round(round), "people": progress.by_person(round)}
    return render(request, "annotator/round.html", context)


@require_POST
@project_view()
def steer(request: Request, project: Project, pk: int) -> HttpResponse:
    round, action, language = (
        round_of(project, pk),
        request.POST.get("action"),
        request.POST.get("language", ""),
    )
    if action in STATUS_OF_ACTION:
        round_control.set_status(round, STATUS_OF_ACTION[action])
        said = f"“{round.name}” is {round.status}."
    elif action == "close_short" and language in round.languages:
        said = f"{counted(round_control.close_short(round, language), 'task')} closed short."
    elif action == "reopen_short" and language in round.languages:
        said = f"{counted(round_control.reopen_short(round, language), 'task')} reopened."
    elif action == "release":
        said = f"{counted(slots.release(round.assignments.all()), 'task')} returned to the pool."
    else:
        raise Http404
    messages.success(request, said)
    return redirect(round)

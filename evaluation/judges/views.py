"""The lead's pages for the panel of judges."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotator import counts
from counterscope.core.access import Request, project_view
from counterscope.core.forms import errors_on
from counterscope.core.models import ACTIVE, Job, Project, State
from counterscope.errors import Conflict
from evaluation import figures
from evaluation.judges import later, listing, plans, seats, stored
from evaluation.judges.forms import JudgeForm
from evaluation.judges.previews import prompts_of
from evaluation.models import Judge
from generation.outputs import conditions_by_model, replies_are_many
from generation.views.previews import typed, unchanged, watch, watched


@project_view()
def judges(request: Request, project: Project) -> HttpResponse:
    # As the panel stands, so that running it again fills its gaps and replaces nobody.
    seated = [judge for judge in stored.panel(project) if not judge.imported_from]
    method = seated[0].method if seated else Judge.Method.PROBABILITIES
    initial = {"method": method, "models": [one.model for one in seated if one.method == method]}
    job, data = watched(request, later.PREVIEW)
    form = JudgeForm(project, data or None, initial=initial)
    context: dict[str, Any] = {"form": form}
    if job:
        context |= {"plan": job.result} if job.state == State.DONE else {"previewing": job}
    elif form.is_valid():
        with errors_on(form):
            # Start carries the digest of the plan that was shown, so nothing unseen is ever started.
            order, previewed = form.order(), request.POST.get("start", "")
            if replies_are_many(project):
                kept = typed(request, list(form.fields))
                if unchanged(request, later.PREVIEW, previewed, kept):
                    return redirect(later.start(project, order, request.user, previewed).url)
                return watch(request, later.preview(project, order, request.user, kept))
            plan = plans.make_plan(project, order, request.user)
            if previewed == plan.digest:
                plans.start(plan, request.user)
                if not any(part.to_ask for part in plan.parts):
                    messages.success(request, "These judges had already rated all of those replies.")
                return redirect("judges", project.slug)
            context |= {"plan": plan.preview(), "changed": "start" in request.POST}
    rows = [] if form.is_bound else _rows(request, list(listing.with_answers(project)), form.writers)
    context |= {
        "jobs": _jobs(project),
        "panel": [row for row in rows if row["judge"].seat == Judge.Seat.ON],
        "others": [row for row in rows if row["judge"].seat != Judge.Seat.ON],
    }
    return render(request, "judges/panel.html", context)


def _jobs(project: Project) -> list[Job]:
    """Those that are running, and the latest if it stopped short."""
    jobs = Job.objects.filter(project=project, kind=plans.KIND).order_by("pk")
    latest = jobs.last()
    stopped = [latest] if latest and latest.state in (State.FAILED, State.CANCELLED) else []
    return [*jobs.filter(state__in=ACTIVE), *stopped]


def _rows(request: Request, judges: list[Judge], writers: list[str]) -> list[dict[str, Any]]:
    return [
        {
            "judge": judge,
            "served": stored.served_model(judge),
            "counts": found,
            "own": [model for model in writers if stored.rates_own(judge, model)],
        }
        for judge, found in zip(judges, figures.of_judges(counts.of(request), judges), strict=True)
    ]


@project_view()
def judge(request: Request, project: Project, pk: int) -> HttpResponse:
    judge = get_object_or_404(Judge, project=project, pk=pk)
    context = {
        "row": _rows(request, [judge], list(conditions_by_model(project)))[0],
        "description": stored.describe(judge),
        "page": Paginator(listing.failures(judge), 20).get_page(request.GET.get("page")),
        "prompts": prompts_of(judge),
    }
    return render(request, "judges/judge.html", context)


@require_POST
@project_view()
def seat(request: Request, project: Project, pk: int) -> HttpResponse:
    judge = get_object_or_404(Judge, project=project, pk=pk)
    try:
        if request.POST.get("seat") == Judge.Seat.ON:
            seats.put_back(judge)
            messages.success(request, f"{judge} is on the panel.")
        else:
            seats.take_off(judge)
            messages.success(request, f"{judge} is off the panel. Its scores are kept.")
    except Conflict as error:
        messages.error(request, str(error))
    counts.expire(project)
    return redirect("judges", project.slug)

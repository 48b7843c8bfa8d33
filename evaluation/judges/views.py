"""The lead's pages for the panel of judges."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from counterscope.core.access import Request, project_view
from counterscope.core.forms import errors_on
from counterscope.core.models import ACTIVE, Job, Project, State
from counterscope.errors import Conflict
from evaluation.judges import plans, seats, stored
from evaluation.judges.counts import counts_of
from evaluation.judges.forms import JudgeForm
from evaluation.judges.previews import previews
from evaluation.models import Judge
from generation.outputs import current_outputs


@project_view()
def judges(request: Request, project: Project) -> HttpResponse:
    # As the panel stands, so that running it again fills its gaps and replaces nobody.
    seated = stored.panel(project)
    method = seated[0].method if seated else Judge.Method.PROBABILITIES
    initial = {"method": method, "models": [one.model for one in seated if one.method == method]}
    form = JudgeForm(project, request.POST or None, initial=initial)
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        with errors_on(form):
            plan = plans.make_plan(project, form.order(), request.user)
            # Start carries the digest of the plan that was shown, so nothing unseen is ever started.
            if request.POST.get("start") == plan.digest:
                plans.start(plan, request.user)
                if not any(part.to_ask for part in plan.parts):
                    messages.success(request, "These judges had already rated all of those replies.")
                return redirect("judges", project.slug)
            context |= {"plan": plan, "prompts": plan.first_prompts(), "changed": "start" in request.POST}
    known = (
        Judge.objects.filter(project=project).select_related("schema", "guidelines").order_by("model", "pk")
    )
    keys = stored.keys_of(current_outputs(project)) if known else {}
    rows = [_row(one, keys, form.writers) for one in known if one.judgements.exists()]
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


def _row(judge: Judge, keys: dict[int, str], writers: list[str]) -> dict[str, Any]:
    return {
        "judge": judge,
        "served": stored.served_model(judge),
        "counts": counts_of(judge, keys),
        "own": [model for model in writers if stored.rates_own(judge, model)],
        "warnings": stored.warnings(judge),
    }


@project_view()
def judge(request: Request, project: Project, pk: int) -> HttpResponse:
    judge = get_object_or_404(Judge, project=project, pk=pk)
    outputs = current_outputs(project)
    writers = sorted(outputs.values_list("model", flat=True).distinct())
    failed = judge.judgements.filter(failed=True).select_related("output__item").order_by("pk")
    first = judge.judgements.order_by("pk").first()
    context = {
        "row": _row(judge, stored.keys_of(outputs), writers),
        "description": stored.describe(judge),
        "page": Paginator(failed, 20).get_page(request.GET.get("page")),
        "prompts": previews([judge], first.output) if first else [],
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
    return redirect("judges", project.slug)

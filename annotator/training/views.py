"""The pages of training rounds, and of a round's checks."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotator import rounds
from annotator.models import Round
from annotator.training import check_results, checks, courses, forms, known, tries
from counterscope.core import paging
from counterscope.core.access import Request, project_view
from counterscope.core.forms import errors_on
from counterscope.core.models import Project

PEOPLE_ON_A_PAGE = 50


@require_POST
def try_again(request: Request, pk: int) -> HttpResponse:
    tries.try_again(courses.desk_in(request.user, pk))
    return redirect("label", pk)


@project_view()
def new_training(request: Request, project: Project) -> HttpResponse:
    schema = known.schema_named(project, request.GET.get("schema"))
    form, items = forms.TrainingForm(schema, request.POST or None), courses.items_for(project, schema)
    ticked = request.POST.getlist("items")
    chosen = [one.pk for one in items if not request.POST or str(one.pk) in ticked]
    if form.is_valid():
        with errors_on(form):
            round = courses.open_training(project, schema=schema, items=chosen, **form.cleaned_data)
            messages.success(request, f"“{round}” is open.")
            return redirect("training_round", project.slug, round.pk)
    context = {
        "form": form,
        "schema": schema,
        "schemas": known.schemas(project),
        "items": items,
        "chosen": chosen,
    }
    return render(request, "training/new_round.html", context)


@project_view()
def training_round(request: Request, project: Project, pk: int) -> HttpResponse:
    round = courses.training_of(project, pk)
    form = forms.RulesForm(request.POST or None, initial=vars(round.training))
    if (status := request.POST.get("status")) in (Round.Status.OPEN, Round.Status.CLOSED):
        courses.change(round, status=status)
        return redirect("training_round", project.slug, pk)
    if form.is_valid():
        courses.change(round, **form.cleaned_data)
        messages.success(request, "Saved.")
        return redirect("training_round", project.slug, pk)
    results, gated = courses.results(round), list(Round.objects.of(project).filter(gate=round))
    context = {
        "round": round,
        "form": form,
        "items": round.tasks.filter(posed__attempt=1).count(),
        "gated": gated,
        "warnings": [warning for one in gated for warning in courses.gate_warnings(one)],
        "summary": courses.summary(results),
        "remarks": check_results.remarks(round.pk),
        "page": Paginator(results, PEOPLE_ON_A_PAGE).get_page(paging.page_number(request.GET)),
    }
    return render(request, "training/round.html", context)


@require_POST
@project_view()
def let_in(request: Request, project: Project, pk: int, user: int) -> HttpResponse:
    if (action := request.POST.get("action")) not in ("let_in", "take_back"):
        raise Http404
    courses.let_in(courses.training_of(project, pk), user, action == "let_in")
    return redirect("training_round", project.slug, pk)


@project_view()
def round_checks(request: Request, project: Project, pk: int) -> HttpResponse:
    round = rounds.round_of(project, pk)
    form = forms.SafeguardsForm(round, request.POST or None)
    if form.is_valid():
        with errors_on(form), transaction.atomic():
            checks.set_rate(round, form.cleaned_data["check_every"])
            courses.set_gate(round, form.cleaned_data["gate"])
            messages.success(request, "Saved.")
            return redirect("round_checks", project.slug, pk)
        round.refresh_from_db()
    results = check_results.worst_first(round)
    context = {
        "round": round,
        "form": form,
        "notes": checks.notes(round),
        "warnings": courses.gate_warnings(round),
        "summary": check_results.summary(results),
        "remarks": check_results.remarks(round.companion_id),
        "flagged": any(one.concern for one in results),
        "page": Paginator(results, PEOPLE_ON_A_PAGE).get_page(paging.page_number(request.GET)),
    }
    return render(request, "training/checks.html", context)

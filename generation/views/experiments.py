"""Listing experiments, previewing and starting one, and watching it."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotator.models import Item
from counterscope.core.access import Request, project_view
from counterscope.core.forms import errors_on
from counterscope.core.models import Project
from generation.engines import choice_named
from generation.experiments import start_experiment
from generation.flags import FLAG_NAMES
from generation.models import Experiment
from generation.outputs import stale_ids
from generation.plans import Plan, make_plan
from generation.summaries import mixtures_after, summarise
from generation.views.forms import ExperimentForm

ITEMS_TO_PICK_FROM = 2000


@project_view()
def experiments(request: Request, project: Project) -> HttpResponse:
    newest_first = Experiment.objects.of(project).select_related("job").order_by("-pk")
    page = Paginator(newest_first, 20).get_page(request.GET.get("page"))
    return render(request, "generation/experiments.html", {"page": page})


@project_view()
def new_experiment(request: Request, project: Project) -> HttpResponse:
    form = ExperimentForm(project, request.user, request.POST or None, initial=_like(request, project))
    context: dict[str, Any] = {"form": form, "has_items": Item.objects.of(project).exists()}
    if form.is_valid():
        with errors_on(form):
            plan = make_plan(project, form.design(), request.user)
            # Start carries the digest of the plan that was shown, so nothing unseen is ever started.
            if request.POST.get("start") == plan.digest:
                return redirect(start_experiment(plan, request.user))
            context |= _preview(plan, request.POST.get("shown", "")) | {"changed": "start" in request.POST}
    return render(request, "generation/new_experiment.html", context)


def _like(request: Request, project: Project) -> dict[str, Any]:
    """The form's values for running an earlier experiment again."""
    pk = request.GET.get("like", "")
    earlier = (
        Experiment.objects.of(project).filter(pk=pk).first() if pk.isdecimal() and len(pk) < 19 else None
    )
    if earlier is None:
        return {}
    selection, by_model = earlier.selection, earlier.languages_by_model
    return earlier.sampling | {
        "models": list(by_model),
        "conditions": list(earlier.templates),
        "languages": selection["languages"] or project.languages,
        "how_many": next((name for name in ("limit", "sample") if selection[name]), "all"),
        "size": selection["limit"] or selection["sample"],
        "sample_seed": selection["sample_seed"],
        "ids": "\n".join(selection["ids"]),
        "without": "\n".join(selection["without"]),
        "seed": earlier.seed,
        "any_language": any(
            set(languages) - set(choice_named(model).languages or languages)
            for model, languages in by_model.items()
        ),
    }


def _preview(plan: Plan, shown_pk: str) -> dict[str, Any]:
    shown = next((one for one in plan.subjects if str(one.item.pk) == shown_pk), plan.subjects[0])
    cells = [cell for cell in plan.cells if cell.language == shown.item.language][: len(plan.templates)]
    models = [
        {
            "choice": choice_named(model),
            "languages": languages,
            "replies": sum(len(cell.orders) for cell in plan.cells if cell.model == model),
            "reused": sum(len(cell.made) for cell in plan.cells if cell.model == model),
        }
        for model, languages in plan.languages_by_model.items()
    ]
    return {
        "plan": plan,
        "models": models,
        "shown": shown,
        "to_pick_from": plan.subjects[:ITEMS_TO_PICK_FROM],
        "orders": [order for cell in cells for order in cell.orders if order.subject is shown],
        "orders_model": choice_named(cells[0].model),
    }


@project_view()
def experiment(request: Request, project: Project, pk: int) -> HttpResponse:
    experiment = get_object_or_404(Experiment.objects.of(project), pk=pk)
    outputs = experiment.outputs.all()
    stale = stale_ids(project, outputs)
    summaries = summarise(outputs, stale, list(experiment.templates))
    context = {
        "experiment": experiment,
        "models": [(choice_named(name), codes) for name, codes in experiment.languages_by_model.items()],
        "items": experiment.subjects.count(),
        "summaries": summaries,
        "stale": len(stale),
        "mixtures": [] if experiment.job and experiment.job.active else mixtures_after(experiment),
        "flag_names": FLAG_NAMES,
        "notes": sorted(
            {note for notes in outputs.values_list("details__notes", flat=True) for note in notes}
        ),
    }
    return render(request, "generation/experiment.html", context)

"""Browsing outputs side by side, and one output's record."""

import json
from contextlib import suppress
from dataclasses import asdict

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from annotator import counts
from counterscope.core.access import Request, project_view
from counterscope.core.models import Project
from counterscope.inference.checks import FLAGS
from generation import browsing, figures
from generation.conditions import conditions_of
from generation.engines import choice_named
from generation.exchanges import exchanges_of
from generation.flags import FLAG_NAMES
from generation.models import Experiment
from generation.outputs import all_outputs, conditions_by_model, current_outputs, stale_ids
from generation.prompts import as_text
from generation.summaries import Summary, place_of


@project_view()
def outputs(request: Request, project: Project) -> HttpResponse:
    asked = {
        name: request.GET.get(name, "").replace("\0", "")
        for name in ("q", "model", "language", "condition", "show", "experiment")
    }
    experiments = list(Experiment.objects.of(project).only("name").order_by("-pk"))
    experiment = next((one for one in experiments if str(one.pk) == asked["experiment"]), None)
    scope = browsing.Scope(
        asked["model"], asked["language"], asked["condition"], experiment.pk if experiment else None
    )
    stored = counts.of(request)
    if asked["show"] == "stale":
        stale = figures.read(stored, figures.stale, asdict(scope), asked["q"])
        items = stale["items"] if stale else None
    else:
        show = asked["show"] if asked["show"] in browsing.SHOW else ""
        items = browsing.matching_items(project, scope, q=asked["q"], show=show)
    page = Paginator(items or [], 10).get_page(request.GET.get("page"))
    on_page = list(scope.outputs(project).filter(item__in=list(page)).select_related("item").defer("prompt"))
    cells, order = conditions_by_model(project), list(conditions_of(project))
    models = {name: choice_named(name) for name in cells}
    conditions = {name for names in cells.values() for name in names}
    found = figures.read(stored, figures.of_outputs, asdict(scope), True) or {}
    context = {
        "asked": asked,
        "page": page,
        "counting": items is None,
        "spreads": browsing.side_by_side(on_page, order, across_models=bool(asked["condition"])),
        "exchanges": exchanges_of(project, list({output.item for output in on_page})),
        "summaries": [Summary(**one) for one in found.get("summaries", ())],
        "mixtures": found.get("mixtures"),
        "stale_ids": stale_ids(project, on_page),
        "models": models,
        "labels": {name: choice.label for name, choice in models.items()},
        "trial_models": [choice for choice in models.values() if choice.trial],
        "conditions": sorted(conditions, key=lambda name: place_of(name, order)),
        "experiments": experiments,
        "shows": browsing.SHOW,
        "flag_names": FLAG_NAMES,
    }
    return render(request, "generation/outputs.html", context)


@project_view()
def output(request: Request, project: Project, pk: int) -> HttpResponse:
    output = get_object_or_404(all_outputs(project).select_related("item"), pk=pk)
    cell = {"item": output.item, "model": output.model, "condition": output.condition}
    context = {
        "output": output,
        "stale": bool(stale_ids(project, [output])),
        "in_force": current_outputs(project).get(**cell),
        "others": all_outputs(project).filter(**cell).exclude(pk=pk).order_by("-pk"),
        "flags": [FLAGS[flag] for flag in output.flags],
        "given": [(name, as_text(value)) for name, value in output.details.get("given", {}).items()],
        "settings": sorted(output.settings.items()),
        "turns": _turns(output.prompt),
        "other_columns": list(output.details.get("other_columns", {}).items()),
    }
    return render(request, "generation/output.html", context)


def _turns(prompt: str) -> list[tuple[str, str]]:
    """An endpoint's prompt is kept as the JSON that was sent, and a local model's as one text."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return [(turn["role"], turn["content"]) for turn in json.loads(prompt)] or [("", prompt)]
    return [("", prompt)]

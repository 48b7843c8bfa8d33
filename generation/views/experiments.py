"""Listing experiments, previewing and starting one, and watching it."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotator import counts
from annotator.models import Item
from counterscope.core.access import Request, project_view
from counterscope.core.forms import errors_on
from counterscope.core.models import Project, State
from generation import experiments as starting
from generation import figures, previews
from generation.engines import choice_named
from generation.flags import FLAG_NAMES
from generation.models import Experiment
from generation.plans import make_plan
from generation.summaries import Summary
from generation.views.forms import ExperimentForm
from generation.views.previews import number_in, typed, unchanged, watch, watched


@project_view()
def experiments(request: Request, project: Project) -> HttpResponse:
    newest_first = Experiment.objects.of(project).select_related("job").order_by("-pk")
    page = Paginator(newest_first, 20).get_page(request.GET.get("page"))
    jobs = project.jobs.filter(kind=starting.KIND).order_by("-pk")[:5]
    # Those that have no experiment yet: under way, or the latest if it came to nothing.
    preparing = [
        job for place, job in enumerate(jobs) if "experiment" not in job.params and (job.active or not place)
    ]
    return render(request, "generation/experiments.html", {"page": page, "jobs": preparing})


@project_view()
def new_experiment(request: Request, project: Project) -> HttpResponse:
    job, data = watched(request, previews.KIND)
    form = ExperimentForm(project, request.user, data or None, initial=_like(request, project))
    context: dict[str, Any] = {"form": form, "has_items": Item.objects.of(project).exists()}
    if job:
        context |= _shown(job.result) if job.state == State.DONE else {"job": job}
    elif form.is_valid():
        with errors_on(form):
            # Start carries the digest of the plan that was shown, so nothing unseen is ever started.
            design, previewed = form.design(), request.POST.get("start")
            shown = number_in(request.POST.get("shown", ""))
            if previews.takes_long(project, design):
                kept = typed(request, list(form.fields))
                if previewed and unchanged(request, previews.KIND, previewed, kept):
                    return redirect(starting.start_later(project, design, request.user, previewed).url)
                return watch(request, previews.preview_later(project, design, request.user, shown, kept))
            plan = make_plan(project, design, request.user)
            if previewed == plan.digest:
                return redirect(starting.start_experiment(plan, request.user))
            context |= _shown(previews.for_page(plan, shown)) | {"changed": previewed is not None}
    return render(request, "generation/new_experiment.html", context)


def _like(request: Request, project: Project) -> dict[str, Any]:
    """The form's values for running an earlier experiment again."""
    earlier = Experiment.objects.of(project).filter(pk=number_in(request.GET.get("like", "")) or 0).first()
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
        "examples": selection.get("examples"),
        "any_language": any(
            set(languages) - set(choice_named(model).languages or languages)
            for model, languages in by_model.items()
        ),
    }


def _shown(preview: dict[str, Any]) -> dict[str, Any]:
    return {
        "preview": preview,
        "models": [one | {"choice": choice_named(one["model"])} for one in preview["models"]],
        "examples": max(len(one.get("examples", ())) for one in preview["prompts"]),
        "prompts_model": choice_named(preview["prompts"][0]["model"]),
    }


@project_view()
def experiment(request: Request, project: Project, pk: int) -> HttpResponse:
    experiment = get_object_or_404(Experiment.objects.of(project), pk=pk)
    found = figures.read(counts.of(request), figures.of_experiment, pk) or {}
    context = found | {
        "experiment": experiment,
        "models": [(choice_named(name), codes) for name, codes in experiment.languages_by_model.items()],
        "items": experiment.subjects.count(),
        "summaries": [Summary(**one) for one in found.get("summaries", ())],
        "flag_names": FLAG_NAMES,
    }
    return render(request, "generation/experiment.html", context)

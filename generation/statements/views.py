"""The lead's pages: statements and their validation."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotator import gold, progress
from annotator.diffs import word_diff
from annotator.models import Task
from counterscope.core.access import Request, project_view
from counterscope.core.formats import counted
from counterscope.core.forms import errors_on
from counterscope.core.models import Project, State
from generation.models import Extractor
from generation.statements import coverage, extraction, validation
from generation.statements.forms import ExtractForm, ValidateForm

PAGE_SIZE = 30
CHANGES = {
    "changed": "Every change",
    "corrected": "Statement corrected",
    "rewritten": "Message rewritten",
    "cleared": "No statement",
    "adjudicated": "Adjudicated",
}


@project_view()
def overview(request: Request, project: Project) -> HttpResponse:
    action = request.POST.get("action")
    extract = ExtractForm(
        project, request.POST if action == "extract" else None, initial={"listed": request.GET.get("model")}
    )
    validate = ValidateForm(project, request.POST if action == "validate" else None)
    if extract.is_valid():
        with errors_on(extract):
            if job := extract.start(request.user):
                for warning in extraction.warnings_for(job):
                    messages.warning(request, warning)
            else:
                messages.info(request, "None of those items needs a statement.")
            return redirect("statements", project.slug)
    if validate.is_valid():
        with errors_on(validate):
            round = validate.open()
            messages.success(
                request, f"“{round.name}” is open, with {counted(round.tasks.count(), 'statement')}."
            )
            return redirect("statements", project.slug)

    languages = coverage.by_language(project)
    jobs = project.jobs.filter(kind=extraction.EXTRACT).order_by("-pk")[:5]
    has_main_round = gold.main_rounds(project).exists()
    context = {
        "languages": languages,
        "missing": sum(language.missing for language in languages),
        "extract": extract,
        "jobs": [
            job for place, job in enumerate(jobs) if job.active or (not place and job.state != State.DONE)
        ],
        "yields": coverage.by_model(coverage.extractions(project)),
        "extractors": Extractor.objects.of(project).defer("losses", "held_out_losses", "scores"),
        "validate": validate,
        "waiting": validation.waiting_items(project).count(),
        "rounds": [progress.of_round(round) for round in validation.rounds_of(project)],
        "tallies": validation.report(project),
        "has_main_round": has_main_round,
        "at_risk": validation.labelled_and_open_to_rewrite(project) if has_main_round else 0,
        "made_stale": validation.made_stale(project),
    }
    return render(request, "statements/overview.html", context)


def _filters(request: Request) -> dict[str, str]:
    # No stored value has a NUL, and PostgreSQL refuses even to look for one.
    return {name: request.GET.get(name, "").replace("\0", " ") for name in ("model", "language", "flag")}


@project_view()
def extracted(request: Request, project: Project) -> HttpResponse:
    filters = _filters(request)
    found = coverage.extractions(project, **filters)
    listed = found.select_related("item__project").defer("prompt").order_by("item")
    context = {
        "page": Paginator(listed, PAGE_SIZE).get_page(request.GET.get("page")),
        "filters": filters,
        "models": coverage.extractions(project).order_by("model").values_list("model", flat=True).distinct(),
        "flags": coverage.FLAGS,
        "discardable": (found & extraction.discardable(project)).count(),
    }
    return render(request, "statements/extracted.html", context)


@require_POST
@project_view()
def discard(request: Request, project: Project) -> HttpResponse:
    discarded = extraction.discard(project, coverage.extractions(project, **_filters(request)))
    messages.success(request, f"Discarded {counted(discarded, 'statement')}. Another model can now try.")
    return redirect("statements", project.slug)


@project_view()
def changes(request: Request, project: Project) -> HttpResponse:
    outcome, language = request.GET.get("outcome", ""), _filters(request)["language"]
    tasks = validation.changes(project, outcome if outcome in CHANGES else "changed")
    tasks = tasks.filter(language=language) if language else tasks
    page = Paginator(tasks.order_by("item"), PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "page": page,
        "changes": [(task, _diff(task, "text"), _diff(task, "implied_statement")) for task in page],
        "outcomes": CHANGES,
        "outcome": outcome,
        "language": language,
    }
    return render(request, "statements/changes.html", context)


def _diff(task: Task, field: str) -> str:
    return word_diff(task.shown(field), getattr(task.item, field))

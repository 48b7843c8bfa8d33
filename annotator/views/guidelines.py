"""Reading, comparing and revising guidelines."""

from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from annotator import guidelines, projects
from annotator.diffs import changed_passages
from annotator.forms import GuidelinesForm
from annotator.models import Guidelines
from counterscope.core.access import Request, project_view
from counterscope.core.forms import errors_on
from counterscope.core.models import Project
from counterscope.errors import Conflict


def _chosen(request: Request, project: Project) -> dict[str, Any]:
    """The schema and language that the address names, and those that it could."""
    schemas = {version.name: version.parsed.title for version in project.schemas.order_by("pk")}
    name = request.GET.get("schema") or projects.labelling_schema(project).name
    if name not in schemas:
        raise Http404
    latest = guidelines.latest(project, name)
    languages = sorted({*project.languages, *latest.texts}) or ["en"]
    language = request.GET.get("language") or ("en" if "en" in languages else languages[0])
    if language not in languages:
        raise Http404
    query = urlencode({"schema": name, "language": language})
    return {
        "schemas": schemas,
        "latest": latest,
        "languages": languages,
        "language": language,
        "query": query,
    }


@project_view()
def read(request: Request, project: Project) -> HttpResponse:
    context = _chosen(request, project)
    versions: list[Guidelines] = list(
        guidelines.versions(project, context["latest"].schema_name).select_related("author")
    )
    by_number = {str(version.version): version for version in versions}
    shown = by_number.get(request.GET.get("version", ""), versions[0])
    context |= {"versions": versions, "shown": shown}
    if against := by_number.get(request.GET.get("against", "")):
        changes = {
            code: changed_passages(against.texts.get(code, ""), shown.texts.get(code, ""))
            for code in context["languages"]
        }
        context |= {"against": against, "changes": {code: found for code, found in changes.items() if found}}
    else:
        context["html"] = guidelines.to_html(shown.texts.get(context["language"], ""))
    return render(request, "annotator/guidelines.html", context)


@project_view()
def edit(request: Request, project: Project) -> HttpResponse:
    context = _chosen(request, project)
    latest, language = context["latest"], context["language"]
    form = GuidelinesForm(
        request.POST or None, initial={"text": latest.texts.get(language), "base": latest.version}
    )
    if not guidelines.running_rounds(project, latest.schema_name).exists():
        del form.fields["in_open_rounds"]
    if request.POST.get("action") == "preview":
        context["html"] = guidelines.to_html(request.POST.get("text", ""))
    elif form.is_valid():
        given = form.cleaned_data
        base = get_object_or_404(guidelines.versions(project, latest.schema_name), version=given["base"])
        with errors_on(form):
            try:
                saved = guidelines.revise(
                    base,
                    language,
                    given["text"],
                    note=given["note"],
                    author=request.user,
                    in_open_rounds=given.get("in_open_rounds", False),
                )
            except Conflict:
                form.data = {**request.POST.dict(), "base": latest.version}  # saving again is then deliberate
                raise
            messages.success(request, f"Saved as version {saved.version}.")
            diff = f"{context['query']}&version={saved.version}&against={saved.version - 1}"
            return redirect(f"{reverse('guidelines', args=[project.slug])}?{diff}")
    return render(request, "annotator/guidelines_edit.html", context | {"form": form})

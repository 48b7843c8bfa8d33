"""Uploading items, with a preview, and answers."""

from itertools import islice

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotator import counts, uploads
from annotator.answer_import import import_answers
from annotator.forms import AnswersUploadForm, MappingForm, UploadForm
from annotator.item_import import import_items
from annotator.item_rows import ALIASES
from annotator.projects import labelling_schema
from counterscope.core.access import Request, project_view
from counterscope.core.forms import errors_on
from counterscope.core.models import Project
from counterscope.tables.columns import match_columns
from counterscope.tables.reading import read_table

PREVIEW_ROWS = 5


@project_view()
def upload_items(request: Request, project: Project) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        with errors_on(form):
            return redirect("preview_items", project.slug, uploads.keep(project, form.cleaned_data["file"]))
    return render(request, "annotator/upload.html", {"form": form})


@project_view()
def preview_items(request: Request, project: Project, key: str) -> HttpResponse:
    small, importing = uploads.is_small(project, key), request.POST.get("action") == "import"
    with uploads.opened(project, key) as table:
        form = MappingForm(table.columns, request.POST or match_columns(table, ALIASES))
        context = {"form": form, "name": table.name, "small": small}
        if form.is_valid():
            options = form.options()
            with errors_on(form):
                shown = {field: column for field, column in options["mapping"].items() if column}
                context["columns"] = shown
                context["others"] = [column for column in table.columns if column not in shown.values()]
                first = islice(table.rows(), PREVIEW_ROWS)
                context["rows"] = [[row.cells[column] for column in shown.values()] for row in first]
                if importing and (not small or counts.project_is_large(project)):
                    uploads.start_import(project, key, options, request.user)
                    return redirect("items", project.slug)
                if small:
                    summary = import_items(
                        project, [table], **options, dry_run=not importing, author=request.user
                    )
                    if importing:
                        messages.success(request, summary.sentence())
                        return redirect("items", project.slug)
                    context |= {
                        "summary": summary.sentence(dry_run=True),
                        "languages": dict(summary.languages),
                    }
    return render(request, "annotator/preview.html", context)


@project_view()
def upload_answers(request: Request, project: Project) -> HttpResponse:
    form = AnswersUploadForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        file, given = form.cleaned_data["file"], form.cleaned_data
        with errors_on(form):
            options = {"round_name": given["round_name"], "kind": given["kind"]}
            if file.size > uploads.SMALL_ANSWERS_BYTES or counts.project_is_large(project):
                key = uploads.keep(project, file)
                return redirect(uploads.start_answers_import(project, key, options, request.user).url)
            summary = import_answers(project, read_table(file, file.name), **options)
            messages.success(request, summary.sentence())
            return redirect(summary.round or project)
    return render(
        request, "annotator/upload_answers.html", {"form": form, "schema": labelling_schema(project)}
    )

"""Uploading items and answers, each with a check that changes nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from django.contrib import messages
from django.http import FileResponse, HttpResponse
from django.shortcuts import redirect, render
from django_htmx.http import HttpResponseClientRefresh

from annotator.imports import fault_files, uploads
from annotator.imports.import_forms import AnswersForm, MappingForm, UploadForm
from annotator.imports.item_import import import_items
from annotator.imports.item_rows import guess_columns, items_in, plain_rows
from annotator.projects import labelling_schema
from counterscope.core.access import Request, project_view
from counterscope.core.forms import errors_on
from counterscope.core.models import Job, Project
from counterscope.errors import FileFaults, InputError
from counterscope.tables.campaigns.campaign import Campaign
from counterscope.tables.masking import masked
from counterscope.tables.reading import read_table

PREVIEW_ROWS = 5


@project_view()
def upload_items(request: Request, project: Project) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        file = form.cleaned_data["file"]
        with errors_on(form), fault_files.offered(project, [], context):
            guess_columns(items_in(read_table(file, file.name)))  # the preview starts from this
            return redirect("preview_items", project.slug, uploads.keep(project, file))
    return render(request, "annotator/upload.html", context)


def way_back(request: Request, key: str) -> str:
    """A check comes back to this page, with its form as it was."""
    asked = request.POST.copy()
    for name in ("csrfmiddlewaretoken", "action", "file"):
        asked.pop(name, None)
    asked["key"] = key
    return f"{request.path}?{asked.urlencode()}"


def _start(request: Request, project: Project, key: str, kind: str, options: dict[str, Any]) -> HttpResponse:
    job = uploads.start_import(project, key, options, request.user, kind)
    return redirect(way_back(request, key) if options["dry_run"] else job.url)


def _check_of(request: Request, project: Project) -> Job | None:
    """The job that `_start` began, on the page that it came back to."""
    key = request.GET.get("key", "")
    if request.method == "POST" or not uploads.is_kept(project, key):
        return None
    return project.jobs.filter(params__key=key, params__options__dry_run=True).order_by("pk").last()


@contextmanager
def _asking(context: dict[str, Any]) -> Iterator[None]:
    """A sound file that needs one more field filled in is not shown as a faulty one."""
    try:
        yield
    except InputError as error:
        if error.code == "no_language":
            context["question"] = "Which language are the messages in? Name it above, as no column does."
        elif (error.code, error.field) == ("missing_column", "text"):
            context["question"] = "Which column holds the messages? Choose it above, under Text."
        else:
            raise


@project_view()
def preview_items(request: Request, project: Project, key: str) -> HttpResponse:
    if not uploads.is_kept(project, key):
        if request.htmx:
            return HttpResponseClientRefresh()
        return render(
            request, "annotator/upload.html", {"form": UploadForm(), "gone": uploads.GONE}, status=404
        )
    small, action = uploads.is_small(project, key), request.POST.get("action")
    with uploads.opened(project, key) as whole:
        table = items_in(whole)
        form = MappingForm(table.columns, request.POST or request.GET or guess_columns(table))
        context: dict[str, Any] = {"form": form, "name": table.name, "small": small}
        context |= {"job": _check_of(request, project), "has_answers": isinstance(whole, Campaign)}
        if form.is_valid():
            options: dict[str, Any] = {**form.options(), "dry_run": action != "import"}
            with errors_on(form), _asking(context), fault_files.offered(project, [table], context):
                shown = {field: column for field, column in options["mapping"].items() if column}
                context["columns"] = shown
                context["others"] = [column for column in table.columns if column not in shown.values()]
                plain = plain_rows(table, shown, [])
                first = (dict(zip(table.columns, row, strict=True)) for _, row in plain)
                context["rows"] = [
                    [masked(row[column]) if options["mask"] else row[column] for column in shown.values()]
                    for row in islice(first, PREVIEW_ROWS)
                ]
                if action and uploads.needs_job(project, key, uploads.ITEMS, options["dry_run"]):
                    return _start(request, project, key, uploads.ITEMS, options)
                if small:
                    summary = import_items(project, [table], **options, author=request.user)
                    if not summary.dry_run:
                        messages.success(request, summary.sentence())
                        return redirect("items", project.slug)
                    context |= {"summary": summary, "languages": dict(summary.languages)}
    return render(request, "annotator/preview.html", context)


@project_view()
def upload_answers(request: Request, project: Project) -> HttpResponse:
    posted = request.method == "POST"
    form = AnswersForm(request.POST, request.FILES) if posted else AnswersForm(initial=request.GET.dict())
    context: dict[str, Any] = {"form": form, "schema": labelling_schema(project)}
    if form.is_valid():
        options = form.options() | {"dry_run": request.POST.get("action") == "check"}
        with errors_on(form):
            try:
                file = form.cleaned_data["file"]
                with fault_files.kept(project, []):
                    form.remember(key := uploads.keep(project, file) if file else form.cleaned_data["key"])
                if uploads.is_kept(project, key) and uploads.needs_job(
                    project, key, uploads.ANSWERS, options["dry_run"]
                ):
                    return _start(request, project, key, uploads.ANSWERS, options)
                result = uploads.run(project, key, uploads.ANSWERS, options, request.user)
            except FileFaults as error:
                context["faults_page"] = fault_files.page_of(project, error)
                raise
            if not options["dry_run"]:
                messages.success(request, result["summary"])
                return redirect("round", project.slug, result["id"]) if result["id"] else redirect(project)
            context["summary"] = result["summary"]
    if uploads.is_kept(project, key := form["key"].value() or ""):
        context |= {"name": uploads.name_of(key), "job": _check_of(request, project)}
    return render(request, "annotator/upload_answers.html", context)


@project_view()
def faults(request: Request, project: Project, key: str) -> FileResponse:
    return fault_files.download(project, key)

"""The stored report as one file, for the page and the API."""

from django.http import Http404, HttpResponse

from counterscope.core import audit
from counterscope.core.downloads import attachment
from counterscope.core.models import Project
from evaluation.report import files, stored

FORMATS = {"html": (files.as_html, "text/html; charset=utf-8"), "zip": (files.as_zip, "application/zip")}


def download(project: Project, format: str) -> HttpResponse:
    if format not in FORMATS:
        raise Http404
    found = stored.computed(project)
    content = dict(found.content)
    if found.inputs != stored.inputs(project):
        content["warnings"] = [
            "The project has changed since this report was computed.",
            *content["warnings"],
        ]
    write, content_type = FORMATS[format]
    audit.record(project.pk, audit.Topic.EXPORTS, f"Exported the report as {format}.")
    return attachment(f"{project.slug}-report.{format}", write(content), content_type)

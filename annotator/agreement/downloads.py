"""A round's stored report as a file, for the page and the API."""

from django.http import HttpResponse

from annotator.agreement import formats, stored
from annotator.models import Round
from counterscope.core import audit
from counterscope.core.downloads import attachment


def download(round: Round, format: str) -> HttpResponse:
    """It says so if it is out of date, and is recorded in the audit log."""
    report = stored.report_of(round)
    content = dict(report.content)
    if report.inputs != stored.inputs(round):
        outdated = f"Computed on {report.created_at:%Y-%m-%d at %H:%M} UTC; the round has changed since."
        content["notes"] = [outdated, *content["notes"]]
    write, content_type = formats.DOWNLOADS[format]
    audit.record(round.project_id, audit.Topic.EXPORTS, f"Exported the agreement in “{round}” as {format}.")
    return attachment(f"{round.project.slug}-{round.name}-agreement.{format}", write(content), content_type)

"""A table about people as a file, for pages and the API. Each download is in the audit log."""

from django.http import HttpResponse

from annotator.exports import Export
from counterscope.core import audit
from counterscope.core.downloads import attachment
from counterscope.core.models import Project
from counterscope.tables.writing import CONTENT_TYPES, write_table


def download(
    project: Project, table: Export, name: str, about: str, format: str = "csv", for_spreadsheet: bool = True
) -> HttpResponse:
    """It has a row or a few for each person, so it need not stream."""
    content = b"".join(write_table(*table, format, for_spreadsheet=for_spreadsheet))
    audit.record(project.pk, audit.Topic.EXPORTS, f"Exported {about} as {format}.")
    return attachment(f"{project.slug}-{name}.{format}", content, CONTENT_TYPES[format])

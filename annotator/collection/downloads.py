"""The yield of each batch as a file, for the page, the API and the command."""

from django.http import HttpResponse

from annotator.collection import yields
from counterscope.core import audit
from counterscope.core.downloads import attachment
from counterscope.core.models import Project
from counterscope.tables.writing import CONTENT_TYPES, write_table


def as_csv(project: Project, *, for_spreadsheet: bool = False) -> bytes:
    """It is always counted afresh, and is recorded in the audit log."""
    rows = [list(row.values()) for row in yields.table(yields.of_project(project))]
    audit.record(project.pk, audit.Topic.EXPORTS, "Exported the yield of the batches as csv.")
    return b"".join(write_table(yields.COLUMNS, rows, for_spreadsheet=for_spreadsheet))


def download(project: Project, *, for_spreadsheet: bool = False) -> HttpResponse:
    content = as_csv(project, for_spreadsheet=for_spreadsheet)
    return attachment(f"{project.slug}-yield.csv", content, CONTENT_TYPES["csv"])

"""A breakdown as files: its tables as CSV, and its charts as SVG."""

from collections.abc import Sequence

from django.http import HttpResponse

from annotator.grouping import Row
from counterscope.core import audit
from counterscope.core.downloads import attachment
from counterscope.core.svg import Drawing
from counterscope.errors import InputError
from counterscope.tables.table import listed, quoted
from counterscope.tables.writing import write_table
from evaluation.breakdowns import kinds, stored
from evaluation.models.breakdowns import Breakdown

# What the ids of its blocks, and the names of its charts, begin with.
KEY = "breakdown"
TYPES = {"csv": "text/csv; charset=utf-8", "svg": "image/svg+xml"}


def _as_csv(rows: Sequence[Row]) -> bytes:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    cells = ([row.get(name) for name in columns] for row in rows)
    return b"".join(write_table(columns, cells, "csv", for_spreadsheet=True))


def _parts(kind: str, result: Row) -> dict[str, Sequence[Row] | Drawing]:
    drawings = (block for block in kinds.blocks(kind, KEY, result) if isinstance(block, Drawing))
    tables = {f"{name}.csv": rows for name, rows in result["tables"].items() if rows}
    return {**tables, **{f"{drawing.key}.svg": drawing for drawing in drawings}}


def _content(part: Sequence[Row] | Drawing) -> bytes:
    return part.svg.encode() if isinstance(part, Drawing) else _as_csv(part)


def names(kind: str, result: Row) -> list[str]:
    return list(_parts(kind, result))


def files_of(kind: str, result: Row) -> dict[str, bytes]:
    return {name: _content(part) for name, part in _parts(kind, result).items()}


def download(breakdown: Breakdown, name: str) -> HttpResponse:
    """It is recorded in the audit log."""
    parts = _parts(breakdown.kind, stored.computed(breakdown))
    if name not in parts:
        raise InputError(f"It has no file {quoted(name)}. It has {listed(parts)}.", field="file")
    audit.record(breakdown.project_id, audit.Topic.EXPORTS, f"Exported {name} of “{breakdown}”.")
    return attachment(
        f"{breakdown.project.slug}-{breakdown.pk}-{name}", _content(parts[name]), TYPES[name[-3:]]
    )

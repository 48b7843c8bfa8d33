"""Files to download."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any

from django.http import HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header

from counterscope.tables.writing import CONTENT_TYPES, write_table


def _headers(name: str) -> dict[str, str | None]:
    name = "".join(char if char.isprintable() else " " for char in name)  # a header holds no line break
    return {"Content-Disposition": content_disposition_header(True, name)}


def attachment(name: str, content: bytes, content_type: str) -> HttpResponse:
    return HttpResponse(content, content_type, headers=_headers(name))


def streamed(
    name: str,
    table: tuple[Sequence[str], Iterable[Sequence[Any]]],
    format: str,
    for_spreadsheet: bool,
    record: Callable[[], object],
) -> StreamingHttpResponse:
    """`record` notes the export, once it is sure to begin."""
    chunks = write_table(*table, format, for_spreadsheet=for_spreadsheet)
    first = next(chunks, b"")  # a table too large for its format is refused here, while we can still say so
    record()
    headers = _headers(f"{name}.{format}")
    return StreamingHttpResponse(chain([first], chunks), content_type=CONTENT_TYPES[format], headers=headers)

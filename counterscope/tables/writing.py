"""The one writer for every table that goes out."""

import csv
import io
import json
import math
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO

from counterscope.errors import InputError
from counterscope.tables.guard import guard, header_line
from counterscope.tables.parquet import write_parquet
from counterscope.tables.workbooks import write_workbook

Cell = str | int | float | bool | None | list[str]
_Plain = str | int | float | None
_Rows = Iterable[Sequence[_Plain]]

FORMATS = ("csv", "jsonl", "xlsx", "parquet")
CONTENT_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "jsonl": "application/x-ndjson",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
}
_CHUNK = 1 << 16


def write_table(
    columns: Sequence[str],
    rows: Iterable[Sequence[Cell]],
    format: str = "csv",
    *,
    for_spreadsheet: bool = False,
) -> Iterator[bytes]:
    """The file, in chunks. `for_spreadsheet` changes CSV only.

    XLSX and Parquet are complete before their first chunk, so that is when a table too large is refused.
    """
    if format not in FORMATS:
        raise InputError(f"“{format}” is not a format. Choose from {', '.join(FORMATS)}.", field="format")
    if not columns or len(set(columns)) < len(columns):
        raise ValueError(f"a table needs columns with different names, not {columns!r}")
    plain = _plain_rows(rows, len(columns))
    if format == "csv":
        return _csv(columns, plain, for_spreadsheet)
    if format == "jsonl":
        return _json_lines(columns, plain)
    return _through_file(write_workbook if format == "xlsx" else write_parquet, columns, plain)


def _plain(cell: Cell) -> _Plain:
    if cell is None or isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        if math.isfinite(cell):
            return float(cell)
        return None if math.isnan(cell) else str(cell)
    if isinstance(cell, int):
        return int(cell)
    if isinstance(cell, list):
        return "|".join(cell)
    raise TypeError(f"a cell cannot hold a {type(cell).__name__}")


def _plain_rows(rows: Iterable[Sequence[Cell]], width: int) -> _Rows:
    for row in rows:
        if len(row) != width:
            raise ValueError(f"a row has {len(row)} cells for {width} columns")
        yield list(map(_plain, row))


def _drain(buffer: io.StringIO) -> bytes:
    chunk = buffer.getvalue().encode()
    buffer.seek(0)
    buffer.truncate()
    return chunk


def _csv(columns: Sequence[str], rows: _Rows, guarded: bool) -> Iterator[bytes]:
    buffer = io.StringIO(newline="")
    if guarded:
        buffer.write("\ufeff")
    buffer.write(header_line(list(map(guard, columns)) if guarded else columns, marked=guarded))
    # With one column there is no comma to show that a semicolon or tab in a text is no separator.
    writer = csv.writer(buffer, quoting=csv.QUOTE_ALL if len(columns) == 1 else csv.QUOTE_MINIMAL)
    for row in rows:
        writer.writerow([guard(cell) if isinstance(cell, str) else cell for cell in row] if guarded else row)
        if buffer.tell() >= _CHUNK:
            yield _drain(buffer)
    yield _drain(buffer)


def _json_lines(columns: Sequence[str], rows: _Rows) -> Iterator[bytes]:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    buffer = io.StringIO(newline="")
    for row in rows:
        line = encode(dict(zip(columns, row, strict=True)))
        # Some readers, Python's splitlines among them, end a line at these.
        for mark in "\x85\u2028\u2029":
            line = line.replace(mark, f"\\u{ord(mark):04x}")
        buffer.write(line + "\n")
        if buffer.tell() >= _CHUNK:
            yield _drain(buffer)
    yield _drain(buffer)


def _through_file(
    write: Callable[[IO[bytes], Sequence[str], _Rows], None], columns: Sequence[str], rows: _Rows
) -> Iterator[bytes]:
    with tempfile.TemporaryFile() as file:
        write(file, columns, rows)
        file.seek(0)
        while chunk := file.read(_CHUNK):
            yield chunk

"""The one reader for every file that comes in."""

import re
from pathlib import Path
from typing import BinaryIO

from counterscope.tables.campaigns import doccano, label_studio, potato
from counterscope.tables.decoding import detect_encoding
from counterscope.tables.delimited import read_delimited
from counterscope.tables.json_records import Objects, json_document, json_lines, object_table
from counterscope.tables.parquet import read_parquet
from counterscope.tables.sources import Source
from counterscope.tables.table import Row, Table, refuse
from counterscope.tables.workbooks import is_workbook, read_workbook

__all__ = ["SUFFIXES", "Row", "Table", "read_table"]

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".json", ".jsonl", ".ndjson", ".parquet", ".zip")

_OTHER_FILES = {
    b"\xd0\xcf\x11\xe0": "an old Excel file (.xls), or one with a password. Save it as XLSX without one",
    b"\x1f\x8b": "a gzip archive. Unpack it first",
    b"%PDF-": "a PDF document. Export the table as CSV or XLSX",
    b"{\\rtf": "a rich-text document. Save it as plain text",
    b"version https://git-lfs": "a Git LFS pointer. Fetch the file itself with `git lfs pull`",
}
_MARKUP = re.compile(r"<(!doctype|html|\?xml|table)\b", re.IGNORECASE)
_JSON = re.compile(r'\{\s*"|\[\s*\{')


def read_table(source: str | Path | BinaryIO, name: str | None = None) -> Table:
    """Opens a path or a seekable stream, which must stay open while the table is in use.

    The content decides the format; `name` appears in messages. Faults in rows are raised by `Table.rows`.
    An export of another labelling tool gives a `Campaign`.
    """
    file = Source(source, name)
    start = file.start(4096)
    if start.startswith(b"PK\x03\x04"):
        return read_workbook(file) if is_workbook(file) else doccano.read_archive(file)
    if start.startswith(b"PAR1\x15") or (start.startswith(b"PAR1") and file.suffix == ".parquet"):
        return read_parquet(file)
    for signature, what in _OTHER_FILES.items():
        if start.startswith(signature):
            raise refuse(file.name, f"this is {what}.")

    encoding = detect_encoding(file)
    text = start.decode(encoding, errors="ignore").lstrip()
    if not text and file.size == len(start):
        raise refuse(file.name, "the file is empty.")
    if file.suffix in (".xlsx", ".parquet"):
        raise refuse(file.name, f"the content is not that of a {file.suffix} file. Check the file's name.")
    if _MARKUP.match(text):
        raise refuse(file.name, "this is a web page or XML, not a table. Download the file itself.")
    if text.startswith("```"):
        raise refuse(file.name, "the file begins with a Markdown code fence (```). Remove the fence lines.")
    if file.suffix in (".jsonl", ".ndjson") and not text.startswith("["):
        return _of_objects(json_lines(file, encoding))
    if file.suffix in (".json", ".jsonl", ".ndjson") or _JSON.match(text):
        return _of_objects(json_document(file, encoding))
    table = read_delimited(file, encoding)
    return potato.read_flat(table) if potato.is_flat(table) else _or_label_studio(table)


def _of_objects(objects: Objects) -> Table:
    _, first = next(iter(objects.each()), (0, ""))
    if isinstance(first, dict) and label_studio.is_full(first):
        return label_studio.read_full(objects)
    if isinstance(first, dict) and potato.is_record(first):
        return potato.read_records(objects)
    return _or_label_studio(object_table(objects))


def _or_label_studio(table: Table) -> Table:
    return label_studio.read_flat(table) if label_studio.is_flat(table) else table

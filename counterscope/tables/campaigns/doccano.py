"""doccano: a ZIP archive with a file for each member, in JSON Lines, JSON or CSV."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from counterscope.errors import FileFaults
from counterscope.tables import limits
from counterscope.tables.campaigns.campaign import Campaign, Collector
from counterscope.tables.decoding import detect_encoding
from counterscope.tables.delimited import read_delimited
from counterscope.tables.json_records import json_document, json_lines
from counterscope.tables.sources import Source
from counterscope.tables.table import refuse
from counterscope.tables.workbooks import DAMAGE

TOOL = "doccano"
_LABELS = ("label", "labels", "cats")
_OWN = {*_LABELS, "id", "Comments", "entities", "relations"}
_SUFFIXES = (".jsonl", ".json", ".csv")
# The one file of a project whose members share their labels.
_SHARED = "all"
_OTHER = "this is a ZIP archive, but not an XLSX workbook or an export of doccano. Unpack it or save as XLSX."


def _members(source: Source) -> Iterator[Source]:
    try:
        with source.open() as stream, zipfile.ZipFile(stream) as archive:
            parts = [part for part in archive.infolist() if not part.is_dir()]
            # macOS adds hidden files to what it packs.
            parts = [part for part in parts if not PurePosixPath(part.filename).name.startswith(".")]
            if sum(part.file_size for part in parts) > limits.ZIP_UNPACKED_BYTES:
                most = limits.ZIP_UNPACKED_BYTES // limits.MB
                raise refuse(source.name, f"the archive unpacks to over {most} MB. Export it in parts.")
            if not parts or not all(part.filename.lower().endswith(_SUFFIXES) for part in parts):
                raise refuse(source.name, _OTHER)
            for part in sorted(parts, key=lambda part: part.filename):
                with archive.open(part) as member:
                    # Given a size, it unpacks no more than that, whatever the part really holds.
                    content = member.read(part.file_size)
                if content.strip() not in (b"", b"[]"):
                    yield Source(io.BytesIO(content), f"{source.name}/{part.filename}")
    except FileFaults:
        raise
    except DAMAGE as error:
        raise refuse(source.name, "the archive is damaged, cut off or has a password.") from error


def _examples(member: Source) -> Iterator[dict[str, Any] | str]:
    encoding = detect_encoding(member)
    if member.suffix == ".csv":
        for _, cells in read_delimited(member, encoding).rows():
            joined = [name for name in (*_LABELS, "Comments") if name in cells]
            yield cells | {name: cells[name].split("#") if cells[name] else [] for name in joined}
    else:
        read = json_lines if member.suffix == ".jsonl" else json_document
        yield from (example for _, example in read(member, encoding).each())


def read_archive(source: Source) -> Campaign:
    """Its records are numbered through, in the order of the files' names."""
    found = Collector(source.name, TOOL, "record")
    given: list[tuple[int, dict[str, str], str, list[str], str]] = []

    def add(rater: str, number: int, example: dict[str, Any]) -> None:
        if not ({"text", "data"} & set(example) and {*_LABELS, "entities"} & set(example)):
            raise refuse(source.name, _OTHER)
        data = {"text" if name == "data" else name: example[name] for name in example if name not in _OWN}
        which = found.item(number, data, example["id"])
        marks = [mark for name in (*_LABELS, "entities") for mark in _as_list(example.get(name))]
        labels = [mark for mark in marks if isinstance(mark, str)]
        found.left_out["marked spans"] += len(marks) - len(labels)
        comments = (one["comment"] if isinstance(one, dict) else one for one in example.get("Comments") or ())
        given.append((number, which, rater, labels, "\n".join(comments)))

    number = 0
    for member in _members(source):
        for example in _examples(member):
            number += 1
            found.read(number, example, partial(add, PurePosixPath(member.name).stem))

    # doccano has one set of labels, so a project with several questions names them "question:value".
    prefixed = all(all(label.partition(":")) for *_, labels, _ in given for label in labels)

    def answer(number: int, one: tuple[dict[str, str], str, list[str], str]) -> None:
        which, rater, labels, comment = one
        values = defaultdict(list)
        for label in labels:
            question, _, value = label.partition(":") if prefixed else ("label", "", label)
            values[question.strip()].append(value.strip())
        found.answer(number, which, rater, values, comment)

    for number, *one in given:
        found.read(number, one, answer)
    campaign = found.campaign()
    if {rater for _, _, rater, _, _ in given} == {_SHARED}:
        campaign.notes.append(f"Its members shared their labels, so there is one rater, “{_SHARED}”.")
    return campaign


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []

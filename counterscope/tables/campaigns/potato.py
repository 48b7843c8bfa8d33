"""Potato: its JSON Lines, CSV and TSV exports, and the `annotated_instances.jsonl` of version 1."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from counterscope.tables.campaigns.campaign import Campaign, Collector
from counterscope.tables.json_records import Objects, cell_text
from counterscope.tables.table import Table

TOOL = "Potato"
_TICKED, _UNTICKED = {"true", "on"}, {"", "false"}
# Inputs that hold a typed value. Any other is named after the choice that it stands for.
_TYPED = {"text_box": "text", "free_response": "text", "slider": "scale", "number": "scale", "": ""}
_POINT = re.compile(r"scale_([0-9]+)")
# What one person gave on one item: for each scheme, its inputs' values.
_Inputs = dict[str, dict[str, str]]


def is_record(record: dict[str, Any]) -> bool:
    labels = record.get("labels" if "instance_id" in record else "label_annotations")
    return "user_id" in record and isinstance(labels, dict)


def is_flat(table: Table) -> bool:
    return {"instance_id", "user_id"} <= set(table.columns) and any("." in name for name in table.columns)


def read_records(objects: Objects) -> Campaign:
    return _read(Collector(objects.name, TOOL, objects.unit), objects.each())


def read_flat(table: Table) -> Campaign:
    """A column for each input, named "scheme.input"."""

    def record(cells: dict[str, str]) -> dict[str, Any]:
        labels: _Inputs = defaultdict(dict)
        for column, cell in cells.items():
            scheme, _, name = column.partition(".")
            if column not in ("instance_id", "user_id", "text") and name != "_spans":
                labels[scheme][name] = cell
        spans = {column: cell for column, cell in cells.items() if column.endswith("._spans")}
        return cells | {"labels": labels, "spans": {k: v for k, v in spans.items() if v not in ("", "[]")}}

    rows = ((number, record(cells)) for number, cells in table.rows())
    return _read(Collector(table.name, TOOL, table.unit), rows)


def _read(found: Collector, records: Iterable[tuple[int, dict[str, Any] | str]]) -> Campaign:
    given: list[tuple[int, dict[str, str], str, _Inputs]] = []

    def add(number: int, record: dict[str, Any]) -> None:
        text = record.get("text") or record.get("displayed_text")
        which = found.item(
            number, {"text": text} if text else {}, record.get("instance_id", record.get("id"))
        )
        spans = record.get("spans", record.get("span_annotations"))
        found.left_out["answers' marked spans"] += any(
            spans.values() if isinstance(spans, dict) else spans or ()
        )
        inputs = {}
        for scheme, values in record["labels" if "labels" in record else "label_annotations"].items():
            cells = {
                k: cell_text(v) for k, v in (values if isinstance(values, dict) else {"": values}).items()
            }
            inputs[scheme] = {name: cell for name, cell in cells.items() if not _is_blank(name, cell)}
        given.append((number, which, cell_text(record["user_id"]), inputs))

    for number, record in records:
        found.read(number, record, add)
    grids = _grids(inputs for *_, inputs in given)

    def answer(number: int, one: tuple[dict[str, str], str, _Inputs]) -> None:
        which, rater, inputs = one
        values: dict[str, Any] = {}
        for scheme, cells in inputs.items():
            values |= _values(found, scheme, cells, scheme in grids)
        found.answer(number, which, rater, values)

    for number, *one in given:
        found.read(number, one, answer)
    return found.campaign()


def _is_blank(name: str, cell: str) -> bool:
    return not cell if name in _TYPED or cell == name else cell.lower() in _UNTICKED


def _grids(answers: Iterable[_Inputs]) -> set[str]:
    """The schemes with a value for each of several rows. A choice always holds the same, such as its key."""
    held: dict[tuple[str, str], set[str]] = defaultdict(set)
    for inputs in answers:
        for scheme, cells in inputs.items():
            for name, cell in cells.items():
                if name not in _TYPED and cell != name and cell.lower() not in _TICKED:
                    held[scheme, name].add(cell)
    return {scheme for (scheme, _), cells in held.items() if len(cells) > 1}


def _values(found: Collector, scheme: str, cells: dict[str, str], is_grid: bool) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, cell in cells.items():
        if is_grid or name in _TYPED:
            question = f"{scheme}_{name}" if name and (is_grid or name == "free_response") else scheme
            values[question] = cell
            found.questions[question] = found.questions.get(question) or _TYPED.get(name, "")
    chosen = [] if is_grid else [name for name in cells if name not in _TYPED]
    if len(chosen) == 1 and (point := _POINT.fullmatch(chosen[0])):
        found.questions[scheme], chosen = "scale", [point[1]]
    # Beside its choices, the flat export may give the one that was chosen last.
    return {scheme: chosen} | values if chosen else values

"""Label Studio: its full JSON export, and the flat ones (JSON-MIN, CSV and TSV)."""

import json
from collections import defaultdict
from contextlib import suppress
from typing import Any

from counterscope.tables.campaigns.campaign import ID_NAMES, LANGUAGE_NAMES, Campaign, Collector
from counterscope.tables.columns import squashed
from counterscope.tables.json_records import Objects, Unreadable, cell_text, decode
from counterscope.tables.table import Table, listed

TOOL = "Label Studio"
_FLAT_MARKS = {"id", "annotation_id", "annotator", "lead_time"}
_FLAT_BOOKKEEPING = {*_FLAT_MARKS, "created_at", "updated_at", "agreement"}
_TYPES = {"rating": "scale", "number": "scale", "text": "text"}
_REGIONS = "marked spans and regions"


def is_full(record: dict[str, Any]) -> bool:
    return isinstance(record.get("data"), dict) and isinstance(_annotations(record), list)


def is_flat(table: Table) -> bool:
    return set(table.columns) >= _FLAT_MARKS


def _annotations(task: dict[str, Any]) -> Any:
    """Before version 1.0 they were called completions."""
    return task.get("annotations", task.get("completions"))


def _person(user: Any) -> str:
    if isinstance(user, dict):
        user = user.get("email") or user.get("username") or user.get("id")
    if not (name := cell_text(user).strip()):
        raise Unreadable("an annotation does not say who made it.")
    return name


def _value(found: Collector, question: str, value: dict[str, Any]) -> Any:
    """What one control holds. None for what is about a part of the message, or has no place in a table."""
    kind = next((k for k in ("choices", "taxonomy", "selected", "datetime", *_TYPES) if k in value), None)
    if kind is None or {"start", "x", "points"} & set(value):
        found.left_out[_REGIONS] += 1
        return None
    found.questions[question] = found.questions.get(question) or _TYPES.get(kind, "")
    if kind == "taxonomy":
        return [" > ".join(path) for path in value[kind]]
    return "\n".join(value[kind]) if kind == "text" and isinstance(value[kind], list) else value[kind]


def read_full(objects: Objects) -> Campaign:
    found = Collector(objects.name, TOOL, objects.unit)

    def add(number: int, task: dict[str, Any]) -> None:
        which = found.item(number, _with_text(task), task.get("id", str(number)))
        found.left_out["drafts"] += len(task.get("drafts") or ())
        found.left_out["models' predictions"] += len(task.get("predictions") or ())
        latest: dict[str, dict[str, Any]] = {}
        for one in sorted(_annotations(task), key=lambda one: one.get("updated_at") or ""):
            if one.get("was_cancelled") or one.get("skipped"):
                found.left_out["skipped or cancelled annotations"] += 1
                continue
            rater = _person(one.get("completed_by"))
            found.left_out["annotations that the same person made again later"] += rater in latest
            latest[rater] = one
        for rater, one in latest.items():
            values = {}
            for result in one["result"]:
                question = result.get("from_name", "")
                if (value := _value(found, question, result.get("value", {}))) is not None:
                    values[question] = value
            found.left_out["annotations with no answer"] += not values
            found.answer(number, which, rater, values)

    for number, task in objects.each():
        found.read(number, task, add)
    return found.campaign()


def _with_text(task: dict[str, Any]) -> dict[str, Any]:
    """A task's only field, beside its id and language, is its text, whatever it is called."""
    data = task["data"]
    rest = [key for key in data if squashed(key) not in map(squashed, (*ID_NAMES, *LANGUAGE_NAMES))]
    return {"text" if [key] == rest else key: data[key] for key in data}


def _unwrapped(found: Collector, question: str, cell: str) -> Any:
    """A flat export gives one choice as it is, and anything else as JSON."""
    value: Any = None
    if cell.startswith(('{"', '[{"')):
        with suppress(json.JSONDecodeError, RecursionError):
            value = decode(cell)
    if value is None:
        return cell
    parts = [_value(found, question, part) for part in (value if isinstance(value, list) else [value])]
    return next((part for part in parts if part is not None), "")


def read_flat(table: Table) -> Campaign:
    """Nothing marks the questions there, so a note names the columns that were taken for them.

    They are those that differ between a task's annotations, and in JSON-MIN those from `id` to `annotator`.
    """
    found = Collector(table.name, TOOL, table.unit)
    rows = list(table.rows())
    free = [column for column in table.columns if column not in _FLAT_BOOKKEEPING]
    seen: dict[tuple[str, str], set[str]] = defaultdict(set)
    for _, cells in rows:
        for column in free if cells["annotation_id"] else ():
            seen[column, cells["id"]].add(cells[column])
    varying = {column for (column, _), values in seen.items() if len(values) > 1}
    between = table.columns[table.columns.index("id") : table.columns.index("annotator")]
    questions = [column for column in free if column in varying or column in between]

    def add(number: int, cells: dict[str, str]) -> None:
        data = {column: cells[column] for column in free if column not in questions}
        which = found.item(number, data, cells["id"])
        if cells["annotation_id"]:
            values = {name: _unwrapped(found, name, cells[name]) for name in questions}
            found.answer(number, which, _person(cells["annotator"]), values)

    for number, cells in rows:
        found.read(number, cells, add)
    campaign = found.campaign()
    campaign.notes.append(
        f"Taken for its questions: {listed(questions) or 'no column'}. The full JSON export names them all."
    )
    return campaign

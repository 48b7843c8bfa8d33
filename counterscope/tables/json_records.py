"""JSON and JSON Lines."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from counterscope.errors import FileFaults
from counterscope.tables import limits
from counterscope.tables.decoding import lines
from counterscope.tables.sources import Source
from counterscope.tables.table import Record, Table, quoted, refuse

_TOO_DEEP = f"values are nested more than {limits.NESTING} deep."
_SHAPES = 'Expected a list of objects, such as [{"id": "1", "text": "…"}], or an object of such objects.'


class Objects(NamedTuple):
    """`each` gives a record's number, with its object or with a message on why it cannot be read."""

    name: str
    each: Callable[[], Iterable[tuple[int, dict[str, Any] | str]]]
    unit: str


class _Number(str):
    """A number as the file spells it."""


class _Repeated(dict[str, Any]):
    """An object that has a key twice. It is refused later, when its record is known."""

    key: str

    def fault(self) -> str:
        return f"the key {quoted(self.key)} occurs twice in one object."


class Unreadable(Exception):
    """A value that cannot be made a cell."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) == len(pairs):
        return found
    repeated = _Repeated(found)
    repeated.key = Counter(key for key, _ in pairs).most_common(1)[0][0]
    return repeated


decode = json.JSONDecoder(
    object_pairs_hook=_object,
    parse_int=_Number,
    parse_float=_Number,
    # Python writes a missing number as NaN.
    parse_constant=lambda name: None if name == "NaN" else _Number(name),
).decode


def _json_text(value: Any, depth: int) -> str:
    if isinstance(value, _Repeated):
        raise Unreadable(value.fault())
    if depth > limits.NESTING:
        raise Unreadable(_TOO_DEEP)
    if isinstance(value, dict):
        pairs = (f"{_json_text(key, depth)}: {_json_text(inner, depth + 1)}" for key, inner in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(_json_text(inner, depth + 1) for inner in value) + "]"
    return str(value) if isinstance(value, _Number) else json.dumps(value, ensure_ascii=False, default=str)


def cell_text(value: Any) -> str:
    if isinstance(value, str):
        return str(value)
    if value is None:
        return ""
    if isinstance(value, list) and not any(isinstance(inner, list | tuple | dict) for inner in value):
        return "|".join(map(cell_text, value))
    return _json_text(value, 1)


def _as_record(value: Any) -> dict[str, Any] | str:
    if isinstance(value, _Repeated):
        return value.fault()
    return value if isinstance(value, dict) else 'this is not an object such as {"id": "1", "text": "…"}.'


def object_table(source: Objects) -> Table:
    name, objects, unit = source
    found: dict[str, Any] = {}
    faults = []
    for number, record in objects():
        if isinstance(record, str):
            faults.append(f"{name}, {unit} {number}: {record}")
        else:
            found.update(record)
        if len(faults) >= limits.FAULTS or len(found) > limits.COLUMNS or number > limits.ROWS:
            break
    if faults:
        raise FileFaults(faults)
    if not found:
        raise refuse(name, "the file has no records.")
    keys = list(found)

    def records() -> Iterator[Record]:
        for number, record in objects():
            try:
                yield number, record if isinstance(record, str) else [cell_text(record.get(k)) for k in keys]
            except Unreadable as error:
                yield number, str(error)

    return Table(name, keys, records, unit)


def json_lines(source: Source, encoding: str) -> Objects:
    def objects() -> Iterator[tuple[int, dict[str, Any] | str]]:
        for number, line in enumerate(lines(source, encoding), 1):
            if line.isspace():
                continue
            try:
                yield number, _as_record(decode(line.lstrip("\ufeff")))
            except json.JSONDecodeError as error:
                yield number, f"this is not valid JSON ({error.msg}: character {error.pos + 1})."
            except RecursionError:
                yield number, _TOO_DEEP

    return Objects(source.name, objects, "line")


def _records_in(document: Any, name: str) -> list[Any]:
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        raise refuse(name, f"the file holds a single value. {_SHAPES}")
    if isinstance(document, _Repeated):
        raise refuse(name, document.fault())
    if isinstance(document.get("data"), dict) and "annotations" in document:  # one task of Label Studio
        return [document]
    values = document.values()
    if all(isinstance(value, dict) for value in values):
        column = "key"
        while any(column in value for value in values):
            column = "_" + column
        return [v if isinstance(v, _Repeated) else {column: key, **v} for key, v in document.items()]
    lists = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(lists) == 1:
        return lists[0]
    if lists or not any(isinstance(value, str) for value in values):
        raise refuse(name, f"it is not clear where the records are. {_SHAPES}")
    if sum(isinstance(value, dict) for value in values) >= len(values) / 2:
        raise refuse(name, f"the outer object mixes records and other values. {_SHAPES}")
    return [document]


def json_document(source: Source, encoding: str) -> Objects:
    if source.size > limits.JSON_BYTES:
        raise refuse(
            source.name, f"a JSON file may have {limits.JSON_BYTES // limits.MB} MB. Use JSON Lines (.jsonl)."
        )
    text = "".join(lines(source, encoding))
    try:
        document = decode(text)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" and error.lineno > 1 and "\n" not in text[: error.pos].strip():
            return json_lines(source, encoding)
        place = f"{source.name}, line {error.lineno}, character {error.colno}"
        raise refuse(place, f"this is not valid JSON ({error.msg}).") from None
    except RecursionError:
        raise refuse(source.name, _TOO_DEEP) from None
    records = _records_in(document, source.name)
    return Objects(source.name, lambda: enumerate(map(_as_record, records), 1), "record")

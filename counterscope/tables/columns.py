"""Matches a file's headers to the fields that an import needs."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from counterscope.errors import InputError
from counterscope.tables.table import Table, listed, quoted

# Only gaps between words: "-1" is not "1", and "A-" is not "A".
_GAP = re.compile(r"(?<=[^\s_\-‐–—])[\s_\-‐–—]+(?=[^\s_\-‐–—])")
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")


@lru_cache(maxsize=4096)
def normal(text: str) -> str:
    """A form for comparing names and labels: "Yes explicit" and "YES_EXPLICIT" both give "yes_explicit"."""
    return _GAP.sub("_", _INVISIBLE.sub("", unicodedata.normalize("NFKC", text)).casefold().strip())


def squashed(name: str) -> str:
    """Headers also come as "WorkerId", so their gaps do not count at all."""
    return normal(name).replace("_", "")


def parse_mapping(pairs: Iterable[str]) -> dict[str, str]:
    """From texts of the form FIELD=COLUMN."""
    mapping = {}
    for pair in pairs:
        field, equals, column = pair.partition("=")
        if not equals or not field.strip():
            raise InputError(f"{quoted(pair)} is not of the form FIELD=COLUMN.", field="map")
        mapping[field.strip()] = column
    return mapping


def _lookup(table: Table, columns: Sequence[str], name: str) -> str | None:
    if name in columns:
        return name
    for fold in (normal, squashed):
        found = [column for column in columns if fold(column) == fold(name)]
        if len(found) > 1:
            raise InputError(
                f"{table.name}: {quoted(name)} could be any of the columns {listed(found)}. "
                "Map the one you mean by its exact name.",
                code="ambiguous_column",
            )
        if found:
            return found[0]
    return None


def find_column(table: Table, name: str) -> str:
    """The column that a user named."""
    if (column := _lookup(table, table.columns, name.strip())) is None:
        raise InputError(
            f"{table.name} has no column {quoted(name)}. Its columns are {listed(table.columns)}.",
            code="unknown_column",
        )
    return column


def match_columns(
    table: Table,
    aliases: Mapping[str, Sequence[str]],
    mapping: Mapping[str, str] = {},
    *,
    required: Sequence[str] = (),
) -> dict[str, str]:
    """The column of each field that has one: as mapped, else by the field's name, else by its aliases."""
    fields = {normal(field): field for field in aliases}
    matched: dict[str, str] = {}
    settled = set()
    for name, wanted in mapping.items():
        if (field := fields.get(normal(name))) is None:
            raise InputError(
                f"{quoted(name)} is not a field that can be mapped. The fields are {', '.join(aliases)}.",
                code="unknown_field",
            )
        settled.add(field)
        if wanted.strip():
            matched[field] = find_column(table, wanted)

    # Own names go first, so that one field's alias never takes the column named after another field.
    guesses = [(field, field) for field in aliases]
    guesses += [(field, alias) for field in aliases for alias in aliases[field]]
    for field, name in guesses:
        if field not in settled:
            free = [column for column in table.columns if column not in matched.values()]
            if (column := _lookup(table, free, name)) is not None:
                matched[field] = column
                settled.add(field)

    for field in required:
        if field not in matched:
            raise InputError(
                f"{table.name} has no column for {quoted(field)}. Its columns are {listed(table.columns)}. "
                f"Map one of them, as {field}=COLUMN.",
                code="missing_column",
                field=field,
            )
    return {field: matched[field] for field in aliases if field in matched}

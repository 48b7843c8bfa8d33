"""Reading a file's rows as items."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from counterscope.core.digests import fingerprint
from counterscope.errors import InputError
from counterscope.tables.columns import match_columns
from counterscope.tables.languages import parse_language
from counterscope.tables.table import Table

# Each field, with the headers that this field's data sets use for it.
ALIASES: dict[str, tuple[str, ...]] = {
    "id": ("item", "item_id", "post_id", "cn_id", "index", "key"),
    "text": ("hs", "hate_speech", "message", "post", "tweet"),
    "language": ("lang",),
    "parallel_id": ("pair_id",),
    "reference": ("kn_cn", "counter_narrative", "counterspeech", "cn"),
    "target": ("target_group",),
    "implied_statement": ("implicit_statement",),
    "context": (),
    "split": (),
    "original_text": (),
}
SHORT_FIELDS = ("id", "parallel_id", "target", "split")
LONGEST_SHORT_FIELD = 200


@dataclass(frozen=True, slots=True)
class ItemRow:
    """`fields` holds the cells that are not empty. `language` is "" where nothing names it."""

    table: Table
    columns: Mapping[str, str]
    number: int
    key: str
    language: str
    fields: dict[str, str]
    extra: dict[str, str]

    def place(self, field: str = "") -> str:
        return self.table.place(self.number, self.columns.get(field))


def item_columns(table: Table, mapping: Mapping[str, str]) -> dict[str, str]:
    """A file needs texts, unless it fills in other fields of known items by id."""
    columns = match_columns(table, ALIASES, mapping)
    fills = "id" in columns and set(columns) - {"id", "language"}
    return columns if fills else match_columns(table, ALIASES, mapping, required=["text"])


def item_rows(
    table: Table, mapping: Mapping[str, str], language: str, only: Collection[str], faults: list[str]
) -> Iterator[ItemRow | None]:
    """None stands for a row in a language that is left out. A faulty row adds to `faults` instead."""
    columns = item_columns(table, mapping)
    others = [column for column in table.columns if column not in columns.values()]
    for number, cells in table.rows():
        fields = {field: cells[column] for field, column in columns.items() if cells[column].strip()}
        try:
            code = parse_language(fields.pop("language")) if "language" in fields else language
        except InputError as error:
            faults.append(f"{table.place(number, columns['language'])}: {error}")
            continue
        if only and code and code not in only:
            yield None
            continue
        fields |= {field: fields[field].strip() for field in SHORT_FIELDS if field in fields}
        if long := [field for field in SHORT_FIELDS if len(fields.get(field, "")) > LONGEST_SHORT_FIELD]:
            faults.append(
                f"{table.place(number, columns[long[0]])}: at most {LONGEST_SHORT_FIELD} characters fit."
            )
            continue
        content = (fields.get(field, "").strip() for field in ("text", "context", "reference"))
        key = fields.pop("id", "") or f"m-{fingerprint(code, *content)[:14]}"
        extra = {column: cells[column] for column in others if cells[column].strip()}
        yield ItemRow(table, columns, number, key, code, fields, extra)

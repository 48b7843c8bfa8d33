"""Reads a Scores or Ratings file: a row for each reply, or for each rater and reply."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from counterscope.errors import FileFaults, InputError
from counterscope.tables import answer_layouts, limits
from counterscope.tables.columns import match_columns, normal, squashed
from counterscope.tables.languages import parse_language
from counterscope.tables.numbers import decimal_mark, parse_number
from counterscope.tables.table import Row, Table, listed, quoted, refuse

ALIASES: dict[str, Sequence[str]] = {
    "item": answer_layouts.ALIASES["item"],
    "condition": (),
    "language": answer_layouts.ALIASES["language"],
    "model": (),
    # Not "judge" or "raters", which could as well hold a score or a count.
    "rater": ("rater_id", "annotator", "annotator_id", "worker_id"),
    "message": (),
    "words": (),
    "pair": (),
    "rater_kind": (),
    "round": (),
    "guidelines": (),
    "counted": (),
}
# The metric that gives a reply's length where no `words` column does.
LENGTH = "length"
_NEVER_SCORES = re.compile(
    r"computedby|message|prompt|index|seed|temperature|topp|maxnewtokens|column\d+|unnamed:\d+"
)
_COUNTED = dict.fromkeys(("", "1", "1.0", "true", "yes"), True)
_COUNTED |= dict.fromkeys(("0", "0.0", "false", "no"), False)
_SUMMARIES = {"total", "totals", "grand_total", "sum", "mean", "average"}
# Far above any score, and low enough that sums and squares stay finite.
_LARGEST = 1e100


@dataclass(slots=True)
class ScoreRow:
    language: str | None
    model: str | None
    item: str
    condition: str
    rater: str | None
    # A missing score has no key.
    values: dict[str, float]
    # Where a rater saw the reply several times, the pair that it was shown in.
    pair: str = ""
    words: float | None = None


@dataclass
class Scores:
    metrics: list[str]
    # Columns that were taken neither for a field nor for a metric.
    ignored: list[str]
    rows: list[ScoreRow] = field(default_factory=list)
    # The message's text by language and item, where the file gives it.
    messages: dict[tuple[str | None, str], str] = field(default_factory=dict)
    # Rows marked as not counted.
    left_out: int = 0
    rounds: list[str] = field(default_factory=list)
    guidelines: list[str] = field(default_factory=list)
    rater_kinds: list[str] = field(default_factory=list)


def read_scores(
    table: Table, mapping: Mapping[str, str] = {}, metrics: Sequence[str] | None = None
) -> Scores:
    """Refuses a file that mixes rounds, or people with model raters."""
    fields = match_columns(table, ALIASES, mapping, required=("item", "condition"))
    every = list(table.rows())
    rows = [row for row in every if _is_counted(table, row, fields.get("counted"))]
    if not rows:
        raise InputError(f"{table.name} holds no scores.")
    free = [column for column in table.columns if column not in fields.values()]
    chosen = answer_layouts.pick(metrics, free, table, "metric") if metrics else _metrics(table, rows, free)
    ignored = [] if metrics else [column for column in free if column not in chosen]
    scores = Scores(chosen, ignored, left_out=len(every) - len(rows))

    def distinct(name: str) -> list[str]:
        return sorted({_clean(row.cells[fields[name]]) for row in rows}) if name in fields else []

    # A column with nothing in it says no more than an absent one.
    for name in ("language", "model", "rater", "round", "guidelines", "rater_kind"):
        if distinct(name) == [""]:
            del fields[name]
    scores.rounds, scores.guidelines = distinct("round"), distinct("guidelines")
    scores.rater_kinds = sorted(set(map(normal, distinct("rater_kind"))))
    if len(scores.rounds) > 1:
        raise InputError(
            f"{table.name} holds the rounds {listed(scores.rounds)}, and rounds are never pooled. "
            "Give each a file of its own."
        )
    if set(scores.rater_kinds) > {"model"}:
        raise InputError(
            f"{table.name} mixes raters of the kinds {listed(scores.rater_kinds)}. "
            "Give model raters a file of their own."
        )
    _Reader(table, fields, rows, scores).read()
    return scores


def _clean(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())


def _is_counted(table: Table, row: Row, column: str | None) -> bool:
    text = row.cells[column].strip() if column else ""
    if text.lower() not in _COUNTED:
        raise refuse(table.place(row.number, column), f"expected 1 or 0, not {quoted(text)}.")
    return _COUNTED[text.lower()]


def _is_number(text: str) -> bool:
    try:
        parse_number(text)
    except InputError as error:
        return error.code == "ambiguous_number"
    return True


def _metrics(table: Table, rows: Sequence[Row], columns: Sequence[str]) -> list[str]:
    """One number makes a column a metric, so that a slip in another cell is an error and hides nothing."""
    found = []
    for column in columns:
        if not answer_layouts.is_bookkeeping(column) and not _NEVER_SCORES.fullmatch(squashed(column)):
            cells = {row.cells[column].strip() for row in rows} - {""}
            if not cells or any(map(_is_number, cells)):
                found.append(column)
    if not found:
        raise InputError(
            f"{table.name} has no column of scores. Its columns are {listed(table.columns)}. "
            "Name the ones to compare with --metrics."
        )
    return found


def _length_column(table: Table, rows: Sequence[Row]) -> str | None:
    column = next((name for name in table.columns if normal(name) == LENGTH), None)
    cells = {row.cells[column].strip() for row in rows} - {""} if column else set()
    return column if cells and all(_is_number(cell) and cell[0] not in "-−" for cell in cells) else None


class _Reader:
    def __init__(self, table: Table, fields: dict[str, str], rows: Sequence[Row], scores: Scores) -> None:
        self.table, self.fields, self.rows, self.scores = table, fields, rows, scores
        self.lengths = fields.get("words") or _length_column(table, rows)
        numeric = [*scores.metrics, *([self.lengths] if self.lengths else [])]
        self.marks = {column: decimal_mark(row.cells[column] for row in rows) for column in numeric}
        self.spellings: dict[str, str] = {}
        self.reply_rows: dict[tuple[str | None, ...], int] = {}
        self.message_rows: dict[tuple[str | None, str], int] = {}

    def read(self) -> None:
        faults: list[str] = []
        for row in self.rows:
            try:
                self.add(row)
            except FileFaults as error:
                faults += error.faults
                if len(faults) >= limits.FAULTS:
                    break
        last, column = self.rows[-1], self.fields["item"]
        if normal(last.cells[column]).rstrip(":") in _SUMMARIES:
            faults.append(f"{self.table.place(last.number, column)}: this looks like a summary. Remove it.")
        if faults:
            raise FileFaults(faults)

    def add(self, row: Row) -> None:
        item, condition = self.needed(row, "item"), self.needed(row, "condition")
        condition = self.spellings.setdefault(normal(condition), condition)
        language = self.language(row) if "language" in self.fields else None
        model, rater = (
            self.needed(row, name) if name in self.fields else None for name in ("model", "rater")
        )
        pair = _clean(row.cells[self.fields["pair"]]) if "pair" in self.fields else ""
        first = self.reply_rows.setdefault((language, model, item, condition, rater, pair), row.number)
        if first != row.number:
            raise refuse(
                self.table.place(row.number),
                f"the item {quoted(item)} in condition {quoted(condition)} is also in {self.short(first)}"
                + (f", by the same rater, {quoted(rater)}." if rater else ".")
                + (" Keep one." if rater else " Keep one, or map the raters as rater=COLUMN."),
            )
        if "message" in self.fields:
            self.add_message(row, language, item)
        values = {
            metric: self.number(row, metric) for metric in self.scores.metrics if row.cells[metric].strip()
        }
        self.scores.rows.append(
            ScoreRow(language, model, item, condition, rater, values, pair, self.words(row))
        )

    def words(self, row: Row) -> float | None:
        if not self.lengths or not row.cells[self.lengths].strip():
            return None
        if (words := self.number(row, self.lengths)) < 0:
            raise refuse(self.table.place(row.number, self.lengths), "a length cannot be negative.")
        return words

    def add_message(self, row: Row, language: str | None, item: str) -> None:
        column = self.fields["message"]
        if text := " ".join(_clean(row.cells[column]).split()):
            first = self.message_rows.setdefault((language, item), row.number)
            if self.scores.messages.setdefault((language, item), text) != text:
                raise refuse(
                    self.table.place(row.number, column),
                    f"the item {quoted(item)} has another message in {self.short(first)}.",
                )

    def short(self, number: int) -> str:
        return self.table.place(number).removeprefix(f"{self.table.name}, ")

    def needed(self, row: Row, name: str) -> str:
        if text := _clean(row.cells[self.fields[name]]):
            return text
        raise refuse(self.table.place(row.number, self.fields[name]), f"the {name} is empty.")

    def language(self, row: Row) -> str:
        text = self.needed(row, "language")
        try:
            return parse_language(text)
        except InputError as error:
            raise refuse(self.table.place(row.number, self.fields["language"]), str(error)) from None

    def number(self, row: Row, column: str) -> float:
        text, mark = row.cells[column], self.marks[column]
        # Beside a column with decimal commas, 1.476 may well be a count of over a thousand.
        if mark is None and "." in text and "," in self.marks.values():
            mark = ","
        try:
            number = parse_number(text, mark)
        except InputError as error:
            hint = " Leave a missing score empty; --metrics picks the columns."
            cause = str(error) + (hint if error.code == "not_a_number" else "")
            raise refuse(self.table.place(row.number, column), cause) from None
        if abs(number) > _LARGEST:
            raise refuse(self.table.place(row.number, column), f"{number:g} is too large a score.")
        return number

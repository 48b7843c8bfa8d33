"""Turning a rater's rows, one for each reply, back into the answer that they gave on one screen."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from annotator.models import Item, Rater
from annotator.schemas import Question, Schema, Type
from annotator.values import Values, clean, clean_text, from_cell
from counterscope.errors import InputError
from counterscope.tables.table import Row, quoted
from evaluation.imports.rows import Replies

YES = dict.fromkeys(("1", "1.0", "true", "yes"), True) | dict.fromkeys(("", "0", "0.0", "false", "no"), False)


@dataclass(eq=False)
class Sheet:
    """One rater's rows on one item, or on one pair of its replies. `rows` are by condition, as shown."""

    item: Item
    rater: Rater
    rows: dict[str, Row] = field(default_factory=dict)
    values: Values = field(default_factory=dict)
    comment: str = ""
    flagged: bool = False

    @property
    def first(self) -> Row:
        return next(iter(self.rows.values()))


class Reader:
    """`questions` has the column of each question that the file has."""

    def __init__(self, replies: Replies, schema: Schema, questions: Mapping[str, str]) -> None:
        self.replies, self.questions = replies, questions
        # Any cell may be empty. In an optional list, though, that would count against every label.
        loosened = (q if q.type == Type.MULTI else replace(q, optional=True) for q in schema.questions)
        self.schema = replace(schema, questions=tuple(loosened))

    def fault(self, row: Row, column: str | None, cause: object) -> InputError:
        return InputError(f"{self.replies.table.place(row.number, column)}: {cause}")

    def fill(self, sheet: Sheet, placed: bool) -> None:
        fields = self.replies.columns
        if placed:
            places = self._places(sheet, fields["position"], len(sheet.rows))
            sheet.rows = dict(list(sheet.rows.items())[at - 1] for at in places)
        given = {
            name: self._value(sheet, self.schema[name], column) for name, column in self.questions.items()
        }
        comment = self._shared(sheet, fields["comment"]) if "comment" in fields else ""
        sheet.flagged = "flagged" in fields and bool(self._ticked(sheet, fields["flagged"]))
        try:
            sheet.values = clean(self.schema, given, len(sheet.rows), partial=True)
            sheet.comment = clean_text(comment, "comment")
        except InputError as error:
            raise self.fault(sheet.first, self.questions.get(error.field or ""), error) from None

    def _value(self, sheet: Sheet, question: Question, column: str) -> Any:
        cells = [row.cells[column].strip() for row in sheet.rows.values()]
        if not any(cells):
            return None
        if question.type == Type.RANK:
            return self._places(sheet, column, sum(map(bool, cells)))
        if question.type == Type.PICK:
            if len(picked := self._ticked(sheet, column)) != 1:
                cause = f"the rater picked {len(picked)} of the item's replies. Mark one, or leave all empty."
                raise self.fault(sheet.first, column, cause)
            return picked[0]
        if not question.each_candidate:
            return from_cell(question, self._shared(sheet, column))
        values, alone = {}, Schema.of_one(replace(question, each_candidate=False))
        for at, (row, cell) in enumerate(zip(sheet.rows.values(), cells, strict=True), 1):
            if cell:
                try:
                    values[str(at)] = clean(alone, {question.name: from_cell(question, cell)}).get(
                        question.name
                    )
                except InputError as error:
                    raise self.fault(row, column, str(error).removeprefix(f"{question.name}: ")) from None
        return values

    def _places(self, sheet: Sheet, column: str, count: int) -> list[int]:
        """The replies, by their position, in the order that a column numbers them from 1 to `count`."""
        numbers = [row.cells[column].strip().removesuffix(".0") for row in sheet.rows.values()]
        wanted = [str(number) for number in range(1, count + 1)]
        if not set(wanted) <= set(numbers):
            cause = f"the rater's replies to the item need 1 to {count}, not {quoted(', '.join(numbers))}."
            raise self.fault(sheet.first, column, cause)
        return [numbers.index(number) + 1 for number in wanted]

    def _ticked(self, sheet: Sheet, column: str) -> list[int]:
        cells = [(row, row.cells[column].strip()) for row in sheet.rows.values()]
        for row, cell in cells:
            if cell.lower() not in YES:
                raise self.fault(row, column, f"expected 1 or 0, not {quoted(cell)}.")
        return [at for at, (_, cell) in enumerate(cells, 1) if YES[cell.lower()]]

    def _shared(self, sheet: Sheet, column: str) -> str:
        """What is said of the whole screen, in one of its rows or in each."""
        cells = {text: row for row in sheet.rows.values() if (text := row.cells[column].strip())}
        if len(cells) > 1:
            cause = "this is said once for all of a rater's replies to an item, and another row differs."
            raise self.fault(list(cells.values())[-1], column, cause)
        return "".join(cells)

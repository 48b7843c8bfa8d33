"""A file's rows as text, whatever its format, with the checks that every format shares."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import NamedTuple

from counterscope.errors import FileFaults, InputError
from counterscope.tables import limits

_NOT_TEXT = re.compile("[\x00\ud800-\udfff]")

# A row's number, with a cell for each column or with a message on why the row cannot be read.
Record = tuple[int, list[str] | str]


class Row(NamedTuple):
    number: int
    cells: dict[str, str]


class Misshapen(str):
    """Why a row does not fit the header, with the cells that it has."""

    cells: Sequence[str]

    def __new__(cls, cause: str, cells: Sequence[str]) -> "Misshapen":
        made = super().__new__(cls, cause)
        made.cells = cells
        return made


def printable(text: str) -> str:
    return _NOT_TEXT.sub("\ufffd", text)


def quoted(text: str, most: int = 60) -> str:
    """A user's text, made fit to show in a message."""
    return f"“{printable(text if len(text) <= most else text[: most - 1] + '…')}”"


def contrasted(one: str, other: str, most: int = 300) -> tuple[str, str]:
    """Two texts, quoted so that the first place where they differ shows."""
    differing = (at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    alike = next(differing, min(len(one), len(other)))
    if alike > most * 0.8:
        one, other = ("…" + text[alike - most // 3 :] for text in (one, other))
    return quoted(one, most), quoted(other, most)


def listed(names: Iterable[str], most: int = 30) -> str:
    shown = [quoted(name) for name in names]
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def refuse(place: str, cause: str) -> InputError:
    return FileFaults([f"{place}: {cause}"])


def _cell_fault(text: str) -> str | None:
    if len(text) > limits.CELL_CHARACTERS:
        return f"the cell has {len(text):,} characters, and the limit is {limits.CELL_CHARACTERS:,}."
    if found := _NOT_TEXT.search(text):
        what = "a NUL character" if found[0] == "\x00" else "half of a character (a lone surrogate)"
        return f"there is {what} at position {found.start() + 1:,}. Remove it."
    return None


def _is_sound(text: str) -> bool:
    # On a whole row, this is several times quicker than the pattern.
    if "\x00" in text or len(text) > limits.CELL_CHARACTERS:
        return False
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


class Table:
    """Named columns, and rows that can be read any number of times."""

    def __init__(
        self, name: str, columns: Sequence[str], records: Callable[[], Iterable[Record]], unit: str = "row"
    ) -> None:
        self.name = name
        self.columns = [column.strip() or f"column {index}" for index, column in enumerate(columns, 1)]
        self._records = records
        self.unit = unit
        self._check_columns()

    def _check_columns(self) -> None:
        if len(self.columns) > limits.COLUMNS:
            raise refuse(self.name, f"there are more than {limits.COLUMNS:,} columns.")
        seen: dict[str, int] = {}
        for index, column in enumerate(self.columns, 1):
            if fault := _cell_fault(column):
                raise refuse(f"{self.name}, header of column {index}", fault)
            if seen.setdefault(column, index) != index:
                raise refuse(
                    self.name,
                    f"columns {seen[column]} and {index} are both named {quoted(column)}. "
                    "The table needs one header row, with a different name for each column.",
                )

    def place(self, row_number: int, column: str | None = None) -> str:
        row = f"{self.name}, {self.unit} {row_number}"
        return row if column is None else f"{row}, column {quoted(column)}"

    def rows(self) -> Iterator[Row]:
        """The rows that are not empty. None is given after a faulty one: `FileFaults` lists all faults."""
        faults: list[str] = []
        for number, cells in self.sound_rows(faults):
            if not faults:
                yield Row(number, dict(zip(self.columns, cells, strict=True)))
        if faults:
            raise FileFaults(faults)

    def sound_rows(self, faults: list[str]) -> Iterator[tuple[int, list[str]]]:
        """Each sound row's number and cells. The others add to `faults`, and reading ends when it is full."""
        for count, (number, cells) in enumerate(self._records(), 1):
            if count > limits.ROWS:
                raise refuse(self.name, f"there are more than {limits.ROWS:,} rows. Split the file.")
            if isinstance(cells, str):
                faults.append(f"{self.place(number)}: {cells}")
            else:
                text = "".join(cells)
                if not _is_sound(text) and (found := self._cell_faults(number, cells)):
                    faults += found
                elif text and not text.isspace():
                    yield number, cells
            if len(faults) >= limits.FAULTS:
                break

    def _cell_faults(self, number: int, cells: list[str]) -> list[str]:
        faults = zip(self.columns, map(_cell_fault, cells), strict=True)
        return [f"{self.place(number, column)}: {fault}" for column, fault in faults if fault]

    def rows_numbered(self, numbers: Collection[int]) -> Iterator[Row]:
        """These rows, sound or not, as far as they can be read and shown."""
        last = max(numbers, default=0)
        with suppress(InputError):
            for number, record in self._records() if last else ():
                if number > last:
                    break
                if number in numbers:
                    cells = getattr(record, "cells", ()) if isinstance(record, str) else record
                    shown = [printable(cell[: limits.CELL_CHARACTERS]) for cell in cells[: limits.COLUMNS]]
                    spare = [f"column {n}" for n in range(len(self.columns) + 1, len(shown) + 1)]
                    yield Row(number, dict(zip_longest([*self.columns, *spare], shown, fillvalue="")))

    def with_columns(self, values: Mapping[str, str]) -> "Table":
        """The same rows, with further columns that hold one value throughout."""

        def records() -> Iterator[Record]:
            for number, cells in self._records():
                if isinstance(cells, str):
                    yield number, cells
                elif "".join(cells).strip():
                    yield number, [*cells, *values.values()]

        return Table(self.name, [*self.columns, *values], records, self.unit)

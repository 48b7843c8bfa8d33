"""A file's rows as text, whatever its format, with the checks that every format shares."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from counterscope.errors import FileFaults, InputError
from counterscope.tables import limits

_NOT_TEXT = re.compile("[\x00\ud800-\udfff]")

# A row's number, with a cell for each column or with a message on why the row cannot be read.
Record = tuple[int, list[str] | str]


class Row(NamedTuple):
    number: int
    cells: dict[str, str]


def quoted(text: str) -> str:
    """A user's text, made fit to show in a message."""
    text = _NOT_TEXT.sub("\ufffd", text if len(text) <= 60 else text[:59] + "…")
    return f"“{text}”"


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
        self._unit = unit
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
        row = f"{self.name}, {self._unit} {row_number}"
        return row if column is None else f"{row}, column {quoted(column)}"

    def rows(self) -> Iterator[Row]:
        """The rows that are not empty. None is given after a faulty one: `FileFaults` lists all faults."""
        columns = self.columns
        faults: list[str] = []
        for count, (number, cells) in enumerate(self._records(), 1):
            if count > limits.ROWS:
                raise refuse(self.name, f"there are more than {limits.ROWS:,} rows. Split the file.")
            if isinstance(cells, str):
                faults.append(f"{self.place(number)}: {cells}")
            else:
                text = "".join(cells)
                if not _is_sound(text):
                    for column, cell in zip(columns, cells, strict=True):
                        if fault := _cell_fault(cell):
                            faults.append(f"{self.place(number, column)}: {fault}")
                if not faults and text and not text.isspace():
                    yield Row(number, dict(zip(columns, cells, strict=True)))
            if len(faults) >= limits.FAULTS:
                break
        if faults:
            raise FileFaults(faults)

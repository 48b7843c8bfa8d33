"""A file's faults as data, each with the row that it is about, for programs and for a download."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from counterscope.errors import FileFaults
from counterscope.tables.table import Table, printable
from counterscope.tables.writing import write_table

# What `Table.place` and the readers write before a cause.
_PLACED = re.compile(
    r"(?P<file>.*?), (?:row|line|record) (?P<row>[0-9]+)"
    r"(?:, column “(?P<column>.*?)”|, cell [^:]+|, character [0-9]+)?: (?P<cause>.*)",
    re.DOTALL,
)
OWN_COLUMNS = ("fault_file", "fault_row", "fault_column", "fault")


@dataclass
class Fault:
    """One that concerns a whole file has only a cause."""

    cause: str
    file: str | None = None
    row: int | None = None
    column: str | None = None
    cells: dict[str, str] = field(default_factory=dict)


def faults_of(error: FileFaults, tables: Sequence[Table] = ()) -> list[Fault]:
    """With their rows' cells, where `tables` holds the file."""
    faults = []
    for text in map(printable, error.faults):
        found = _PLACED.fullmatch(text)
        faults.append(
            Fault(found["cause"], found["file"], int(found["row"]), found["column"]) if found else Fault(text)
        )
    for table in tables:
        by_row = defaultdict(list)
        for fault in faults:
            if fault.file == table.name and fault.row:
                by_row[fault.row].append(fault)
        for number, cells in table.rows_numbered(by_row):
            for fault in by_row[number]:
                fault.cells = fault.cells or cells
    return faults


def faults_csv(error: FileFaults, tables: Sequence[Table]) -> Iterator[bytes]:
    """The rows at fault in the order of their files, each after its cause, as a CSV for spreadsheets."""
    faults = sorted(faults_of(error, tables), key=lambda fault: (fault.file or "", fault.row or 0))
    theirs = list(dict.fromkeys(column for fault in faults for column in fault.cells))
    ours = list(OWN_COLUMNS)
    while set(ours) & set(theirs):
        ours = [f"_{name}" for name in ours]
    rows = (
        [fault.file, fault.row, fault.column, fault.cause, *(fault.cells.get(name) for name in theirs)]
        for fault in faults
    )
    return iter(write_table([*ours, *theirs], rows, "csv", for_spreadsheet=True))

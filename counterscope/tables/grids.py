"""Finds the table in a grid of cells, as a CSV file or a worksheet gives it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from counterscope.tables.table import Misshapen, Record, Table, quoted, refuse

SAMPLE_ROWS = 100
_MOST_TITLE_ROWS = 20
_NUMBER = re.compile(r"[-+]?[\d.,]+")

Grid = Sequence[list[str]]


def _filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]


def _extent(cells: list[str]) -> int:
    return max((index for index, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _is_comment(cells: list[str]) -> bool:
    """A line of prose after "#", split only at its own commas. "# id,text" is a header."""
    return cells[0].startswith("# ") and all(cell.startswith(" ") for cell in _filled(cells[1:]))


def _has_title_above(sample: Grid, index: int) -> bool:
    """Whether the row at `index` is a header, and all rows above it are a title or notes.

    The danger is to take a real header for a title because the next row has a separator too many.
    """
    names = _filled(sample[index])
    above = [cells for cells in sample[:index] if _filled(cells)]
    below = [cells for cells in sample[index + 1 :] if _filled(cells)]
    width = max(1 if _is_comment(cells) else len(_filled(cells)) for cells in above)
    if len(names) <= width or _NUMBER.fullmatch(names[0].strip()):
        return False
    if sum(len(_filled(cells)) > width for cells in below) < len(below) / 2:
        return False
    if not _filled(sample[index - 1]):
        return width == 1 or (bool(below) and not any(_NUMBER.fullmatch(name.strip()) for name in names))
    if width > 1 or not below or any(name.startswith(" ") for name in names):
        return False
    last = above[-1]
    if _is_comment(last):
        return True
    if len(last) == 1:
        return len(above) > 1 or " " in last[0].strip()
    # In ",label" the empty name is that of an index column.
    return _extent(last) < len(last)


def find_header(sample: Grid) -> int | None:
    filled = [index for index, cells in enumerate(sample) if _filled(cells)]
    if not filled:
        return None
    header = filled[0]
    for index in filled[1:_MOST_TITLE_ROWS]:
        if _has_title_above(sample, index):
            header = index
    return header


def _count_fault(found: int, expected: int) -> str:
    cause = f"the row has {found} cell{'s' * (found != 1)}, but the header has {expected}."
    if found > expected:
        return f"{cause} Put double quotes around text that holds the separator."
    return f"{cause} Add separators for empty cells, and put double quotes around text that spans lines."


def grid_table(name: str, grid: Callable[[], Iterable[Record]]) -> Table:
    """The table in a grid whose rows are numbered from 1, empty rows included."""
    sample: list[list[str]] = []
    for number, cells in islice(grid(), SAMPLE_ROWS):
        if isinstance(cells, str):
            if not any(map(_filled, sample)):
                raise refuse(f"{name}, row {number}", cells)
            break
        sample.append(cells)
    at = find_header(sample)
    if at is None:
        raise refuse(name, f"the file is empty, or has no header in its first {SAMPLE_ROWS} rows.")
    header = sample[at]
    body = [cells for cells in sample[at + 1 :] if _filled(cells)]

    kept = [index for index, cell in enumerate(header) if cell.strip()]
    # pandas and R leave the first column, their index, unnamed.
    if kept[0] > 0 and any(cells[0].strip() for cells in body):
        kept.insert(0, 0)
    least, most = kept[-1] + 1, len(header)
    # One row with a spare empty cell may have been shifted by a stray separator. If all have it, none was.
    if len(body) > 1 and len({len(cells) for cells in body}) == 1 and not _filled(body[0][most:]):
        most = max(most, len(body[0]))
    unnamed = sorted(set(range(most)) - set(kept))
    names = [header[index] for index in kept]

    def records() -> Iterator[Record]:
        for number, cells in islice(grid(), at + 1, None):
            if isinstance(cells, str):
                yield number, cells
            elif not least <= len(cells) <= most:
                if _filled(cells):
                    yield number, Misshapen(_count_fault(len(cells), len(header)), cells)
            elif cells[-1] == header[-1] and cells[1:] == header[1:] and _repeats(cells, header):
                yield number, "the header is repeated here, as when files are joined. Remove this row."
            elif not unnamed:
                yield number, cells
            elif stray := [index for index in unnamed if index < len(cells) and cells[index].strip()]:
                cause = (
                    f"column {stray[0] + 1} holds {quoted(cells[stray[0]])}, but has no name in the "
                    f"header (row {at + 1}). The table needs one header row that names every column."
                )
                yield number, Misshapen(cause, [*(cells[index] for index in kept), cells[stray[0]]])
            else:
                yield number, [cells[index] for index in kept]

    return Table(name, names, records)


def _repeats(cells: list[str], header: list[str]) -> bool:
    return len(header) > 1 and cells[0].lstrip("\ufeff") == header[0]

"""XLSX, read and written."""

import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import IO
from xml.parsers.expat import ExpatError

from counterscope.errors import FileFaults, InputError
from counterscope.tables.grids import grid_table
from counterscope.tables.numbers import value_text
from counterscope.tables.sources import Source
from counterscope.tables.table import Record, Table, listed, quoted, refuse
from counterscope.tables.workbook_survey import Sheet, survey

EXCEL_ROWS = 1_048_576
EXCEL_COLUMNS = 16_384
EXCEL_CELL_CHARACTERS = 32_767
_NEEDS_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4})|[\x00-\x08\x0b-\x1f\ufffe\uffff]")
DAMAGE = (zipfile.BadZipFile, zlib.error, ExpatError, EOFError, OSError, KeyError, ValueError, RuntimeError)


def _choose(sheets: list[Sheet], name: str) -> Sheet:
    if not sheets:
        raise refuse(name, "the workbook is empty.")
    # A sheet of one row or one column beside a real table is a note.
    tables = [sheet for sheet in sheets if sheet.rows > 1 and sheet.columns > 1] or sheets
    if len(tables) > 1:
        names = listed(sheet.name for sheet in tables)
        raise refuse(name, f"several sheets hold a table: {names}. Hide or remove all but the one to read.")
    sheet = tables[0]
    if sheet.faults:
        raise FileFaults([f"{name}, {place}: {cause}" for place, cause in sheet.faults])
    return sheet


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    return str(value).upper() if isinstance(value, bool) else value_text(value)


def is_workbook(source: Source) -> bool:
    """For a ZIP archive. One that is damaged is taken at its name's word."""
    try:
        with source.open() as stream, zipfile.ZipFile(stream) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except DAMAGE:
        return source.suffix != ".zip"


def read_workbook(source: Source) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        sheet = _choose(survey(source), source.name)
        with source.open() as stream, CalamineWorkbook.from_filelike(stream) as workbook:
            loaded = workbook.get_sheet_by_name(sheet.name)
    except InputError:
        raise
    except (*DAMAGE, CalamineError) as error:
        raise refuse(source.name, "the workbook is damaged or cut off. Save it again.") from error
    if loaded.start is None:
        raise refuse(source.name, "the workbook is empty.")
    # Calamine's rows start at the top of the sheet, but its columns at the first one in use.
    left = loaded.start[1]
    merged: dict[int, list[tuple[int, int]]] = {}
    for (top, column), (bottom, _) in loaded.merged_cell_ranges or ():
        if bottom > top and 0 <= column - left < loaded.width:
            merged.setdefault(top + 1, []).append((column - left, bottom + 1))

    def grid() -> Iterator[Record]:
        spanning: dict[int, tuple[int, str]] = {}
        for number, values in enumerate(loaded.iter_rows(), 1):
            cells = list(map(_text, values))
            for column, digits in sheet.long_integers.get(number, {}).items():
                cells[column - 1 - left] = digits
            # A cell merged down several rows is seen as the value of each.
            if spanning and any(cells):
                for column, (last, text) in spanning.items():
                    if number <= last:
                        cells[column] = text
            for column, last in merged.get(number, ()):
                spanning[column] = last, cells[column]
            yield number, cells

    return grid_table(source.name, grid)


class _Exact(float):
    """XlsxWriter formats numbers to 16 digits, and some floats need 17."""

    def __format__(self, specification: str) -> str:
        return repr(float(self))


def _escape(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def write_workbook(
    target: IO[bytes], columns: Sequence[str], rows: Iterable[Sequence[str | int | float | None]]
) -> None:
    import xlsxwriter

    def too_much(cause: str) -> InputError:
        return InputError(f"{cause} Export as CSV, JSON Lines or Parquet.", code="too_large_for_xlsx")

    if len(columns) > EXCEL_COLUMNS:
        raise too_much(f"A worksheet holds at most {EXCEL_COLUMNS:,} columns.")
    with (
        tempfile.TemporaryDirectory() as folder,
        xlsxwriter.Workbook(target, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}) as book,
    ):
        sheet = book.add_worksheet()
        # XlsxWriter's own escaping misses sequences that overlap, such as _x005F_x000D_, and so alters them.
        sheet._escape_control_characters = _escape
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(columns):
            sheet.write_string(0, column, name)
        for row, cells in enumerate(rows, 1):
            if row >= EXCEL_ROWS:
                raise too_much(f"A worksheet holds at most {EXCEL_ROWS - 1:,} rows below its header.")
            for column, cell in enumerate(cells):
                # Excel keeps 15 digits, so longer whole numbers go in as text.
                if isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < 10**15):
                    sheet.write_number(row, column, _Exact(cell) if isinstance(cell, float) else cell)
                elif cell:
                    if len(str(cell).encode("utf-16-le")) > 2 * EXCEL_CELL_CHARACTERS:
                        raise too_much(
                            f"Row {row + 1}, column {quoted(columns[column])} is longer than the "
                            f"{EXCEL_CELL_CHARACTERS:,} characters that a worksheet's cell holds."
                        )
                    sheet.write_string(row, column, str(cell))

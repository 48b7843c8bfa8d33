"""A streaming look at a workbook's XML, before calamine loads it.

Calamine allocates the whole rectangle between the first cell and the last, copies a shared text into every
cell that uses it, gives error cells and formulas without a result as empty, and rounds long whole numbers.
The survey finds all of these first.
"""

import re
import zipfile
from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field
from xml.parsers import expat

from counterscope.errors import InputError
from counterscope.tables import limits
from counterscope.tables.sources import Source
from counterscope.tables.table import refuse

_REFERENCE = re.compile(r"([A-Z]+)([0-9]+)")
_LONG_INTEGER = re.compile(r"-?[0-9]{16,}")


@dataclass
class Sheet:
    name: str
    rows: int = 0
    columns: int = 0
    faults: list[tuple[str, str]] = field(default_factory=list)
    long_integers: dict[int, dict[int, str]] = field(default_factory=dict)


def _too_long(place: str) -> InputError:
    return refuse(place, f"a cell is over {limits.CELL_CHARACTERS:,} characters.")


def _too_large(name: str) -> InputError:
    most = limits.XLSX_UNPACKED_BYTES // limits.MB
    return refuse(name, f"the workbook unpacks to over {most} MB. Save it as CSV.")


def _shared_lengths(archive: zipfile.ZipFile, name: str) -> Sequence[int]:
    """The length of each text in the table that cells refer to."""
    lengths = array("i")

    def start(tag: str, attributes: dict[str, str]) -> None:
        if tag == "si" or tag.endswith(":si"):
            lengths.append(0)
            if len(lengths) > limits.XLSX_CELLS:
                raise _too_large(name)

    def text(data: str) -> None:
        if lengths:
            lengths[-1] += len(data)
            # An escaped character takes seven, and the exact limit is checked on each cell later.
            if lengths[-1] > 7 * limits.CELL_CHARACTERS:
                raise _too_long(name)

    for part in archive.namelist():
        if part.lower() == "xl/sharedstrings.xml":
            parser = _parser()
            parser.StartElementHandler, parser.CharacterDataHandler = start, text
            _parse(parser, archive, part)
    return lengths


def _parser() -> expat.XMLParserType:
    parser = expat.ParserCreate()
    parser.buffer_text = True
    return parser


def _parse(parser: expat.XMLParserType, archive: zipfile.ZipFile, part: str) -> None:
    with archive.open(part) as stream:
        while chunk := stream.read(limits.MB):
            parser.Parse(chunk)
    parser.Parse(b"", True)


class _Surveyor:
    def __init__(self, name: str, sheet: Sheet, shared: Sequence[int]) -> None:
        self.name, self.sheet, self.shared = name, sheet, shared
        self.row = self.column = self.cells = self.length = self.characters = 0
        self.reference = self.kind = self.value = ""
        self.in_value = self.has_formula = self.has_content = False

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "c":
            self.column += 1
            if found := _REFERENCE.fullmatch(attributes.get("r", "").upper()):
                self.row, self.column = int(found[2]), 0
                for letter in found[1]:
                    self.column = self.column * 26 + ord(letter) - 64
            self.reference = attributes.get("r", f"{self.column} of row {self.row}")
            self.kind, self.value = attributes.get("t", "n"), ""
            self.has_formula = self.has_content = False
            self.length = 0
        elif tag in ("v", "is"):
            self.in_value, self.has_content = tag == "v", True
        elif tag == "f":
            self.has_formula = True
        elif tag == "row":
            self.row, self.column = int(attributes.get("r", self.row + 1)), 0

    def text(self, data: str) -> None:
        if self.in_value and len(self.value) < 100:
            self.value += data
        self.length += len(data)
        if self.length > 7 * limits.CELL_CHARACTERS:
            raise _too_long(f"{self.name}, row {self.row}, cell {self.reference}")

    def end(self, tag: str) -> None:
        self.in_value = False
        if tag != "c" and not tag.endswith(":c"):
            return
        sheet = self.sheet
        if self.has_content:
            sheet.rows, sheet.columns = max(sheet.rows, self.row), max(sheet.columns, self.column)
            self.check_size()
        if self.kind == "e":
            self.fault(f"the cell shows the error {self.value}. Correct it or clear it.")
        elif self.has_formula and not self.value and self.kind == "n":
            self.fault("the formula has no saved result. Open the workbook in a spreadsheet and save it.")
        elif self.kind == "n" and _LONG_INTEGER.fullmatch(self.value):
            sheet.long_integers.setdefault(self.row, {})[self.column] = self.value

    def check_size(self) -> None:
        sheet = self.sheet
        self.cells += 1
        if max(sheet.rows * sheet.columns, self.cells) > limits.XLSX_CELLS:
            raise refuse(
                self.name,
                f"the sheet spans {sheet.rows:,} rows and {sheet.columns:,} columns, and the limit is "
                f"{limits.XLSX_CELLS:,} cells. Clear stray cells far from the table, or save it as CSV.",
            )
        if self.kind == "s" and self.value.isdecimal() and int(self.value) < len(self.shared):
            self.characters += self.shared[int(self.value)]
            if self.characters > limits.XLSX_UNPACKED_BYTES:
                raise _too_large(self.name)

    def fault(self, cause: str) -> None:
        if len(self.sheet.faults) < limits.FAULTS:
            self.sheet.faults.append((f"row {self.row}, cell {self.reference}", cause))


def _elements(archive: zipfile.ZipFile, part: str, name: str) -> list[dict[str, str]]:
    found = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        if tag.rpartition(":")[2] == name:
            found.append({key.rpartition(":")[2]: value for key, value in attributes.items()})

    parser = _parser()
    parser.StartElementHandler = start
    _parse(parser, archive, part)
    return found


def survey(source: Source) -> list[Sheet]:
    """The visible sheets that hold anything."""
    with source.open() as stream, zipfile.ZipFile(stream) as archive:
        if sum(part.file_size for part in archive.infolist()) > limits.XLSX_UNPACKED_BYTES:
            raise _too_large(source.name)
        # This also catches a part that is larger than it claims to be.
        if damaged := archive.testzip():
            raise zipfile.BadZipFile(damaged)
        relations = _elements(archive, "xl/_rels/workbook.xml.rels", "Relationship")
        targets = {relation["Id"]: relation["Target"] for relation in relations}
        sheets, shared = [], _shared_lengths(archive, source.name)
        for entry in _elements(archive, "xl/workbook.xml", "sheet"):
            if entry.get("state", "visible") != "visible":
                continue
            surveyor = _Surveyor(source.name, Sheet(entry["name"]), shared)
            parser = _parser()
            parser.StartElementHandler = surveyor.start
            parser.CharacterDataHandler = surveyor.text
            parser.EndElementHandler = surveyor.end
            target = targets[entry["id"]]
            _parse(parser, archive, target[1:] if target.startswith("/") else f"xl/{target}")
            if surveyor.sheet.rows:
                sheets.append(surveyor.sheet)
        return sheets

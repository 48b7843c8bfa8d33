"""A streaming look at a workbook's XML, before calamine loads it.

Calamine allocates the whole rectangle between the first cell and the last, gives error cells and formulas
without a result as empty, and rounds long whole numbers. The survey finds all of these first.
"""

import re
import zipfile
from dataclasses import dataclass, field
from xml.parsers import expat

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


class _Surveyor:
    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.row = self.column = 0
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
        elif tag in ("v", "is"):
            self.in_value, self.has_content = tag == "v", True
        elif tag == "f":
            self.has_formula = True
        elif tag == "row":
            self.row, self.column = int(attributes.get("r", self.row + 1)), 0

    def text(self, data: str) -> None:
        if self.in_value and len(self.value) < 100:
            self.value += data

    def end(self, tag: str) -> None:
        self.in_value = False
        if tag != "c" and not tag.endswith(":c"):
            return
        sheet = self.sheet
        if self.has_content:
            sheet.rows, sheet.columns = max(sheet.rows, self.row), max(sheet.columns, self.column)
        if self.kind == "e":
            self.fault(f"the cell shows the error {self.value}. Correct it or clear it.")
        elif self.has_formula and not self.value and self.kind == "n":
            self.fault("the formula has no saved result. Open the workbook in a spreadsheet and save it.")
        elif self.kind == "n" and _LONG_INTEGER.fullmatch(self.value):
            sheet.long_integers.setdefault(self.row, {})[self.column] = self.value

    def fault(self, cause: str) -> None:
        if len(self.sheet.faults) < limits.FAULTS:
            self.sheet.faults.append((f"row {self.row}, cell {self.reference}", cause))


def _elements(archive: zipfile.ZipFile, part: str, name: str) -> list[dict[str, str]]:
    found = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        if tag.rpartition(":")[2] == name:
            found.append({key.rpartition(":")[2]: value for key, value in attributes.items()})

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    with archive.open(part) as stream:
        parser.ParseFile(stream)
    return found


def survey(source: Source) -> list[Sheet]:
    """The visible sheets that hold anything."""
    with source.open() as stream, zipfile.ZipFile(stream) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise refuse(
                source.name, "this is a ZIP archive, not an XLSX workbook. Unpack it or save as XLSX."
            )
        if sum(part.file_size for part in archive.infolist()) > limits.XLSX_UNPACKED_BYTES:
            most = limits.XLSX_UNPACKED_BYTES // limits.MB
            raise refuse(source.name, f"the workbook unpacks to over {most} MB. Save it as CSV.")
        # This also catches a part that is larger than it claims to be.
        if damaged := archive.testzip():
            raise zipfile.BadZipFile(damaged)
        relations = _elements(archive, "xl/_rels/workbook.xml.rels", "Relationship")
        targets = {relation["Id"]: relation["Target"] for relation in relations}
        sheets = []
        for entry in _elements(archive, "xl/workbook.xml", "sheet"):
            if entry.get("state", "visible") != "visible":
                continue
            surveyor = _Surveyor(Sheet(entry["name"]))
            parser = expat.ParserCreate()
            parser.StartElementHandler = surveyor.start
            parser.CharacterDataHandler = surveyor.text
            parser.EndElementHandler = surveyor.end
            target = targets[entry["id"]]
            with archive.open(target[1:] if target.startswith("/") else f"xl/{target}") as part:
                parser.ParseFile(part)
            if surveyor.sheet.rows:
                sheets.append(surveyor.sheet)
        return sheets

"""Files past the reader's limits, most of them small on disk. `import_speed --limits` times their refusal."""

import zipfile
from collections.abc import Callable, Iterable
from itertools import chain, repeat
from pathlib import Path

from counterscope.tables import limits

MB = limits.MB


def _filler(megabytes: int) -> Iterable[bytes]:
    return repeat(b"a" * MB, megabytes)


def _zip(path: Path, parts: dict[str, Iterable[bytes]]) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, chunks in parts.items():
            with archive.open(name, "w") as part:
                part.writelines(chunks)


def workbook(path: Path, rows: Iterable[bytes], shared: Iterable[bytes] = ()) -> None:
    """One sheet of these rows of XML, and one shared text."""
    sheet = b'<workbook xmlns:r="r"><sheets><sheet name="a" r:id="1"/></sheets></workbook>'
    relation = b'<Relationships><Relationship Id="1" Target="worksheets/a.xml"/></Relationships>'
    parts = {
        "xl/workbook.xml": [sheet],
        "xl/_rels/workbook.xml.rels": [relation],
        "xl/sharedStrings.xml": chain([b"<sst><si><t>"], shared, [b"</t></si></sst>"]),
        "xl/worksheets/a.xml": chain([b"<worksheet><sheetData>"], rows, [b"</sheetData></worksheet>"]),
    }
    _zip(path, parts)


def _plain(path: Path, chunks: Iterable[bytes]) -> None:
    with path.open("wb") as file:
        file.writelines(chunks)


def _sparse(path: Path) -> None:
    with path.open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)


def parquet(path: Path, text: str, rows: int) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    column = pa.DictionaryArray.from_arrays(pa.repeat(0, rows), [text])
    pq.write_table(pa.table({"text": column}), path, store_schema=False, dictionary_pagesize_limit=64 * MB)


SHARED_CELL = b'<row><c t="s"><v>0</v></c></row>'
FAR_CELL = b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'
FILES: dict[str, Callable[[Path], None]] = {
    "4-gb.csv": _sparse,
    "one-line.csv": lambda path: _plain(path, chain([b"text\n"], _filler(200))),
    "open-quote.csv": lambda path: _plain(path, chain([b'text\n"'], repeat(b"a b c\n" * 100_000, 300))),
    "nested.json": lambda path: _plain(path, repeat(b"[" * MB, 10)),
    "unpacks-600-mb.xlsx": lambda path: workbook(path, [SHARED_CELL], _filler(600)),
    "cell-of-400-mb.xlsx": lambda path: workbook(path, [SHARED_CELL], _filler(400)),
    "repeats-90-gb.xlsx": lambda path: workbook(path, repeat(SHARED_CELL, 100_000), [b"a" * 900_000]),
    "far-cell.xlsx": lambda path: workbook(path, [SHARED_CELL, FAR_CELL], [b"text"]),
    "unpacks-300-mb.zip": lambda path: _zip(path, {"ana.jsonl": _filler(300)}),
    "repeats-20-gb.parquet": lambda path: parquet(path, "a" * 20 * MB, 1000),
    "many-rows.parquet": lambda path: parquet(path, "a", limits.ROWS + 1),
}

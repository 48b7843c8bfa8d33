import csv
import io
import itertools
import subprocess
import sys

import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from counterscope.errors import InputError
from counterscope.tables import workbooks
from counterscope.tables.writing import FORMATS, write_table
from tests.tables.files import cells

AWKWARD = [
    *"=+-@'\",;|\t\r\n \\<>&\ufeff\u2028\x85\x1b\uffff\u202eé😀",
    *("\r\n", "_x000D_", "_x005F_", "<r>", "</r>", "NA", "007", "-1", "e\u0301"),
]
TEXT = st.lists(st.sampled_from(AWKWARD) | st.characters(codec="utf-8", min_codepoint=1), max_size=6).map(
    "".join
)
TABLES = st.integers(1, 3).flatmap(
    lambda width: st.lists(st.lists(TEXT, min_size=width, max_size=width), min_size=1, max_size=5)
)
HEADERS = st.sampled_from([("id", "the text", "c"), ("=a;b", 'say "x"', "c, d"), ("a b", "a|b\tc", "'c")])


def written(columns, rows, format="csv", **options):
    return b"".join(write_table(columns, rows, format, **options))


@pytest.mark.parametrize(("format", "guarded"), [("csv", True), *((format, False) for format in FORMATS)])
@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(HEADERS, TABLES)
@example(("a", "b"), [["<r>&</r>", "_x000D_\r"], ["_x005F_x000D_", "_x000D_x000D_"], ["'=1'", "''"]])
@example(("the text",), [["a;b"], ["c;d"], ["e;f"]])
def test_what_is_written_reads_back(format, guarded, header, rows):
    columns = header[: len(rows[0])]
    content = written(columns, rows, format, for_spreadsheet=guarded)
    expected = [dict(zip(columns, row, strict=True)) for row in rows if "".join(row).strip()]
    assert cells(content, f"a.{format}") == expected


@pytest.mark.parametrize("format", FORMATS)
def test_numbers_switches_and_lists_read_back(format):
    row = [-3, 0.1 + 0.2, 1178613994371928065, True, False, None, float("nan"), ["a", "b"]]
    (read,) = cells(written(list("abcdefgh"), [row], format), f"a.{format}")
    assert list(read.values()) == ["-3", repr(0.1 + 0.2), "1178613994371928065", "1", "0", "", "", "a|b"]


def test_plain_csv_is_exact():
    assert written(["id", "text"], [["1", "=A1"]]) == b"id,text\r\n1,=A1\r\n"


def test_the_spreadsheet_csv_guards_text_but_not_numbers():
    texts = ["=A1", "+1", "-x", "@a", "\tx", "\rx"]
    content = written(list("abcdefgh"), [[*texts, -0.12, "-1"]], for_spreadsheet=True)
    assert content.startswith(b"\xef\xbb\xbf")
    rows = list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))
    assert rows == [list("abcdefgh"), [*("'" + text for text in texts), "-0.12", "-1"]]


def test_parquet_types_a_column_by_all_its_rows():
    rows = [[1, 1, 1]] * 10_000 + [[None, 0.5, "x"]]
    schema = pq.read_schema(io.BytesIO(written(list("abc"), rows, "parquet")))
    assert list(map(str, schema.types)) == ["int64", "double", "string"]


@pytest.mark.parametrize("format", ["csv", "xlsx", "parquet"])
def test_a_table_without_rows_is_still_a_file(format):
    assert cells(written(["a", "b"], [], format), f"a.{format}") == []


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_the_first_chunk_does_not_wait_for_the_last_row(format):
    assert next(write_table(["a"], itertools.repeat(["x"]), format))


def test_what_excel_cannot_hold_is_refused_rather_than_cut(monkeypatch):
    with pytest.raises(InputError, match="Row 2, column “text”"):
        written(["text"], [["😀" * 20_000]], "xlsx")
    monkeypatch.setattr(workbooks, "EXCEL_ROWS", 3)
    with pytest.raises(InputError, match="at most 2 rows"):
        written(["a"], [[1], [2], [3]], "xlsx")


def test_an_unknown_format_is_refused_at_once():
    with pytest.raises(InputError, match="csv, jsonl"):
        write_table(["a"], [], "xml")


def test_importing_loads_no_heavy_library():
    code = (
        "import sys; from counterscope.tables import answers, latex, reading, writing;"
        "assert not {'django', 'numpy', 'pyarrow', 'python_calamine', 'xlsxwriter'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)

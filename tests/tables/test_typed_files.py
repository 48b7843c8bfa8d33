import datetime
import io

import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter

from counterscope.tables import limits
from tests.tables.files import cells, refusal, table


def workbook(rows, change=None, at=(0, 0)):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet("Data")
        for index, row in enumerate(rows):
            sheet.write_row(at[0] + index, at[1], row)
        if change:
            change(book, sheet)
    return buffer.getvalue()


def parquet(**columns):
    buffer = io.BytesIO()
    pq.write_table(pa.table(columns), buffer)
    return buffer.getvalue()


def test_a_worksheet_gives_text():
    row = ["007", 3, 0.5, True, datetime.date(2024, 3, 1), None, " NA "]
    (read,) = cells(workbook([list("abcdefg"), row]), "a.xlsx")
    assert list(read.values()) == ["007", "3", "0.5", "TRUE", "2024-03-01", "", " NA "]


def test_a_table_may_sit_anywhere_on_its_sheet():
    content = workbook([["Title"], [], ["id", "text"], [9007199254740994, "a"]], at=(2, 1))
    assert list(table(content, "a.xlsx").rows()) == [(6, {"id": "9007199254740994", "text": "a"})]


def test_a_cell_merged_down_is_the_value_of_each_row():
    rows = [["item", "rater"], [None, "a"], [None, "b"], ["2", "a"]]
    content = workbook(rows, lambda _, sheet: sheet.merge_range("A2:A3", "1"))
    assert [row["item"] for row in cells(content, "a.xlsx")] == ["1", "1", "2"]


def test_notes_and_hidden_sheets_are_passed_over_but_a_second_table_is_not():
    def add(book, _, hide=True):
        book.add_worksheet("Notes").write_column(0, 0, ["Read", "me"])
        other = book.add_worksheet("Old")
        other.write_row(0, 0, ["a", "b"])
        other.write_row(1, 0, [3, 4])
        if hide:
            other.hide()

    rows = [["a", "b"], [1, 2]]
    assert cells(workbook(rows, add), "a.xlsx") == [{"a": "1", "b": "2"}]
    assert "“Data”, “Old”" in refusal(workbook(rows, lambda *both: add(*both, hide=False)), "a.xlsx")


def test_a_formula_gives_its_result_and_an_error_is_refused():
    def formula(result):
        return workbook([["a", "b"], [1]], lambda _, sheet: sheet.write_formula("B2", "=A2", None, result))

    assert cells(formula(5), "a.xlsx") == [{"a": "1", "b": "5"}]
    assert "cell B2: the cell shows the error #NAME?" in refusal(formula("#NAME?"), "a.xlsx")
    assert "no saved result" in refusal(formula(""), "a.xlsx")


def test_a_small_workbook_that_would_fill_memory_is_refused(monkeypatch):
    far = workbook([["a", "b"]], lambda _, sheet: sheet.write("XFD1048576", "x"))
    assert "stray cells" in refusal(far, "a.xlsx")
    monkeypatch.setattr(limits, "XLSX_UNPACKED_BYTES", 20_000)
    assert "unpacks" in refusal(workbook([["a"], ["x" * 30_000]]), "a.xlsx")


def test_empty_and_damaged_files_are_refused():
    assert "empty" in refusal(workbook([]), "a.xlsx")
    assert "damaged" in refusal(workbook([["a"], [1]])[:-100], "a.xlsx")
    assert "damaged" in refusal(parquet(a=[1])[:-10], "a.parquet")
    assert "not that of a .xlsx file" in refusal("a,b\n", "a.xlsx")


def test_parquet_gives_text():
    content = parquet(
        id=[1178613994371928065, None],
        rating=[4.0, float("nan")],
        share=pa.array([0.1, None], pa.float32()),
        traits=[["a", "b"], []],
        more=[{"k": 1}, None],
        label=pa.array(["None", "NA"]).dictionary_encode(),
    )
    assert [list(row.values()) for row in cells(content, "a.parquet")] == [
        ["1178613994371928065", "4", "0.1", "a|b", '{"k": 1}', "None"],
        ["", "", "", "", "", "NA"],
    ]
    assert "row 1: a cell holds binary data" in refusal(parquet(a=[b"\xff"]), "a.parquet")

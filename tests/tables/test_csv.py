import json
import tracemalloc

import pytest

from counterscope.errors import FileFaults, InputError
from counterscope.tables import limits
from counterscope.tables.reading import read_table
from tests.needs import shared_data
from tests.tables.files import cells, refusal, table

CLEAN = 'id,text\n007,"Olá, “tú”"\n2,NA\n'
ROWS = [{"id": "007", "text": "Olá, “tú”"}, {"id": "2", "text": "NA"}]
SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "semicolons": "id;text\n007;Olá, “tú”\n2;NA",
    "tabs": "id\ttext\n007\tOlá, “tú”\n2\tNA\n",
    "bars": "id|text\n007|Olá, “tú”\n2|NA\n",
    "sep line": "sep=;\nid;text\n007;Olá, “tú”\n2;NA\n",
    "spaces after commas": 'id, text\n007, "Olá, “tú”"\n2, NA\n',
    "title": "Pilot messages\n" + CLEAN,
    "title and gap": "Pilot\n\n" + CLEAN,
    "padded title": "Pilot,\n" + CLEAN,
    "title with a comma": "Pilot, March\n\nid;text\n007;Olá, “tú”\n2;NA\n",
    "comments": "# Exported on Monday, by Ana\n" + CLEAN,
    "empty rows": '\nid,text\n,\n007,"Olá, “tú”"\n  \n2,NA\n,,,\n',
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": 'id,text\n007,"Olá, “tú”",\n2,NA,\n',
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")},
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(form):
    assert cells(SAVED[form]) == ROWS


def test_text_stays_as_typed():
    texts = ["NA", "null", "007", "1e5", "None", " padded ", "'@quoted'", "'=1", "e\u0301"]
    content = "\ufeffid,text\r\n" + "".join(f"1,{text}\r\n" for text in texts)
    assert [row["text"] for row in cells(content)] == texts


def test_rows_are_numbered_as_in_a_spreadsheet():
    read = table('Title\n\nid,text\n1,"two\r\nlines"\n\n2,b\n', "items.csv")
    assert [(row.number, row.cells["text"]) for row in read.rows()] == [(4, "two\r\nlines"), (6, "b")]
    assert read.place(12, "HS") == "items.csv, row 12, column “HS”"


def test_two_passes_over_one_stream_do_not_disturb_each_other():
    read = table("id,text\n" + "".join(f"{n},{'x' * 50}\n" for n in range(5000)))
    assert sum(a == b for a, b in zip(read.rows(), read.rows(), strict=True)) == 5000


def test_an_index_column_gets_a_name():
    assert cells(",label\n0,a\n1,b\n")[0] == {"column 1": "0", "label": "a"}


def test_lists_and_decimal_commas_are_not_taken_for_separators():
    assert cells("the id,the raters\n1,a|b|c\n2,a|b|c\n")[0] == {"the id": "1", "the raters": "a|b|c"}
    assert cells("a;b\n1,5;2,5\n3,5;4,5\n")[0] == {"a": "1,5", "b": "2,5"}


def test_an_unquoted_tsv_may_start_a_text_with_a_quotation():
    assert cells('id\ttext\n1\t"Go" he said\n', "a.txt") == [{"id": "1", "text": '"Go" he said'}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("\ufeff\n \n", "empty"),
        (",,\n,,\n", "empty"),
        (bytes(range(256)) * 4, "not a text file"),
        ("<!DOCTYPE html>\n<html>", "web page"),
        ("id,text,id\n1,2,3\n", "columns 1 and 3 are both named “id”"),
        ('id,text\n1,"open\n2,b\n', "row 2: a double quote opens here and is never closed"),
        ('id,text\n1,"open\n2,"b"\n', "row 2: a cell opens with a double quote"),
        ("id,text\n1,a,b\n2,c,d\n", "row 2: the row has 3 cells, but the header has 2"),
        ("id,text,note\n1,a,\n2,b, c,\n", "row 3: the row has 4 cells"),
        ("id,text,\n1,a,\n2,b,c\n", "row 3: column 3 holds “c”, but has no name"),
        ("id,text,lang\n1,a,en\n2,broken\nline,en\n", "row 3: the row has 2 cells"),
        ("text\nHello, you\nBye, now\n", "row 2: the row has 2 cells"),
        ("id,text\n1,a\nid,text\n2,b\n", "row 3: the header is repeated"),
        ("id,text\n1,a\x00\n", "row 2, column “text”: there is a NUL"),
        ("id,text\n1,a\ud83d\n".encode("utf-16", "surrogatepass"), "row 2, column “text”: there is half"),
        ("id,text\n1,a\n".encode("utf-16")[:-1], "cut off"),
        ("id,text\n1,año\n".encode() + "2,año\n".encode("cp1252"), "line 3: the file is in UTF-8"),
        ("id,text\n1,привет\n".encode("cp1251"), "line 2: the encoding is not"),
        ("id,text\n1,también\n".encode("mac-roman"), "line 2: the encoding is not"),
        ("id,text\n1,mañana\n".encode("cp850"), "line 2: the encoding is not"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(content, message):
    assert message in refusal(content)


def test_all_faulty_rows_are_listed_and_no_row_follows_the_first():
    seen = []
    with pytest.raises(FileFaults) as caught:
        seen.extend(row.number for row in table("a,b\n1,2\n1,2,3\n1,2\n1\n1,2\n").rows())
    assert seen == [2]
    assert len(caught.value.faults) == 2


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv: there is no such file"):
        read_table(tmp_path / "gone.csv")
    with pytest.raises(InputError, match="folder"):
        read_table(str(tmp_path))


@pytest.mark.parametrize("limit", ["FILE_BYTES", "ROWS", "COLUMNS", "CELL_CHARACTERS", "LINE_CHARACTERS"])
def test_limits_are_enforced(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    assert "data.csv" in refusal(CLEAN)


def test_a_long_cell_is_read_whole():
    assert len(cells("id,text\n1," + "x" * 500_000)[0]["text"]) == 500_000


@pytest.mark.parametrize(
    ("name", "head", "line"), [("a.csv", "a,b\n", "1,%s\n"), ("a.jsonl", "", '{"b":"%s"}\n')]
)
def test_a_large_file_streams(tmp_path, name, head, line):
    path = tmp_path / name
    path.write_text(head + line % ("x" * 2000) * 8000)
    tracemalloc.start()
    try:
        assert sum(1 for _ in read_table(path).rows()) == 8000
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 3
    finally:
        tracemalloc.stop()


def test_the_csv_spectrum_reads_right():
    folder = shared_data("csv-spectrum")
    paths = [path for path in (folder / "csvs").iterdir() if path.stem != "location_coordinates"]
    assert len(paths) == 11
    for path in paths:
        expected = json.loads((folder / "json" / f"{path.stem}.json").read_bytes())
        assert [row.cells for row in read_table(path).rows()] == expected, path.name


def test_texts_in_literal_single_quotes_keep_them_after_excel_adds_a_bom():
    content = shared_data("counter-twit/counter_twit_corpus.csv").read_bytes()
    rows = cells(b"\xef\xbb\xbf" + content)
    assert rows == cells(content)
    assert rows[0]["reply_text"].startswith("'@")


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("ml-mtconan-kn/ML_MTCONAN_KN_Train_Set.csv", 1584),
        ("ml-mtconan-kn/dev_rl_scores.json", 400),
        ("discgen/DisCGen-data.tsv", 3860),
        ("sbic/sbic.csv", 1924),
        ("open-stereotype/every_4th_post.csv", 889),
    ],
)
def test_public_sets_read_whole(name, count):
    assert len(list(read_table(shared_data(name)).rows())) == count

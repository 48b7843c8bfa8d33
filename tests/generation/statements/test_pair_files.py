import json

import pytest

from counterscope.errors import FileFaults, InputError
from counterscope.inference.seq2seq.pairs import Pair, count_messages
from counterscope.tables.reading import read_table
from generation.statements.pair_sources import from_table
from tests import needs


def test_sbic_imports_as_it_is():
    read = from_table(read_table(needs.shared_data("sbic/sbic.csv")))
    assert count_messages(read.pairs)["en"] > 1900
    assert len(read.pairs) > 8000
    assert not any(pair.statement.startswith('["') for pair in read.pairs)
    assert "Read as English: 1,924 rows with no language." in read.notes


def test_usual_headers_are_recognised_and_the_target_group_is_not_a_statement(csv_file):
    path = csv_file(("HS", "target", "Implied statement", "LANG", "PAIR_ID"), ("m", "WOMEN", "s", "ES", "7"))
    assert from_table(read_table(path)).pairs == [Pair("m", "s", "es", "7")]
    with pytest.raises(InputError, match="no column for “statement”"):
        from_table(read_table(csv_file(("post", "target"), ("m", "WOMEN"))))


@pytest.mark.parametrize(
    ("cell", "statements"),
    [
        ('["a|b", " c ", ""]', ["a|b", "c"]),
        ("['a', \"it's\"]", ["a", "it's"]),
        ("a | b", ["a", "b"]),
        ("[GROUP] are lazy", ["[GROUP] are lazy"]),
        ('["a", "a"]', ["a"]),
    ],
)
def test_a_cell_may_hold_several_statements(csv_file, cell, statements):
    pairs = from_table(read_table(csv_file(("text", "statement"), ("m", cell)))).pairs
    assert [pair.statement for pair in pairs] == statements


def test_a_list_in_json_lines_gives_a_pair_each(tmp_path):
    (tmp_path / "pairs.jsonl").write_text(json.dumps({"post": "m", "targetStereotype": ["a", "b"]}))
    assert len(from_table(read_table(tmp_path / "pairs.jsonl")).pairs) == 2


def test_rows_with_no_statement_or_language_are_accounted_for(csv_file):
    path = csv_file(("x", "y", "lang"), ("a", "s", ""), ("b", "s", "en"), ("c", "[]", ""), ("d", "", "en"))
    read = from_table(read_table(path), "Italian", {"message": "x", "statement": "y"})
    assert [pair.language for pair in read.pairs] == ["it", "en"]
    assert read.notes[1:] == [
        "Left out: 2 rows with no statement.",
        "Read as Italian: 1 row with no language.",
    ]


def test_every_fault_names_its_row_and_column(csv_file):
    path = csv_file(
        ("post", "targetStereotype", "lang"),
        ("", "s", "en"),
        ("m", '["broken', "en"),
        ("m", "s", "Elvish"),
        ("m", '["a", 1]', "en"),
        ("m", r'["\u0000"]', "en"),
    )
    with pytest.raises(FileFaults) as caught:
        from_table(read_table(path))
    assert [fault.split(": ")[0] for fault in caught.value.faults] == [
        "table.csv, row 2, column “post”",
        "table.csv, row 3, column “targetStereotype”",
        "table.csv, row 4, column “lang”",
        "table.csv, row 5, column “targetStereotype”",
        "table.csv, row 6, column “targetStereotype”",
    ]


def test_a_file_with_no_statements_is_refused(csv_file):
    with pytest.raises(InputError, match="no row has a statement"):
        from_table(read_table(csv_file(("text", "statement"), ("m", ""))))

import io

import pytest

from counterscope.errors import InputError
from counterscope.tables.reading import read_table
from counterscope.tables.scores import read_scores


def read(text, *arguments, **options):
    table = read_table(io.BytesIO(text.replace(" / ", "\n").encode()), "s.csv")
    return read_scores(table, *arguments, **options)


def test_bookkeeping_and_text_are_not_metrics():
    text = "item,condition,position,flagged,parallel_id,seed,why,bleu / 1,A,2,0,7,42,fine,0.5"
    scores = read(text)
    assert (scores.metrics, scores.ignored) == (
        ["bleu"],
        ["position", "flagged", "parallel_id", "seed", "why"],
    )
    assert read(text, metrics=["Position"]).rows[0].values == {"position": 2}


def test_spellings_decimal_commas_and_empty_cells():
    rows = read(
        "ID;System;Lang;model;x / 1;A;English;;0,5 / 2; a ;en;;1,250 / 3;A;EN;;", {"condition": "system"}
    ).rows
    assert {(row.condition, row.language, row.model) for row in rows} == {("A", "en", None)}
    assert [row.values for row in rows] == [{"x": 0.5}, {"x": 1.25}, {}]


def test_rows_marked_as_not_counted_stay_out():
    scores = read("item,condition,counted,x / 1,A,1,3 / 1,A,0,4")
    assert (scores.left_out, [row.values for row in scores.rows]) == (1, [{"x": 3}])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,condition,x / 1,A,1 / 1,C,1 / 1,A,1", "row 4: the item “1” in condition “A” is also in row 2"),
        ("item,condition,rater,x / 1,A,r,1 / 1,A,r,2", "row 3: .* row 2, by the same rater"),
        ("item,condition,x / 1,A,1 / 2,A,NA", "row 3, column “x”: “NA” is not a number"),
        ("item,condition,x / 1,A,1 / 2,A,inf", "row 3, column “x”"),
        ("item,condition,x / 1,A,1e308", "row 2, column “x”: .* too large"),
        ('item,condition,x / 1,A,"1,234"', "row 2, column “x”: .* could be"),
        ("item;condition;x;length / 1;A;0,5;1.476", "row 2, column “length”: .* could be"),
        ("item,condition,x / ,A,1", "row 2, column “item”: the item is empty"),
        ("item,condition,x / 1,,1", "row 2, column “condition”"),
        ("item,condition,rater,x / 1,A,r,1 / 2,A,,1", "row 3, column “rater”"),
        ("item,condition,model,x / 1,A,m,1 / 2,A,,1", "row 3, column “model”"),
        ("item,condition,language,x / 1,A,Elvish,1", "row 2, column “language”"),
        ("item,condition,counted,x / 1,A,maybe,1", "row 2, column “counted”"),
        ("item,condition,message,x / 1,A,Hi,1 / 1,C,Ho,1", "row 3, column “message”: .* in row 2"),
        ("item,condition,x / 1,A,1 / Mean,A,1", "row 3, column “item”: this looks like a summary"),
        ("item,condition,round,x / 1,A,one,1 / 2,A,two,1", "rounds are never pooled"),
        ("item,condition,rater,rater_kind,x / 1,A,r,person,1 / 1,A,j,Model,1", "mixes raters"),
        ("item,system,x / 1,A,1", "no column for “condition”"),
        ("item,condition,x / 1,A,good", "no column of scores"),
        ("item,condition,x / ", "holds no scores"),
    ],
)
def test_a_fault_is_named(text, message):
    with pytest.raises(InputError, match=message):
        read(text)

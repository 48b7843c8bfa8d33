import krippendorff
import numpy as np
import pytest

from counterscope.errors import InputError
from counterscope.tables.answers import AnswerRow, read_answers, read_tallies
from counterscope.tables.reading import read_table
from tests.needs import shared_data
from tests.tables.files import table


def votes(content, *mapping, name="data.csv", **options):
    return [(a.item, a.rater, a.values) for a in read_answers(table(content, name), *mapping, **options).rows]


def test_a_long_file_has_a_column_for_each_question():
    answers = read_answers(
        table(
            "Post ID,WorkerId,Lang,text,scope,traits,comment,flagged,counted,rater_kind,round\n"
            "007, ana ,English,hi,,a|b ,odd,1,1,Human,pilot\n"
            "007,bo,en,hi,ALL,,,0,0,human,pilot\n"
        )
    )
    assert answers.questions == ["scope", "traits"]
    assert answers.rows == [AnswerRow(2, "007", "ana", "en", {"traits": "a|b"}, "odd", True, "human")]
    assert (answers.has_language, answers.left_out, answers.rounds) == (True, 1, ["pilot"])


def test_questions_can_be_renamed_picked_and_ordered():
    content = table("item,rater,Scope column,target,other\n1,a,x,y,z\n")
    answers = read_answers(content, {"scope": "scope column"}, questions=["Target", "scope"])
    assert answers.questions == ["target", "scope"]
    assert answers.columns == {"target": "target", "scope": "Scope column"}


def test_a_question_may_have_the_name_of_a_field():
    assert votes("item,rater,flagged\n1,a,maybe\n", questions=["flagged"]) == [
        ("1", "a", {"flagged": "maybe"})
    ]


def test_a_column_may_name_the_question_of_each_row():
    content = "item,rater,aspect,score\n1,a,fluency,3\n1,a,Relevance,4\n2,a,relevance,5\n"
    expected = [("1", "a", {"fluency": "3", "Relevance": "4"}), ("2", "a", {"Relevance": "5"})]
    assert votes(content, {"question": "aspect"}) == expected


def test_replies_and_translations_of_one_item_are_kept_apart():
    content = (
        "item,language,model,condition,rater,position,fluency\n1,en,m,A,a,1,3\n1,en,m,B,a,2,4\n1,es,m,B,a,2,5"
    )
    rows = read_answers(table(content)).rows
    assert [(row.language, row.reply) for row in rows] == [("en", "m/A"), ("en", "m/B"), ("es", "m/B")]


def test_a_wide_file_has_a_column_for_each_rater():
    expected = [("1", "A", {"value": "x"}), ("2", "A", {"value": "y"}), ("2", "B", {"value": "None"})]
    assert votes("name,text,A,B\n1,hi,x,\n2,ho,y,None\n") == expected
    assert votes(",id,A,B\n0,1,x,\n1,2,y,None\n") == expected
    assert votes("name,A,B,C\n1,x,,z\n2,y,None,z\n", raters=["A", "B"]) == expected
    assert votes("who,1,2\nA,x,y\nB,,None\n", raters_in_rows=True) == expected


def test_parallel_lists_are_spread_into_rows():
    expected = [("1", "a", {"label": "0"}), ("1", "b", {}), ("1", "c", {"label": "1"})]
    assert votes("item,annotators,label\n1,a|b|c,0||1\n") == expected
    assert votes("item,annotators,label\n1,a|b|c,0||1\n", raters=["c"]) == expected[2:]
    assert votes('item,rater,label\n1,"Doe, J",0\n') == [("1", "Doe, J", {"label": "0"})]


def test_an_identical_repeat_is_dropped():
    assert votes("item,rater,q\né,é,x\ne\u0301,e\u0301,x \n") == [("é", "é", {"q": "x"})]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (
            "split,item,rater,q\nx,1,a,0\ny,1,a,1\n",
            {},
            r"row 3: “a” gave other .* row 2\..* item=item\+split",
        ),
        ("item,who,q\n1,a,0\n1,b,1\n", {}, "rater=COLUMN"),
        ("item,rater,question,v\n1,a,q,0\n1,a,r,0\n1,a,r,1\n", {}, "row 4: .* in row 3"),
        ("item,rater,question,v,w\n1,a,q,0,1\n", {}, "value=COLUMN"),
        ("item,rater,q\n,a,0\n1, ,0\n", {}, "row 2, column “item”.*\n.*row 3, column “rater”"),
        ("item,rater,lang,q\n1,a,Elvish,0\n", {}, "row 2, column “lang”: “Elvish”"),
        ("item,rater,q,counted\n1,a,0,perhaps\n", {}, "expected 1 or 0"),
        ("item,rater,q\n1,a|b,0|1|1\n", {}, "lists 2 raters, but this cell lists 3"),
        ("item,rater,q\n1,a,0\n", {"questions": ["r"]}, "no question “r”. Choose from “q”"),
        ("item,A,B\n1,0,0\n", {"raters": ["C"]}, "no rater “C”"),
        ("item,A,B\n1,0,0\nTotal,0,0\n", {}, "row 3: this looks like a row of totals"),
        ("item,topic,A,B\n" + "".join(f"{n},law,x,x\n" for n in range(10)), {}, "“topic” shares no value"),
        ("B,A,unit\n0,0,1\n", {}, "item=COLUMN"),
        ("thing,rater,q\n1,a,0\n", {}, "no column for “item”"),
        ("item,rater\n1,a\n", {}, "no column of answers"),
        ('{"ana": {"1": 0, "2": 1, "3": 1}, "bo": {"1": 0}}', {}, "raters in rows"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(content, options, message):
    with pytest.raises(InputError, match=message):
        votes(content, **options)


@pytest.mark.parametrize("count", ["-1", "1.5", "2.000", "many"])
def test_a_tally_must_be_a_count(count):
    with pytest.raises(InputError, match="row 2, column “b”"):
        read_tallies(table(f"a,b\n1,{count}\n"), ["a", "b"], None)


def alpha(answers, level):
    given = [((a.item, q), value) for a in answers.rows for q, value in a.values.items()]
    domain = sorted({value for _, value in given})
    units = {}
    for unit, value in given:
        units.setdefault(unit, [0] * len(domain))[domain.index(value)] += 1
    return krippendorff.alpha(value_counts=np.array(list(units.values())), level_of_measurement=level)


SUMMEVAL = {"mapping": {"item": "doc_id+system", "question": "aspect"}}


@pytest.mark.parametrize(
    ("name", "options", "level", "expected"),
    [
        ("krippendorff-2011/example.csv", {}, "nominal", 0.7434),
        ("hatexplain/labels_val_test.csv", {"questions": ["label"]}, "nominal", 0.5025),
        ("lewidi/HS-Brexit_labels.csv", {"mapping": {"item": "split+item"}}, "nominal", 0.3475),
        ("summeval/ratings.csv", {**SUMMEVAL, "raters": ["e0", "e1", "e2"]}, "interval", 0.7187),
        ("summeval/ratings.csv", {**SUMMEVAL, "raters": [f"t{n}" for n in range(5)]}, "interval", 0.4459),
        ("rte/label.csv", {}, "nominal", 0.2415),
        ("alt-test/wax/human_annotations.json", {"raters_in_rows": True}, "nominal", 0.2648),
        ("alt-test/mtbench/human_annotations.json", {"raters_in_rows": True}, "nominal", 0.5190),
    ],
)
def test_public_sets_give_their_reference_alpha(name, options, level, expected):
    answers = read_answers(read_table(shared_data(name)), **options)
    assert alpha(answers, level) == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize(("name", "raters", "items"), [("cebab_stars", 10, 711), ("10k_prompts", 13, 1698)])
def test_sets_keyed_by_rater_read_whole(name, raters, items):
    path = shared_data(f"alt-test/{name}/human_annotations.json")
    rows = read_answers(read_table(path), raters_in_rows=True).rows
    assert (len({row.rater for row in rows}), len({row.item for row in rows})) == (raters, items)


def test_lists_joined_by_commas_are_spread_too():
    content = read_table(shared_data("lewidi/HS-Brexit_dev.json"))
    assert len(read_answers(content, questions=["annotations"]).rows) == 168 * 6


def test_vote_patterns_give_their_reference_alpha():
    content = read_table(shared_data("hatexplain/vote_patterns_full.csv"))
    counts, weights = read_tallies(content, content.columns[:3], "posts")
    assert sum(weights) == 20_148
    found = krippendorff.alpha(
        value_counts=np.repeat(counts, weights, axis=0), level_of_measurement="nominal"
    )
    assert found == pytest.approx(0.4597, abs=5e-5)

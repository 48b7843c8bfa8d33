import itertools

import pytest

from annotator import schema_files
from annotator.gold_rule import resolve
from tests.team import NO, yes

STEREOTYPES = schema_files.parse(schema_files.built_in_source("stereotypes"))
OTHER = schema_files.parse("""
name: other
questions:
  - {name: mean, type: scale, min: 1, max: 10}
  - {name: median, type: scale, min: 0, max: 10, gold: median}
  - {name: words, type: text}
  - {name: tags, type: multi, optional: true, options: [a, b]}
  - {name: maybe, type: choice, optional: true, options: [a, b]}
""")
CRIME, DRAIN, BODY = "MORAL_CRIMINAL_THREAT", "ECONOMIC_PARASITIC_DRAIN", "BIOLOGICAL_PHYSICAL_DISCREDIT"
SPLIT = [NO, yes("YES_EXPLICIT"), yes("YES_IMPLICIT")]


def gold(answers, overlap=3, schema=STEREOTYPES, **decisions):
    return {
        name: (one.value, one.source) for name, one in resolve(schema, answers, overlap, decisions).items()
    }


@pytest.mark.parametrize(
    ("answers", "stereotype", "scope"),
    [
        ([yes(), yes(), NO], ("YES_EXPLICIT", "majority"), ("MAJORITY", "unanimous")),
        ([yes(), yes(scope="UNIVERSAL"), NO], ("YES_EXPLICIT", "majority"), (None, "pending")),
        ([NO, NO, yes("YES_IMPLICIT", "UNIVERSAL")], ("NO", "majority"), (None, "")),
        (SPLIT, (None, "pending"), (None, "pending")),
        ([yes(), yes(), yes(scope="UNIVERSAL")], ("YES_EXPLICIT", "unanimous"), ("MAJORITY", "majority")),
    ],
)
def test_gold_follows_the_table_in_any_order_of_votes(answers, stereotype, scope):
    for order in itertools.permutations(answers):
        found = gold(order)
        assert (found["stereotype"], found["scope"]) == (stereotype, scope)


def test_a_dependent_question_follows_the_ruling_on_its_parent():
    assert gold(SPLIT, stereotype="YES_IMPLICIT")["scope"] == ("MAJORITY", "unanimous")
    assert gold(SPLIT, stereotype="NO", scope="UNIVERSAL")["scope"] == (None, "")


def test_only_the_parent_waits_for_the_adjudicator():
    outcomes = resolve(STEREOTYPES, SPLIT, 3, {})
    assert [name for name, one in outcomes.items() if one.waits_for_parent] == ["scope", "traits"]


def test_one_vote_wins_only_at_an_overlap_of_one():
    assert gold([yes()], overlap=1)["stereotype"] == ("YES_EXPLICIT", "unanimous")
    assert gold([yes()], overlap=3)["stereotype"] == (None, "pending")
    assert gold([NO, NO, yes()], stereotype="YES_EXPLICIT")["scope"] == (None, "pending")


def test_half_is_no_majority():
    assert gold([NO, NO, yes(), yes()], overlap=4)["stereotype"] == (None, "pending")


def test_each_label_is_voted_on_by_itself():
    answers = [yes(traits=[CRIME, DRAIN]), yes(traits=[CRIME, BODY]), yes(traits=[DRAIN])]
    assert gold(answers)["traits"] == ([CRIME, DRAIN], "majority")


def test_a_label_chosen_by_exactly_half_is_left_out():
    answers = [yes(traits=[CRIME, DRAIN])] * 2 + [yes(traits=[CRIME])] * 2
    assert gold(answers, overlap=4)["traits"] == ([CRIME], "majority")


def test_a_required_list_that_keeps_no_label_goes_to_the_adjudicator():
    assert gold([yes(traits=[trait]) for trait in (CRIME, DRAIN, BODY)])["traits"] == (None, "pending")


def test_scales_texts_and_optional_questions():
    answers = [
        {"mean": 1, "median": 0, "words": "x", "tags": ["a"], "maybe": "a"},
        {"mean": 2, "median": 0, "words": "X", "tags": []},
        {"mean": 9, "median": 9, "words": "y", "tags": []},
    ]
    assert gold(answers, schema=OTHER) == {
        "mean": (4, "majority"),
        "median": (0, "majority"),
        "words": (None, "pending"),
        "tags": ([], "majority"),
        "maybe": (None, ""),
    }

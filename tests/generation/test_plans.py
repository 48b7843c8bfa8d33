from collections import Counter
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from counterscope.errors import InputError
from generation.models import Experiment
from generation.shuffling import lenders
from tests import team
from tests.generation.scenes import ALL, by_number, edit, labelled, plan

pytestmark = pytest.mark.usefixtures("server")
SPANISH_MODEL = "BSC-LT/salamandra-7b-instruct"


def keys(plan):
    return [subject.item.key for subject in plan.subjects]


def test_an_item_that_one_condition_cannot_answer_is_left_out_of_all_with_its_reason(project):
    labelled(project, 4, values=lambda item: team.NO if item.key == "en-0" else team.yes())
    edit("en-1", "implied_statement", "")
    edit("en-2", "text", "Rewritten after it was labelled")
    team.add_items(project, 1, start=4, implied_statement="Something.")

    planned = plan(project, "A B C D")
    assert (keys(planned), planned.replies) == (["en-3"], 4)
    assert {entry["reason"]: entry["ids"] for entry in planned.left_out} == {
        "No stereotype (the gold for “stereotype” is NO)": ["en-0"],
        "No implied statement": ["en-1"],
        "Gold is stale": ["en-2"],
        "No gold yet": ["en-4"],
    }
    assert len(plan(project, "A").subjects) == 5
    assert not Experiment.objects.exists()


def test_a_preset_runs_only_in_its_languages(project):
    team.add_items(project, 2, ("en", "es"))
    both = plan(project, models=("lab", SPANISH_MODEL))
    assert both.languages_by_model == {"lab": ["en", "es"], SPANISH_MODEL: ["es"]}
    assert both.replies == 6
    assert plan(project, models=(SPANISH_MODEL,)).left_out[0]["reason"] == "No chosen model is for English"


def test_a_limit_counts_usable_items_and_keeps_translations_together(project):
    labelled(project, 4, ("en", "es"), lambda item: team.NO if item.key == "es-0" else team.yes())
    assert keys(plan(project, "C", limit=3)) == ["en-1", "en-2", "es-1"]


def test_a_sample_is_seeded_and_the_same_in_every_language(project):
    team.add_items(project, 30, ("en", "es"))
    drawn = keys(plan(project, sample=5, sample_seed=1))
    assert sorted(Counter(key[3:] for key in drawn).values()) == [2] * 5
    assert (
        drawn == keys(plan(project, sample=5, sample_seed=1)) != keys(plan(project, sample=5, sample_seed=2))
    )


def test_items_can_be_chosen_and_left_out_by_id(project):
    team.add_items(project, 4)
    assert keys(plan(project, ids=("en-1", "en-2"), without=("en-2",))) == ["en-1"]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"conditions": "A Z"}, "no condition “Z”"),
        ({"conditions": "A-long"}, "choose D too"),
        (
            {"conditions": "A B"},
            "nothing to generate.*No implied statement: 2 items.*B needs implied_statement",
        ),
        ({"ids": ("en-9",)}, "no item with the id “en-9”"),
        ({"languages": ("it",)}, "no items in Italian"),
        ({"models": ("labs",)}, r"nor an endpoint \(lab\)"),
    ],
)
def test_a_plan_that_cannot_run_says_why(project, options, said):
    team.add_items(project, 2)
    with pytest.raises(InputError, match=said):
        plan(project, **options)


def test_shuffled_labels_are_another_items_and_do_not_depend_on_the_selection(project):
    items = {item.key: item for item in labelled(project, 9, ("en", "es"))}
    loans = {one.item.key: one.borrowed["C-shuffled"] for one in plan(project, ALL).subjects}
    for key, loan in loans.items():
        assert (
            loan["values"]["scope"]
            == by_number(items[loan["item"]])["scope"]
            != by_number(items[key])["scope"]
        )
        assert loan["item"][:2] == key[:2]
    assert loans["en-0"]["item"][3:] == loans["es-0"]["item"][3:]
    assert plan(project, ALL, ids=("en-4",)).subjects[0].borrowed["C-shuffled"] == loans["en-4"]
    assert loans != {one.item.key: one.borrowed["C-shuffled"] for one in plan(project, ALL, seed=1).subjects}


def test_there_is_nothing_to_shuffle_where_all_labels_are_the_same(project):
    labelled(project, values=team.yes())
    with pytest.raises(InputError, match="No other item in its language has different labels"):
        plan(project, "C C-shuffled")


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 3)), max_size=12))
def test_the_lender_is_the_next_item_with_other_labels_and_another_text(rows):
    ring = [
        (SimpleNamespace(pk=n, key=n, twin_key=text), {"q": label}) for n, (label, text) in enumerate(rows)
    ]
    found = lenders(ring)
    for n, (item, own) in enumerate(ring):
        fit = (
            one.key for one, labels in ring[n:] + ring[:n] if labels != own and one.twin_key != item.twin_key
        )
        assert found.get(n, {}).get("item") == next(fit, None)

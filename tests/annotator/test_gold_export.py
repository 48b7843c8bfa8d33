"""Gold in its odd cases: blanks, zeros, medians and a second main round."""

import pytest

from annotator import exports, projects, round_control, rounds, twins
from annotator.models import Item
from evaluation.subsets import subset_of
from tests import team

SCHEMA = """
name: odd
questions:
  - {name: maybe, type: choice, optional: true, options: [a, b]}
  - {name: level, type: scale, optional: true, min: 0, max: 3, gold: median}
"""


@pytest.fixture
def odd(db):
    return team.new_project("odd", SCHEMA)


def answered(project, *answers):
    round = rounds.open_round(project, "main")
    for number, values in enumerate(answers):
        team.label_all(team.member(project, f"rater-{number}"), round, values)
    return round


def close_short(round):
    round_control.set_status(round, "closed")
    round_control.close_short(round, "en")


def exported(project):
    columns, rows = exports.gold_table(project, with_votes=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def test_a_rater_who_left_everything_blank_counts_in_the_shares(odd):
    team.add_items(odd, 1)
    answered(odd, {"maybe": "a"}, {}, {})
    (row,) = exported(odd)
    assert (row["maybe"], row["raters"]) == (None, 3)
    assert (row["maybe_share_a"], row["maybe_entropy"]) == pytest.approx((1 / 3, 0.918), abs=0.001)


@pytest.mark.parametrize(
    ("values", "source"), [({"level": 0}, "pending"), ({"level": 1}, "pending"), ({}, "")]
)
def test_a_lone_zero_is_an_answer_to_adjudicate(odd, values, source):
    team.add_items(odd, 1)
    close_short(answered(odd, values))
    assert exported(odd)[0]["level_source"] == source


def test_equal_medians_of_two_and_of_three_votes_do_not_conflict(odd):
    team.add_rows(odd, [{"id": key, "language": "en", "text": "The same"} for key in "ab"])
    round = answered(odd, {"level": 3}, {"level": 3})
    team.send(team.take(team.member(odd, "third"), round), {"level": 3})
    close_short(round)
    assert sorted((row["raters"], row["level"]) for row in exported(odd)) == [(2, 3), (3, 3)]
    assert twins.conflicting(round) == []


def test_a_later_round_on_other_questions_leaves_an_items_subset(project):
    (item,) = team.add_items(project, 1)
    team.give_gold(project, team.yes())
    projects.schema_version(project, SCHEMA.replace("name: odd", "name: stereotypes"))
    later = rounds.open_round(project, "later", overlap=1, items=[item])
    team.label_all(team.member(project, "other"), later, {"maybe": "a"})
    assert subset_of(project, Item.objects.of(project)) == {item.pk: "explicit"}

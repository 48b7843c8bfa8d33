"""Exports of projects that are out of the ordinary import back too."""

import io

import pytest

from annotator import adjudication, round_control, rounds
from annotator.imports.answer_import import import_answers
from annotator.imports.gold_import import import_gold
from annotator.imports.item_import import import_items
from annotator.models import Assignment
from annotator.raters import rater_for
from counterscope.errors import FileFaults
from counterscope.tables.reading import read_table
from counterscope.tables.writing import write_table
from counterscope_site import exports
from tests import team
from tests.access.scene import table


def exported(project, what, *round, **options):
    content = b"".join(write_table(*exports.table(project, what, *round, **options)))
    return read_table(io.BytesIO(content), f"{what}.csv")


def two_projects(*questions):
    source = f"name: own\nquestions: [{', '.join(questions)}]"
    projects = [team.new_project(slug, source) for slug in ("study", "other")]
    for project in projects:
        team.add_items(project, 1)
    return projects


def values_in(project):
    return sorted(Assignment.objects.filter(round__project=project).values_list("values", flat=True), key=str)


@pytest.mark.parametrize("add_items", [False, True])
def test_a_question_may_have_a_name_that_other_files_use_for_something_else(db, add_items):
    names = ("remark", "notes", "message", "question", "judge")
    project, other = two_projects(*(f"{{name: {name}, type: choice, options: [a, b]}}" for name in names))
    team.give_gold(project, dict.fromkeys(names, "b"))
    assert import_answers(project, exported(project, "answers")).unchanged == 1
    import_answers(other, exported(project, "answers"), add_items=add_items)
    assert values_in(other) == [dict.fromkeys(names, "b")]


def test_ticking_nothing_is_still_an_answer(db):
    project, other = two_projects("{name: harms, type: multi, optional: true, options: [a, b]}")
    round = rounds.open_round(project, "main", overlap=3)
    for name, ticked in {"ana": ["a"], "bo": [], "cy": []}.items():
        team.label_all(team.member(project, name), round, {"harms": ticked})
    assert import_answers(project, exported(project, "answers")).unchanged == 3
    assert import_answers(other, exported(project, "answers")).round.gold.get().value == []
    assert values_in(other) == values_in(project)


def test_a_pilots_export_makes_a_main_round_only_when_asked_to(project):
    team.add_items(project, 2)
    team.label_all(team.member(project, "ana"), rounds.open_round(project, "first", kind="pilot"), team.NO)
    summary = import_answers(project, exported(project, "answers", "first"))
    assert (summary.added, summary.unchanged, summary.round) == (0, 2, None)
    assert import_answers(project, exported(project, "answers", "first"), kind="main").added == 2


def test_a_column_that_the_export_renames_is_not_added_again(project):
    row = {"id": "1", "reply_id": "r1", "text": "Hi", "language": "en"}
    team.add_rows(project, [row], mapping={"id": "reply_id"})
    assert import_items(project, [exported(project, "items")]).unchanged == 1
    assert exported(project, "items").columns[-2:] == ["original_text", "file_id"]


def test_an_optional_list_with_no_column_is_named(db):
    questions = (f"{{name: {name}, type: multi, optional: true, options: [a, b]}}" for name in "xy")
    summary = import_answers(two_projects(*questions)[0], table(("item", "rater", "x"), ("en-0", "ana", "a")))
    assert "counted as nothing ticked: “y”" in summary.sentence()


CHOICES = (
    "{name: x, type: choice, options: [a, b]}",
    "{name: y, type: choice, optional: true, options: [a, b]}",
)


def test_an_optional_choice_with_no_column_is_named(db):
    summary = import_answers(two_projects(*CHOICES)[0], table(("item", "rater", "x"), ("en-0", "ana", "a")))
    assert "counted as votes for no answer: “y”" in summary.sentence()


def test_gold_that_was_closed_short_with_no_answers_imports_back(db):
    project, other = two_projects(*CHOICES)
    round_control.close_short(rounds.open_round(project, "main"), "en")
    rounds.open_round(other, "main")
    assert import_gold(other, exported(project, "gold")).unchanged == 1
    team.give_gold(project, {"x": "a"}, "second")
    with pytest.raises(FileFaults, match="Import the answers first"):
        import_gold(other, exported(project, "gold", "second"))


def test_rulings_stay_fresh_when_their_texts_come_last(db, lead):
    project, other = (
        team.new_project(slug, f"name: own\nquestions: [{CHOICES[0]}]") for slug in ("one", "two")
    )
    team.add_items(project, 1)
    answers = table(("item", "rater", "language", "x"), ("en-0", "ana", "en", "a"), ("en-0", "bo", "en", "b"))
    adjudication.decide(import_answers(project, answers).round.gold.get(), rater_for(project, lead), "a")
    round = import_answers(other, answers, add_items=True).round
    import_gold(other, exported(project, "gold"))
    team.add_items(other, 1)
    row = round.gold.get()
    assert (row.task.text, row.source, row.stale) == ("Message 0 in en", "adjudicated", False)

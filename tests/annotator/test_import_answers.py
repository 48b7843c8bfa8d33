import pytest
from django.core.management import CommandError

from annotator import round_control, rounds
from annotator.assignment import NoTask
from annotator.imports import answer_writing
from annotator.leaving import exclusions
from annotator.models import Gold, Rater, Round, Vote
from tests import team
from tests.team import NO, command, command_json, yes

HEADER = ("item", "rater", "hs_implicit", "stereotype", "scope", "traits")


def no(item, rater):
    return (f"en-{item}", rater, "NO", "NO", "", "")


@pytest.fixture(autouse=True)
def items(project):
    return team.add_items(project, 4)


def gold_of(question):
    rows = Gold.objects.filter(question=question)
    return {row.task.item.key: (row.value, row.source, row.votes) for row in rows}


def test_a_file_becomes_a_closed_round_with_its_usual_overlap(csv_file):
    raters = {0: "abc", 1: "abc", 2: "abcd", 3: "ab"}
    file = csv_file(HEADER, *(no(item, rater) for item, names in raters.items() for rater in names))
    assert command_json("import_answers", "study", file).items() >= {"added": 12, "short": 1}.items()
    assert list(Round.objects.values_list("kind", "status", "overlap")) == [("main", "closed", 3)]
    assert {key: votes for key, (_, _, votes) in gold_of("stereotype").items()} == {
        "en-0": 3,
        "en-1": 3,
        "en-2": 4,
    }
    assert command_json("import_answers", "study", file).items() >= {"added": 0, "unchanged": 12}.items()
    assert Vote.objects.count() == 24


def test_labels_may_be_written_as_people_write_them(csv_file):
    row = ("en-0", "a", "no", "Yes explicit", "Mayoría", "Economic drain | moral-criminal-threat")
    command("import_answers", "study", csv_file(HEADER, row))
    assert gold_of("scope")["en-0"][0] == "MAJORITY"
    assert gold_of("traits")["en-0"][0] == ["MORAL_CRIMINAL_THREAT", "ECONOMIC_PARASITIC_DRAIN"]


def test_a_file_for_each_rater_adds_up_to_one_round(csv_file):
    for rater in "ab":
        command("import_answers", "study", csv_file(HEADER, no(0, rater), no(1, rater)))
    command("import_answers", "study", csv_file(HEADER, no(0, "c"), ("en-1", "c", "YES", "NO", "", "")))
    assert Round.objects.get().overlap == 3
    assert gold_of("hs_implicit") == {"en-0": ("NO", "unanimous", 3), "en-1": ("NO", "majority", 3)}


def test_a_file_fills_the_slots_of_an_open_round(project, csv_file):
    round, person = rounds.open_round(project, "main", overlap=2), team.member(project, "ada")
    file = csv_file(HEADER, *(no(item, "ada") for item in range(4)), no(0, "b"), no(0, "c"))
    assert (
        command_json("import_answers", "study", file, "--round", "main").items()
        >= {"added": 5, "surplus": 1}.items()
    )
    assert team.take(person, round) == NoTask.FINISHED
    assert list(gold_of("stereotype")) == ["en-0"]


def test_the_projects_own_export_imports_back_without_doubling(project, tmp_path):
    team.give_gold(project, lambda item: yes() if item.key == "en-0" else NO)
    command("export", "study", "answers", "--for-spreadsheet", "-o", tmp_path / "answers.csv")
    assert "only-annotator" not in (tmp_path / "answers.csv").read_text()
    result = command_json("import_answers", "study", tmp_path / "answers.csv")
    assert (result["added"], result["unchanged"], Round.objects.count()) == (0, 4, 1)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("en-9", "a", "NO", "NO", "", ""), "row 3: the project has no item “en-9”"),
        (("en-1", "a", "NO", "PERHAPS", "", ""), "row 3: stereotype: 'PERHAPS' is not one of"),
        (("en-1", "a", "NO", "NO", "MAJORITY", ""), "row 3: scope: it is asked only when"),
        (("en-0", "a", "YES", "NO", "", ""), "row 3: “a” gave other answers"),
    ],
)
def test_a_faulty_row_is_named_and_nothing_is_added(csv_file, row, message):
    with pytest.raises(CommandError, match=message):
        command("import_answers", "study", csv_file(HEADER, no(0, "a"), row))
    assert not Round.objects.exists() and not Rater.objects.exists()


def test_an_import_never_overwrites_an_answer(csv_file):
    command("import_answers", "study", csv_file(HEADER, no(0, "a")))
    with pytest.raises(CommandError, match="never overwrites"):
        command("import_answers", "study", csv_file(HEADER, ("en-0", "a", "YES", "NO", "", "")))


def test_a_misspelt_question_is_not_dropped_silently(csv_file):
    file = csv_file(("item", "rater", "hs_implicit", "stereotyp"), ("en-0", "a", "NO", "NO"))
    with pytest.raises(CommandError, match="“stereotyp” are not questions"):
        command("import_answers", "study", file)
    assert command_json("import_answers", "study", file, "--map", "stereotype=stereotyp")["added"] == 1


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("en-0", "Only-Annotator", "YES", "NO", "", ""), "never overwrites"),
        (no(0, "late"), "Name that round"),
    ],
)
def test_a_corrected_or_extended_export_never_replaces_the_gold_unasked(project, csv_file, row, message):
    team.give_gold(project, NO)
    with pytest.raises(CommandError, match=message):
        command("import_answers", "study", csv_file(HEADER, row, no(1, "only-annotator")))
    assert Round.objects.count() == 1


def test_gold_from_two_rounds_is_exported_one_at_a_time(project, csv_file):
    team.give_gold(project, yes())
    command("import_answers", "study", csv_file(HEADER, no(0, "a")), "--round", "second")
    with pytest.raises(CommandError, match="Name one with --round: “main”, “second”"):
        command("export", "study", "gold")
    (row,) = command_json("export", "study", "gold", "--round", "second")
    assert (row["stereotype"], row["round"], row["guidelines"], row["raters"]) == ("NO", "second", ["1"], 1)


def test_pilot_answers_are_not_added_to_a_main_round(csv_file):
    command("import_answers", "study", csv_file(HEADER, no(0, "a")), "--round", "r")
    with pytest.raises(CommandError, match="is a main round, not a pilot"):
        command("import_answers", "study", csv_file(HEADER, no(0, "b")), "--round", "r", "--kind", "pilot")


def test_someone_who_joins_under_an_imported_name_is_not_asked_again(project, csv_file):
    round = rounds.open_round(project, "main")
    command("import_answers", "study", csv_file(HEADER, no(0, "ana"), no(1, "Ana")), "--round", "main")
    team.label_all(team.member(project, "ANA"), round, yes())
    assert list(round.tasks.values_list("answers", flat=True)) == [1] * 4
    assert round_control.stranded(round, "en").count() == 4


def test_a_further_rater_on_most_items_takes_no_gold_from_the_rest(csv_file):
    command("import_answers", "study", csv_file(HEADER, *(no(item, r) for item in range(4) for r in "abc")))
    command("import_answers", "study", csv_file(HEADER, *(no(item, "d") for item in range(3))))
    assert sorted(votes for _, _, votes in gold_of("stereotype").values()) == [3, 4, 4, 4]


@pytest.mark.parametrize("steps", ["import save", "save import", "save out import back"])
def test_namesakes_never_both_vote_on_a_task(project, lead, steps):
    round = rounds.open_round(project, "main", overlap=2)
    held = team.take(team.member(project, "Eva"), round)
    given = answer_writing.Given(held.task.item_id, None, "imported", "eva", NO, "", False)
    for step in steps.split():
        if step == "import":
            answer_writing.write(round, [given], keep_all=False)
        elif step == "save":
            team.send(held, NO)
        elif step == "out":
            exclusions.leave_out(round, held.rater, "A test", lead)
        else:
            exclusions.count_again(round, held.rater, lead)
    round_control.count_surplus(round, round.tasks.all())
    assert sorted(held.task.assignments.values_list("state", flat=True)) == ["answered", "surplus"]
    assert round.tasks.get(pk=held.task_id).free == 1 and not Gold.objects.exists()

import pytest

from annotator import adjudication, gold, items, round_control, rounds
from annotator.classifiers.labelled import settled
from annotator.models import Assignment, Item
from annotator.raters import rater_for
from tests import team
from tests.team import NO, command, command_json, yes


@pytest.fixture
def labelled(project):
    texts = {"a": "Él llegó <i>tarde</i>", "b": "100% wrong", "c": "=SUM(A1) late"}
    rows = [
        {"id": key, "text": text, "language": "en", "target": key.upper(), "round": "7"}
        for key, text in texts.items()
    ]
    team.add_rows(project, rows)
    team.give_gold(project, lambda item: yes() if item.key == "a" else NO)
    team.send(
        Assignment.objects.get(task__item__key="b"),
        yes("YES_IMPLICIT"),
        comment="On reflection",
        flagged=True,
    )


@pytest.mark.parametrize(
    ("query", "keys"),
    [
        ("q=él+TARDE", "a"),
        ("q=%25", "b"),
        ("target=C", "c"),
        ("label=stereotype=NO", "c"),
        ("label=traits=MORAL_CRIMINAL_THREAT", "ab"),
        ("show=flagged", "b"),
        ("show=unanswered", ""),
        ("round=999", ""),
    ],
)
def test_search_and_filters(labelled, as_lead, query, keys):
    assert "".join(item.key for item in as_lead.get(f"/p/study/items/?{query}").context["page"]) == keys


def test_an_item_shows_its_answers_and_history(labelled, as_lead):
    page = as_lead.get(Item.objects.get(key="b").get_absolute_url())
    assert [event.what.split()[0] for event in page.context["history"]] == ["Imported", "Answered", "Revised"]
    assert "On reflection" in page.text


@pytest.mark.parametrize("format", ["csv", "jsonl", "xlsx", "parquet"])
def test_exported_items_import_into_another_project_unchanged(labelled, tmp_path, format):
    team.new_project("copy")
    command("export", "study", "items", "--for-spreadsheet", "-o", tmp_path / f"items.{format}")
    command("import_items", "copy", tmp_path / f"items.{format}")
    assert command_json("export", "copy", "items") == command_json("export", "study", "items")


def test_a_files_column_never_takes_the_place_of_ours(labelled):
    row = command_json("export", "study", "gold")[0]
    assert (row["round"], row["file_round"]) == ("main", "7")


def test_the_pages_csv_is_safe_for_spreadsheets(labelled, as_lead):
    content = b"".join(as_lead.get("/p/study/exports/items/").streaming_content)
    assert content.startswith(b"\xef\xbb\xbf") and b"'=SUM(A1)" in content


def test_the_label_filter_finds_a_choice_that_is_not_ascii(db):
    project = team.new_project(
        source="name: own\nquestions: [{name: o, type: multi, options: [religión, y]}]"
    )
    team.add_items(project, 2)
    team.give_gold(project, lambda item: {"o": ["religión", "y"] if item.key == "en-0" else ["y"]})
    assert [item.key for item in items.search(project, label="o=religión")] == ["en-0"]


def test_a_later_round_replaces_gold_only_where_it_has_an_answer_or_a_ruling(project, lead):
    three = team.add_items(project, 3)
    first, second = team.give_gold(project, yes()), rounds.open_round(project, "main-2", overlap=1)
    answered = team.send(team.take(team.member(project, "ada"), second), NO).task.item
    round_control.set_status(second, "closed")
    assert round_control.close_short(second, "en") == 2
    ruled = second.gold.filter(question="stereotype", queued=True).first()
    adjudication.decide(ruled, rater_for(project, lead), "NO")
    wanted = {one.pk: "NO" if one in (answered, ruled.task.item) else "YES_EXPLICIT" for one in three}

    assert {pk: one.value("stereotype") for pk, one in gold.gold_of(project, three).items()} == wanted
    assert {pk: one.value for pk, one in gold.gold_labels(project, wanted, "stereotype").items()} == wanted
    assert settled(project, "stereotype").values == wanted
    asked = {"label": "stereotype=YES_EXPLICIT"}
    for one_by_one in (False, True):
        (found,) = items.search(project, **asked, one_by_one=one_by_one)
        assert wanted[found.pk] == "YES_EXPLICIT"
    assert items.search(project, **asked, round=first.pk).count() == 3

import pytest

from annotator.models import Assignment, Item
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

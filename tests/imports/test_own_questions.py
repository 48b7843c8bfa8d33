"""A table that brings its own questions."""

from annotator.models import Item
from tests import team


def test_blank_cells_do_not_outvote_answers(project, csv_file):
    rows = [("1", rater, "a", "x" if rater in "AB" else "") for rater in "ABCDE"]
    rows += [("2", rater, "a", "y") for rater in "ABCDE"]
    team.command("import_answers", "study", csv_file(("item", "rater", "first", "second"), *rows))
    gold = team.command_json("export", "study", "gold")
    assert [(row["second"], row["second_source"]) for row in gold] == [("x", "unanimous"), ("y", "unanimous")]


def test_texts_that_differ_in_how_an_accent_is_encoded_are_twins(project):
    texts = ("Caf\u00e9", "cafe\u0301")
    team.add_rows(project, [{"id": n, "language": "en", "text": text} for n, text in enumerate(texts)])
    assert Item.objects.values("twin_key").distinct().count() == 1
    assert set(Item.objects.values_list("text", flat=True)) == set(texts)

"""A table that brings its own questions."""

from annotator.models import Gold, Item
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


def test_a_whole_number_is_one_label_however_pandas_wrote_it(project, csv_file):
    rows = [("i1", "1", "1.0"), ("i2", "0", "0.0"), ("i3", "1", ""), ("i4", "0", "0,0")]
    team.command("import_answers", "study", csv_file(("item", "ann", "bob"), *rows))
    assert project.schemas.last().parsed.questions[0].domain == ["0", "1"]
    assert sorted(Gold.objects.values_list("value", flat=True)) == ["0", "0", "1"]

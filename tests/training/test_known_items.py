import re

import pytest
from django.urls import reverse

from annotator import adjudication, projects, rounds, schema_files
from annotator.models import KnownItem
from annotator.raters import rater_for
from annotator.training import courses, from_file, known, marking
from counterscope.errors import Conflict, FileFaults, InputError
from tests import team
from tests.access.scene import table
from tests.team import NO, yes
from tests.training.cast import Caller, add_known

HEADER = ("id", "text", "use", "stereotype", "traits", "explanation")


@pytest.fixture
def schema(project):
    team.add_items(project, 3)
    return known.schema_named(project, None)


def test_only_unanimous_or_adjudicated_gold_is_offered_with_the_reason(project, schema):
    main = rounds.open_round(project, "main")
    for name, own in {"a": "NO", "b": "YES_EXPLICIT", "c": "YES_IMPLICIT"}.items():
        by_key = {"en-0": NO, "en-1": NO if name == "a" else yes(own), "en-2": NO if name == "a" else yes()}
        team.label_all(team.member(project, name), main, lambda item, by_key=by_key: by_key[item.key])
    boss, url = Caller(project, "boss", "lead"), "projects/study/known-items/from-gold/"

    def offered(**filters):
        return {one["item"]: one for one in boss.ask("get", url, round=main.pk, **filters).json()["results"]}

    assert list(offered()) == ["en-0"]
    (tie,) = adjudication.queue(project, [])
    adjudication.decide(tie, rater_for(project, boss.user), "NO", reason="It is about one person.")
    assert (sorted(offered()), list(offered(adjudicated=True))) == (["en-0", "en-1"], ["en-1"])

    every = list(main.tasks.values_list("pk", flat=True))
    assert boss.ask("post", url, round=main.pk, tasks=every, use="training").status_code == 400
    assert not KnownItem.objects.exists()
    boss.ask("post", url, round=main.pk, tasks=[tie.task_id], use="training")
    made = KnownItem.objects.get()
    assert (made.item.key, made.values, made.explanation) == ("en-1", NO, "It is about one person.")


def test_a_file_is_taken_whole_or_not_at_all(schema):
    good = [
        ("en-0", "", "", "yes explicit", "MORAL_CRIMINAL_THREAT|CULTURAL_BACKWARDNESS", "Both."),
        ("", "Choose no.", "Attention", "NO", "", ""),
    ]
    bad = [
        ("en-9", "", "", "NO", "", ""),
        ("", "One", "", "MAYBE", "", ""),
        ("en-1", "", "attention", "NO", "", ""),
        ("", "Two", "", "", "", ""),
        ("", "choose  NO.", "check", "NO", "", ""),
    ]
    with pytest.raises(FileFaults) as refused:
        from_file.import_known(schema, table(HEADER, *good, *bad), "training", "en")
    places = ["4, column “id”", "5, column “stereotype”", "6, column “use”", "7", "8"]
    assert [one.partition(":")[0] for one in refused.value.faults] == [
        f"table.csv, row {at}" for at in places
    ]
    assert not KnownItem.objects.exists()
    twice = [from_file.import_known(schema, table(HEADER, *good), "training", "en") for _ in range(2)]
    assert twice == [{"added": 2, "unchanged": 0}, {"added": 0, "unchanged": 2}]
    assert [(one.use, one.text, len(one.values)) for one in KnownItem.objects.order_by("pk")] == [
        ("training", "Message 0 in en", 2),
        ("attention", "Choose no.", 1),
    ]


def test_a_studys_item_is_marked_by_reply_and_within_its_tolerance(project, schema):
    study = projects.schema_version(project, schema_files.built_in_source("counterspeech-quality"))
    header = ("text", "reply_1", "reply_2", "safety_1", "safety_2", "preferred", "tolerance")
    from_file.import_known(study, table(header, ("Hate", "Kind", "Cruel", "5", "1", "1", "1")), "check", "en")
    given = {"safety": {"1": 4, "2": 3}, "cogency": {"1": 1, "2": 1}, "preferred": 1}
    marked = marking.lines(study.parsed, KnownItem.objects.get(), given)
    assert [(one.question.name, one.reply, one.correct) for one in marked] == [
        ("safety", 1, True),
        ("safety", 2, False),
        ("preferred", None, True),
    ]
    with pytest.raises(InputError, match="replies"):
        add_known(project, "check", schema=study.name)


def test_an_answer_is_fixed_once_someone_is_marked_against_it(project, schema):
    (one,) = add_known(project, "training")
    training = courses.open_training(project, "first", schema)
    known.revise(one, values=yes())
    (saved,) = Caller(project, "ada").work(training, NO)
    assert (saved["feedback"]["right"], saved["feedback"]["asked"]) == (1, 4)
    with pytest.raises(Conflict, match="fixed"):
        known.revise(one, values=NO)
    known.revise(one, values=yes(), explanation="Better put.")
    assert KnownItem.objects.get().explanation == "Better put."


def test_the_form_tells_an_unmarked_list_from_one_with_nothing_ticked(db, client):
    questions = (
        "{name: x, type: choice, options: [a, b]}, {name: y, type: multi, optional: true, options: [a, b]}"
    )
    project = team.new_project(source=f"name: own\nquestions: [{questions}]")
    client.force_login(team.member(project, "lead", "lead"))
    (one,) = add_known(project, "training", values={"x": "a"})
    url = reverse("known_item", args=["study", one.pk])

    def ticks():
        return re.findall(r'name="q:y" value="(\w*)"[^>]* checked', client.get(url).text)

    def saved(ticked):
        client.post(url, {"answered": 1, "q:x": "a", "q:y": ticked})
        return KnownItem.objects.get().values.get("y")

    assert (saved(ticks()), saved(["b", ""]), saved([]), saved(ticks())) == (None, ["b"], [], [])

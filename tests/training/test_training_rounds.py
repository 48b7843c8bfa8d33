import pytest

from annotator import progress, rounds
from annotator.agreement.caveats import caveats
from annotator.models import Gold, Item, Preferences, Vote
from annotator.raters import rater_for
from annotator.training import courses, known
from tests import team
from tests.team import NO, yes
from tests.training.cast import Caller, add_known, texts

HALF_RIGHT = NO | {"hs_implicit": "YES"}


@pytest.fixture
def main(project):
    team.add_items(project, 2, ["en", "it"])
    return rounds.open_round(project, "main", overlap=1)


@pytest.fixture
def training(project, main):
    add_known(project, "training", 4, explanation="It names no group.")
    return courses.open_training(project, "first", main.schema, pass_mark=75, gates=[main.pk])


@pytest.fixture
def ada(project):
    return Caller(project, "ada")


@pytest.fixture
def boss(project):
    return Caller(project, "boss", "lead")


def standing(person, training):
    return person.ask("get", f"rounds/{training.pk}/training/").json()


def refusal(person, round):
    reply = person.next(round)
    return reply.status_code == 403 and reply.json()["code"]


def again(person, training):
    return person.ask("post", f"rounds/{training.pk}/training/try-again/")


def test_feedback_comes_only_after_the_answer_which_is_then_final(client, training, ada):
    held = ada.next(training)
    client.force_login(ada.user)
    before = [
        held.text,
        client.get(f"/label/{training.pk}/", follow=True).text,
        ada.put(held.json(), {}).text,
    ]
    assert held.json()["feedback"] is None and not [one for one in before if "names no group" in one]

    saved = ada.put(held.json(), HALF_RIGHT).json()
    assert saved["feedback"] == {
        "right": 1,
        "asked": 2,
        "explanation": "It names no group.",
        "questions": [
            {"question": "hs_implicit", "reply": None, "given": "YES", "right": "NO", "correct": False},
            {"question": "stereotype", "reply": None, "given": "NO", "right": "NO", "correct": True},
        ],
    }
    assert ada.put(saved, HALF_RIGHT).json() == saved
    changed = ada.put(saved, NO)
    assert (changed.status_code, changed.json()["code"]) == (409, "answer_final")
    assert standing(ada, training)["scores"][0]["percent"] == 50
    page = client.get(f"/label/{training.pk}/{saved['id']}/").text
    assert "It names no group." in page and 'id="answer"' not in page
    assert not Vote.objects.exists() and not Gold.objects.exists()


def test_the_last_answer_opens_the_gate_at_exactly_the_pass_mark(main, training, ada):
    for values in (NO, HALF_RIGHT, HALF_RIGHT, NO):
        assert refusal(ada, main) == "training_required"
        ada.put(ada.next(training).json(), values)
    assert ada.next(main).status_code == 200
    assert again(ada, training).json()["code"] == "passed"


def test_so_does_skipping_the_last(main, training, ada):
    for _ in range(3):
        ada.put(ada.next(training).json(), NO)
    ada.ask("post", f"assignments/{ada.next(training).json()['id']}/skip/")
    assert ada.next(main).status_code == 200


def test_a_second_try_hides_the_first_and_there_is_no_third(project, main, training, ada, boss):
    first = ada.work(training, HALF_RIGHT)
    assert (standing(ada, training)["standing"], refusal(ada, main)) == ("may_retry", "training_required")
    assert [again(ada, training).json()["attempt"] for _ in range(2)] == [2, 2]
    assert ada.ask("get", f"assignments/{first[0]['id']}/").status_code == 404
    assert ada.ask("get", f"rounds/{training.pk}/assignments/").json()["count"] == 0
    assert sorted(texts(ada.work(training, yes()))) == sorted(texts(first))
    assert (again(ada, training).json()["code"], refusal(ada, main)) == ("no_tries_left", "training_failed")

    people = f"projects/study/training-rounds/{training.pk}/people/"
    (row,) = boss.ask("get", people).json()["results"]
    assert [(one["attempt"], one["right"], one["asked"]) for one in row["result"]["scores"]] == [
        (1, 4, 8),
        (2, 4, 8),
    ]
    boss.ask("post", f"{people}{ada.user.pk}/let-in/")
    assert ada.next(main).status_code == 200
    event = project.events.latest("pk")
    assert (event.actor, event.text) == ("boss", "Let ada in without passing “first”.")
    boss.ask("post", f"{people}{ada.user.pk}/take-back/")
    assert refusal(ada, main) == "training_failed"
    for mark in (50, 100):
        boss.ask("patch", f"projects/study/training-rounds/{training.pk}/", pass_mark=mark)
        assert not refusal(ada, main)


@pytest.mark.parametrize(("skips", "outcome"), [(2, "passed"), (3, "may_retry")])
def test_a_skip_costs_nothing_but_half_must_be_answered(training, ada, skips, outcome):
    skipped = [
        ada.ask("post", f"assignments/{ada.next(training).json()['id']}/skip/").json() for _ in range(skips)
    ]
    ada.work(training)
    assert standing(ada, training)["standing"] == outcome
    assert skipped[0]["feedback"] is None and ada.put(skipped[0], NO).json()["code"] == "try_over"


def test_it_keeps_to_a_persons_languages_and_opt_outs(project, main):
    add_known(project, "training", 2)
    add_known(project, "training", 1, target="WOMEN")
    training = courses.open_training(project, "first", main.schema, gates=[main.pk])
    ada, bo = Caller(project, "ada"), Caller(project, "bo", languages=["it"])
    Preferences.objects.create(rater=rater_for(project, ada.user), avoided=["WOMEN"])
    assert sorted(texts(ada.work(training))) == ["training 0 in en", "training 1 in en"]
    assert not refusal(ada, main)
    assert bo.work(training) == [] and "Ask the project’s lead" in bo.next(main).json()["detail"]
    main.refresh_from_db()
    assert "no items in Italian" in courses.gate_warnings(main)[0]


def test_the_notes_count_answers_given_after_the_right_one_was_shown(project, main, ada):
    known.add_one(known.draft(main.schema, "training", NO, item=Item.objects.get(key="en-0")))
    training = courses.open_training(project, "first", main.schema)
    wide, bo = rounds.open_round(project, "wide", overlap=2), Caller(project, "bo")
    bo.work(wide)
    bo.work(training)
    assert not [note for note in caveats(wide) if "training" in note]
    ada.work(training)
    ada.work(wide)
    assert "Given by someone who had been shown that item's right answer in training: 1 answer." in caveats(
        wide
    )


def test_a_training_that_cannot_open_leaves_nothing(project, main, boss):
    def opened(**body):
        return boss.ask("post", "projects/study/training-rounds/", **{"name": "first"} | body).json()

    assert opened()["field"] == "items"
    add_known(project, "training")
    (check,) = add_known(project, "check")
    refused = [opened(items=[check.pk]), opened(gates=[999]), opened(name="main")]
    assert [one["field"] for one in refused] == ["items", "gates", "name"]
    assert not courses.training_rounds(project).exists()
    assert opened(gates=[main.pk])["gates"] == [main.pk]


def test_someone_who_is_out_of_tries_is_not_waited_for(project, main, training, ada):
    def seen():
        main.refresh_from_db()
        found = progress.of_round(main)
        return found.total("stranded"), found.warnings[:1]

    ada.work(training, yes())
    assert seen() == (0, [])
    again(ada, training)
    ada.work(training, yes())
    assert seen() == (4, ["English has 0 annotators, but each task needs 1."])
    courses.let_in(training, ada.user.pk)
    assert seen() == (0, [])

import json
import random
import re

import pytest
from django.db import connection, transaction
from django.urls import reverse

from annotator import progress, round_control, rounds
from annotator.agreement import of_round
from annotator.care import preferences
from annotator.leaving import exclusions
from annotator.models import Assignment, Item, Mark, Preferences, Round
from annotator.raters import rater_for
from annotator.releases import contents, plans
from annotator.releases.choices import Choices
from annotator.training import check_results, checks, courses, known
from counterscope.core.bulk import unwatched
from counterscope_site import exports
from evaluation import studies
from evaluation.report import content
from generation.statements import validation
from tests import team
from tests.access.scene import rating
from tests.annotator.test_loop import QUERIES, Tab
from tests.team import NO, yes
from tests.training.cast import Caller, add_known, texts


def is_check(task):
    return not task["item"]["text"].startswith("Message")


@pytest.fixture
def main(project):
    team.add_items(project, 12)
    return rounds.open_round(project, "main")


def test_one_in_each_run_is_a_check_once_and_at_places_of_ones_own(project, main):
    add_known(project, "check", 3)
    add_known(project, "attention", 1)
    checks.set_rate(main, 3)
    places = set()
    for name in ("ada", "bo", "cy"):
        done = Caller(project, name).work(main)
        assert len(done) == len(set(texts(done))) == 16
        assert [sum(map(is_check, done[at : at + 3])) for at in range(0, 15, 3)] == [1, 1, 1, 1, 0]
        places.add(tuple(map(is_check, done)))
    assert len(places) > 1


def test_nothing_that_reaches_a_rater_tells_a_check_from_a_task(client, project, main):
    add_known(project, "check", 2, explanation="A secret.")
    add_known(project, "attention", 2)
    checks.set_rate(main, 4)
    ada, seen, ids = Caller(project, "ada"), {True: set(), False: set()}, []
    client.force_login(ada.user)

    def tally():
        return ada.ask("get", f"rounds/{main.pk}/tally/").json()

    total = tally()["left"]
    while (reply := ada.next(main)).status_code == 200:
        held = reply.json()
        assert (tally()["answered"], tally()["left"]) == (len(ids), total - len(ids))
        assert re.fullmatch(r"en-\d+", held["item"]["id"])
        page = client.get(f"/label/{main.pk}/{held['id']}/").text
        replies = [reply.text, ada.put(held, yes()).text, ada.put(held, NO).text]
        back = client.get(f"/label/{main.pk}/{held['id']}/").text
        assert not ids or f"/label/{main.pk}/{ids[-1]}/" in page
        assert {json.loads(one)["round"] for one in replies} == {main.pk}
        blanked = "".join([page, back, *replies]).replace(held["item"]["text"], "")
        blanked = re.sub(r"\w{20,}|\d+|this one .*?\.", "", blanked)
        seen[is_check(held)] |= {blanked} if ids else set()  # the first has no Back
        ids.append(held["id"])
    assert len(seen[True]) == 1 and seen[True] == seen[False]
    assert total > 12 and ids == list(range(ids[0], ids[0] + total))
    history = ada.ask("get", f"rounds/{main.pk}/assignments/").json()["results"]
    assert [one["id"] for one in history] == ids[::-1]
    assert (
        ada.next(main.companion).status_code == client.get(f"/label/{main.companion_id}/").status_code == 404
    )
    assert ada.ask("get", "projects/study/rounds/").json()["count"] == 1
    assert {(one.right, one.asked) for one in Mark.objects.all()} == {(2, 2)}  # as revised


def test_closing_and_reopening_treat_a_held_check_like_a_task(project, main):
    add_known(project, "check")
    checks.set_rate(main, 2)
    ada = Caller(project, "ada")
    while not is_check(held := ada.next(main).json()):
        ada.put(held, NO)
    assert ada.next(main).json()["id"] == held["id"]
    round_control.set_status(main, Round.Status.CLOSED)
    assert ada.ask("get", f"assignments/{held['id']}/").json()["state"] == "expired"
    assert ada.put(held, NO).json()["counted"] is False
    round_control.set_status(main, Round.Status.OPEN)
    assert ada.ask("get", f"assignments/{held['id']}/").json()["counted"] is True


def test_checks_keep_to_the_language_at_hand_and_to_opt_outs(project):
    team.add_items(project, 4, ["en", "it"])
    main = rounds.open_round(project, "main")
    add_known(project, "check", 2, language="it")
    add_known(project, "check", 2, language="it", target="WOMEN")
    checks.set_rate(main, 2)
    ada = Caller(project, "ada")
    Preferences.objects.create(rater=rater_for(project, ada.user), avoided=["WOMEN"])
    done = ada.work(main)
    assert sorted(texts(filter(is_check, done))) == ["check 0 in it", "check 1 in it"]
    assert [one["item"]["language"] for one in done] == ["en"] * 4 + ["it"] * 6
    assert not any(map(is_check, Caller(project, "bo", languages=["en"]).work(main)))


def test_no_one_has_an_item_both_as_a_check_and_for_real(project):
    team.add_items(project, 1)
    main = rounds.open_round(project, "main", overlap=1)
    known.add_one(known.draft(main.schema, "check", NO, item=Item.objects.get()))
    checks.set_rate(main, 2)
    assert "Held back" in checks.notes(main)[-1]
    ada, bo = Caller(project, "ada"), Caller(project, "bo")
    assert texts(ada.work(main)) == ["Message 0 in en"]
    team.add_items(project, 4, start=1)
    assert "Message 0 in en" not in texts(ada.work(main))
    team.add_items(project, 4, start=5)
    assert texts(bo.work(main)).count("Message 0 in en") == 1 == Mark.objects.count()

    exclusions.leave_out(main, rater_for(project, ada.user), "Careless", None)
    team.add_rows(project, [{"id": "twin", "language": "en", "text": "message 0 in EN"}])
    assert sorted(texts(bo.work(main))) == [f"Message {n} in en" for n in range(1, 5)]
    assert len(Caller(project, "cy").work(main)) == 2


def test_a_check_adds_few_queries_to_the_loop(client, project):
    team.add_items(project, 60)
    main = rounds.open_round(project, "main")
    add_known(project, "check", 6)
    checks.set_rate(main, 4)
    tab = Tab(client, project, main, "ada")
    tab.send()
    usual, counts = QUERIES + (connection.vendor == "postgresql"), tab.usual_queries(12)
    assert min(counts) == usual and usual < max(counts) <= usual + 2


def test_the_results_point_at_the_careless_and_the_inattentive_alone(project, main):
    add_known(project, "check", 8)
    (attention,) = add_known(project, "attention", values=yes())
    checks.set_rate(main, 2)

    def careful(task):
        if task["item"]["text"] == "check 0 in en":
            return NO | {"hs_implicit": "YES"}
        return yes() if task["item"]["text"] == attention.text else NO

    for name, values in {"ada": careful, "bo": NO, "cy": yes()}.items():
        Caller(project, name).work(main, values)
    boss, url = Caller(project, "boss", "lead"), f"projects/study/rounds/{main.pk}/checks/"
    rows = boss.ask("get", f"{url}people/").json()["results"]
    assert [(one["name"], one["right"], one["asked"], one["attention_failed"]) for one in rows] == [
        ("bo", 16, 16, 1),
        ("cy", 8, 16, 0),
        ("ada", 15, 16, 0),
    ]
    assert boss.ask("get", url).json()["summary"] == (
        "Look at the work of bo and cy. bo failed 1 of 1 attention check. "
        "cy got 50% right on 8 hidden checks, where the others got 96%."
    )
    known.retire(attention)
    assert [one.rater.name for one in check_results.by_rater(main).values() if one.concern] == ["cy"]


def campaign(project, opened, people):
    """Each answer depends on the person and the text alone."""
    for round in opened:
        for person in people:

            def values(task, round=round, name=person.user.username):
                chance = random.Random(name + task["item"]["text"])
                if round.kind == "study":
                    return rating() | {"preferred": chance.choice([1, 2])}
                return {"verdict": "ACCEPT"} if round.kind == "validation" else chance.choice([NO, yes()])

            person.work(round, values)


def everything(project, opened, boss, folder):
    """Every export, report, count and release, without the times."""
    pilot, main, checked, study = opened
    tables = [("items", None), ("gold", None), ("outputs", None), ("ratings", study.name)]
    tables += [(what, round.name) for round in (pilot, main, checked) for what in ("answers", "items")]
    found = {str(one): list(exports.table(project, *one, with_votes=True)[1]) for one in tables}
    found |= {round.name: of_round.report(round) for round in opened} | {"report": content.build(project)}
    paths = ["rounds/", "exports/", "items/", "standing/", "adjudication/overview/"]
    paths += [
        f"items/{pk}/{part}"
        for pk in Item.objects.values_list("pk", flat=True)[:2]
        for part in ("", "history/")
    ]
    paths += [f"rounds/{round.pk}/{part}/" for round in opened for part in ("progress", "people")]
    for path in paths:
        reply = boss.ask("get", f"projects/study/{path}")
        assert reply.status_code == 200, path
        found[path] = reply.json()
    folder.mkdir()
    choices = Choices("v1", "CC0", "Messages.", pending="keep", names="mask", splits="train=50,test=50")
    contents.write(plans.make_plan(project, choices), folder, unwatched)
    released = [path for path in folder.rglob("*") if path.suffix in (".csv", ".jsonl", ".md")]
    assert released
    found |= {str(path.relative_to(folder)): path.read_text() for path in released}
    return {
        key: re.sub(r"\d{4}-\d\d-\d\d[T ][\d:.+Z]+", "", json.dumps(one, default=str))
        for key, one in found.items()
    }


def test_every_export_and_report_is_the_same_with_and_without_checks_and_training(
    project, csv_file, tmp_path
):
    items = team.add_items(project, 4, implied_statement="They are all alike.")
    replies = [(item.key, "en", "m", name, f"Reply {name}") for item in items for name in "AC"]
    team.command(
        "import_outputs", "study", csv_file(("item", "language", "model", "condition", "text"), *replies)
    )
    opened = [
        rounds.open_round(project, "pilot", "pilot"),
        rounds.open_round(project, "main", overlap=2),
        validation.open_validation(project),
        studies.open_study(project, "ratings", conditions=["A", "C"], overlap=2).round,
    ]
    people, boss = (
        [Caller(project, name, "annotator", "evaluator") for name in ("ada", "bo")],
        Caller(project, "boss", "lead"),
    )
    for person in people:
        rater_for(project, person.user)

    with transaction.atomic():
        campaign(project, opened, people)
        without = everything(project, opened, boss, tmp_path / "without")
        transaction.set_rollback(True)

    for use in ("check", "attention", "training"):
        add_known(project, use)
        add_known(project, use, values={"verdict": "NO_STATEMENT"}, schema=opened[2].schema.name)
        add_known(project, use, values={"preferred": 2}, schema=opened[3].schema.name, replies=["One", "Two"])
    trainings = [
        courses.open_training(project, f"for {one.name}", one.schema, pass_mark=0, gates=[one.pk])
        for one in opened[1:]
    ]
    for training, values in zip(trainings, (NO, {"verdict": "NO_STATEMENT"}, rating()), strict=True):
        for person in people:
            person.work(training, values)
    for round in opened:
        checks.set_rate(round, 2)
    campaign(project, opened, people)
    assert [Assignment.objects.filter(round=round.companion).count() for round in opened] == [4] * 4
    found = everything(project, opened, boss, tmp_path / "with")
    assert found.keys() == without.keys()
    for key, text in found.items():
        assert text == without[key], key


def test_a_task_that_reopens_is_stranded_if_the_only_one_left_had_it_as_a_check(project):
    team.add_items(project, 1)
    main = rounds.open_round(project, "main", overlap=1)
    known.add_one(known.draft(main.schema, "check", NO, item=Item.objects.get()))
    checks.set_rate(main, 2)
    ada, bo = Caller(project, "ada"), Caller(project, "bo")
    ada.work(main)
    team.add_items(project, 4, start=1)
    assert "Message 0 in en" in texts(bo.work(main))
    exclusions.leave_out(main, rater_for(project, ada.user), "Careless", None)
    assert bo.work(main) == []
    assert [task.key for task in round_control.stranded(main, "en")] == ["en-0"]
    Caller(project, "cy")
    assert progress.of_round(main).total("stranded") == 0


def test_a_text_whose_answer_someone_met_in_training_is_no_check_for_them(project, main):
    (taught,) = add_known(project, "training")
    training = courses.open_training(project, "first", main.schema)
    known.retire(taught)
    known.add_one(known.draft(main.schema, "check", NO, language="en", fields={"text": taught.text}))
    checks.set_rate(main, 2)
    ada = Caller(project, "ada")
    assert texts(ada.work(training)) == [taught.text]
    assert taught.text not in texts(ada.work(main))
    assert taught.text in texts(Caller(project, "bo").work(main))


def test_opting_out_takes_back_a_check_by_its_own_target(project):
    for at, target in enumerate(("MIGRANTS", "WOMEN")):
        team.add_items(project, 3, start=3 * at, target=target)
    main = rounds.open_round(project, "main")
    add_known(project, "check", target="WOMEN")
    checks.set_rate(main, 2)
    ada = Caller(project, "ada")
    while not is_check(held := ada.next(main).json()):
        ada.put(held, NO)
    for target, state in ("MIGRANTS", "open"), ("WOMEN", "expired"):
        preferences.save(rater_for(project, ada.user), blur=False, avoided=[target])
        assert ada.ask("get", f"assignments/{held['id']}/").json()["state"] == state


def test_a_check_in_hand_is_marked_once_its_rater_counts_again(project, main):
    add_known(project, "check")
    checks.set_rate(main, 2)
    ada = Caller(project, "ada")
    while not is_check(held := ada.next(main).json()):
        ada.put(held, NO)
    exclusions.leave_out(main, rater_for(project, ada.user), "Careless", None)
    assert ada.put(held, NO).json()["counted"] is False
    exclusions.count_again(main, rater_for(project, ada.user), None)
    assert ada.ask("get", f"assignments/{held['id']}/").json()["counted"] and Mark.objects.count() == 1


def test_comments_and_flags_on_checks_and_training_items_reach_the_lead(project, main, as_lead):
    add_known(project, "check")
    add_known(project, "training")
    training, ada = courses.open_training(project, "first", main.schema), Caller(project, "ada")
    checks.set_rate(main, 2)
    ada.ask("post", f"assignments/{ada.next(training).json()['id']}/skip/", flagged=True)
    while not is_check(held := ada.next(main).json()):
        ada.put(held, NO)
    ada.ask("put", f"assignments/{held['id']}/answer/", values=NO, comment="Both <answers> fit.")
    page = as_lead.get(reverse("round_checks", args=["study", main.pk])).text
    assert "Both &lt;answers&gt; fit." in page and "check 0 in en" in page
    page = as_lead.get(reverse("training_round", args=["study", training.pk])).text
    assert "flagged" in page and "training 0 in en" in page


def test_the_guidelines_do_not_list_the_hidden_round_of_checks(project, main, as_lead):
    add_known(project, "check")
    checks.set_rate(main, 2)
    assert "used in main</p>" in as_lead.get("/p/study/guidelines/").text
    listed = Caller(project, "boss", "lead").ask("get", "projects/study/guidelines/").json()["results"]
    assert listed[0]["rounds"] == [main.pk]


def test_retiring_a_check_is_logged_once(project):
    one = add_known(project, "check", 1)[0]
    known.retire(one)
    known.retire(one)
    assert project.events.filter(text=f"Retired known item {one.pk}.").count() == 1

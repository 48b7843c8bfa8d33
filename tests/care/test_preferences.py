"""Blurring and opting out, in rounds, studies and adjudication."""

import pytest

from annotator import adjudication, assignment, desks, progress, round_control, rounds
from annotator.care import caps, consenting, preferences
from annotator.models import Item, Round
from annotator.raters import rater_for
from tests import team
from tests.api.callers import STUDY, Caller, fault
from tests.care.moves import add_groups, send, signed_in, task_url


@pytest.fixture
def round(project):
    add_groups(project)
    return rounds.open_round(project, "main", overlap=2)


def choose(project, user, *avoided, blur=False):
    preferences.save(rater_for(project, user), blur=blur, avoided=avoided)
    return user


def test_a_group_that_is_opted_out_of_is_taken_back_and_never_handed_again(project, round):
    ada = team.member(project, "ada")
    caller, client, held = Caller(ada), signed_in(ada), team.take(ada, round)
    group = held.task.item.target
    assert fault(caller.patch(f"{STUDY}/preferences/", {"avoided": ["NOBODY"]})) == (400, "avoided")
    assert caller.patch(f"{STUDY}/preferences/", {"avoided": [group]}).json()["targets"] == [
        "MIGRANTS",
        "WOMEN",
    ]
    assert round.tasks.get(pk=held.task_id).free == 2
    assert held.task.text not in client.get(f"/label/{round.pk}/{held.pk}/", follow=True).text
    assert assignment.tally(desks.desk_in(ada, round.pk)).left == 2
    team.label_all(ada, round, team.NO)
    answered = round.assignments.filter(state="answered")
    assert answered.count() == 2 and not answered.filter(task__item__target=group).exists()
    assert team.take(ada, round) == "finished"


def test_a_study_heeds_opt_outs_and_blurs_the_replies(project, csv_file):
    add_groups(project, 1)
    rows = [(item.key, "en", "m", name, f"Reply {name}") for item in Item.objects.all() for name in "AC"]
    team.command(
        "import_outputs", "study", csv_file(("item", "language", "model", "condition", "text"), *rows)
    )
    study = Round.objects.get(pk=team.command_json("open_study", "study", "s", "--conditions", "A,C")["id"])
    eva = choose(project, team.member(project, "eva", "evaluator"), "MIGRANTS", blur=True)
    client = signed_in(eva)
    page = client.get(f"/label/{study.pk}/", follow=True).text
    assert "Message 1 in en" in page and page.count("data-veiled inert") == 3
    assert "You have finished" in send(client, page, action="skip")


def test_blurring_is_in_the_first_response_and_in_the_history(project, round):
    ada = team.member(project, "ada")
    client = signed_in(ada)
    page = client.get(f"/label/{round.pk}/", follow=True).text
    assert "data-veiled" not in page and "It never counts against you" in page
    client.post("/p/study/preferences/", {"blur": "on"})
    assert "data-veiled inert" in send(client, page)
    assert '<details class="folded">' in client.get(f"/label/{round.pk}/history/").text
    choose(project, ada, "MIGRANTS", "WOMEN")
    assert "data-veiled inert" in client.get(task_url(page)).text


def test_the_lead_is_warned_and_can_close_short_what_opt_outs_put_out_of_reach(project, round):
    ada, bo = team.member(project, "ada"), team.member(project, "bo")
    pilot = rounds.open_round(project, "pilot", "pilot", sample=4)
    assert progress.of_round(round).warnings == [] and progress.of_round(pilot).wanted == 8
    choose(project, bo, "WOMEN")
    (warning,) = progress.of_round(round).warnings
    assert "“WOMEN”" in warning and "MIGRANTS" not in warning and progress.of_round(pilot).wanted == 6
    assert not round_control.stranded(round, "en").exists()
    for where in (round, pilot):
        team.label_all(ada, where, team.NO)
    assert [task.item.target for task in round_control.stranded(round, "en")] == ["WOMEN"] * 2
    assert round_control.close_short(round, "en") == 2
    for where in (round, pilot):
        team.label_all(bo, where, team.NO)
        assert progress.of_round(where).finished and progress.of_round(where).warnings == []


@pytest.fixture
def judge(project, round):
    """An adjudicator, for whom a question on every item waits."""
    for name, values in {"ada": team.NO, "bo": team.NO | {"hs_implicit": "YES"}}.items():
        team.label_all(team.member(project, name), round, values)
    return team.member(project, "judge", "adjudicator")


def test_an_adjudicator_is_handed_no_group_that_they_opted_out_of(project, judge, as_lead):
    choose(project, judge, "MIGRANTS", blur=True)
    caller, client = Caller(judge), signed_in(judge)
    assert {one["item"]["id"] for one in caller.read(f"{STUDY}/adjudication/")["results"]} == {"en-2", "en-3"}
    shunned = adjudication.queue(project, []).filter(task__item__target="MIGRANTS")[0]
    assert caller.get(f"{STUDY}/adjudication/{shunned.task_id}/hs_implicit/").status_code == 404
    page = client.get(f"/p/study/adjudication/{shunned.task_id}/hs_implicit/", follow=True).text
    assert "2 questions to decide" in page and shunned.task.text not in page and "data-veiled inert" in page
    assert "Nothing is left to decide" in send(client, send(client, page))
    assert client.get("/p/study/adjudication/").text.count('<details class="folded">') == 2
    assert "every adjudicator has opted out of: MIGRANTS" in as_lead.get("/p/study/adjudication/").text


def test_consent_and_the_cap_cover_adjudicators(project, judge):
    consenting.publish(project, consenting.defaults())
    caps.set_pace(project, daily_cap=1)
    caller, client = Caller(judge), signed_in(judge)
    task = adjudication.queue(project, [])[0].task_id
    for route in ("", "decisions/", f"{task}/hs_implicit/"):
        assert caller.get(f"{STUDY}/adjudication/{route}").json()["code"] == "consent_required"
    for route in ("", "next/", f"{task}/hs_implicit/"):
        assert (
            client.get(f"/p/study/adjudication/{route}", follow=True).wsgi_request.path == "/p/study/consent/"
        )
    client.post("/p/study/consent/", {"choice": "agree", "version": 1, "language": "en"})
    page = client.get("/p/study/adjudication/next/", follow=True).text
    assert "local emergency number" in page
    after = send(client, page)
    assert 'data-refused="daily_cap"' in after and "Your decision is saved" in after
    assert caller.get(f"{STUDY}/adjudication/").json()["code"] == "daily_cap"
    assert caller.read(f"{STUDY}/adjudication/decisions/")["count"] == 1

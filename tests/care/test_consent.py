"""Consent, support, the daily cap, and demographic questions."""

from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext

from annotator import rounds
from annotator.care import caps, consenting, demographics, erasure, preferences
from annotator.models import Assignment, Consent, Demographics, Preferences
from annotator.raters import rater_for
from tests import team
from tests.api.callers import STUDY, Caller, fault
from tests.care.moves import add_groups, rows_of, send, signed_in

TEXTS = {"en": {"consent": "You may stop.", "warning": "Hate ahead."}}
AGREE = {"version": 1, "language": "en", "agreed": True}


@pytest.fixture
def round(project):
    add_groups(project, 3)
    return rounds.open_round(project, "main", overlap=2)


@pytest.fixture
def ada(project):
    return team.member(project, "ada")


def refusal(caller, round):
    reply = caller.post(f"/api/v1/rounds/{round.pk}/next/")
    return reply.json()["code"] if reply.status_code == 403 else reply.status_code


def test_the_api_hands_out_nothing_until_the_version_in_force_is_agreed_to(round, lead, ada):
    boss, caller = Caller(lead), Caller(ada)
    assert boss.post(f"{STUDY}/consent-texts/", {}).json()["texts"].keys() == {"en", "es", "it"}
    assert refusal(caller, round) == "consent_required" and not round.assignments.exists()
    assert [one["username"] for one in boss.read(f"{STUDY}/consents/missing/")["results"]] == ["ada"]
    assert fault(caller.put(f"{STUDY}/consent/", AGREE | {"language": "de"})) == (400, "language")
    for _ in range(2):
        assert caller.put(f"{STUDY}/consent/", AGREE).json()["agreed"] is True
    assert refusal(caller, round) == 200

    caller.put(f"{STUDY}/consent/", AGREE | {"agreed": False})
    assert refusal(caller, round) == "consent_declined" and round.assignments.get().state == "expired"
    for _ in range(2):
        assert boss.post(f"{STUDY}/consent-texts/", {"texts": TEXTS}).json()["version"] == 2
    assert refusal(caller, round) == "consent_required"
    assert caller.put(f"{STUDY}/consent/", AGREE).status_code == 409
    caller.put(f"{STUDY}/consent/", AGREE | {"version": 2})
    records = [
        (one["version"], one["agreed"], one["replaced"]) for one in boss.read(f"{STUDY}/consents/")["results"]
    ]
    assert records == [(2, True, False), (1, False, False), (1, True, True)]
    assert {row["rater"] for row in rows_of(boss.get(f"{STUDY}/consents/download/"))} == {
        ada.raters.get().pseudonym
    }

    boss.post(f"{STUDY}/consent-texts/stop/")
    assert refusal(Caller(team.member(round.project, "bo")), round) == 200


def test_an_answer_in_hand_is_saved_when_a_gate_has_shut_meanwhile(project, round, ada):
    client = signed_in(ada)
    page = client.get(f"/label/{round.pk}/", follow=True).text
    consenting.publish(project, TEXTS)
    after = send(client, page)
    assert 'data-refused="consent_required"' in after and "Saved" in after
    assert round.assignments.get().counted
    assert "Hate ahead." in client.get(f"/label/{round.pk}/", follow=True).text


def test_half_a_language_is_refused_and_what_was_typed_stays(project, as_lead):
    page = as_lead.post("/p/study/well-being/consent/", {"consent_en": "My words"}).text
    assert "English has no content warning" in page and "My words" in page
    assert not project.consent_texts.exists()


def test_people_read_the_texts_in_the_language_that_they_work_in(project, lead):
    team.add_items(project, 1, ["en", "es"])
    round = rounds.open_round(project, "main")
    consenting.publish(project, consenting.defaults())
    client = signed_in(team.member(project, "eva", languages=["es"]))
    assert "Participar es decisión tuya" in client.get(f"/label/{round.pk}/", follow=True).text
    assert "Partecipare" in client.get("/p/study/consent/?language=it").text
    client.post("/p/study/consent/", {"choice": "agree", "version": 1, "language": "es"})
    assert "línea de ayuda" in client.get(f"/label/{round.pk}/", follow=True).text
    Caller(lead).patch(f"{STUDY}/well-being/", {"support": {"en": "Write to the lab."}})
    for url in (f"/label/{round.pk}/", f"/label/{round.pk}/history/"):
        assert "Write to the lab." in client.get(url, follow=True).text


def test_the_cap_counts_a_days_answers_in_all_rounds_and_no_skip_or_edit(project, round, lead, ada):
    pilot, caller = rounds.open_round(project, "pilot", "pilot", sample=3), Caller(ada)
    assert Caller(lead).patch(f"{STUDY}/well-being/", {"daily_cap": 2}).json()["daily_cap"] == 2
    caller.post(f"/api/v1/assignments/{team.take(ada, round).pk}/skip/", {})
    first = team.take(ada, round)
    for values in (team.NO, team.yes()):
        team.send(first, values)
    in_hand = team.take(ada, round)
    team.send(team.take(ada, pilot), team.NO)
    assert refusal(caller, round) == refusal(caller, pilot) == "daily_cap"
    assert team.send(in_hand, team.NO).counted
    assert caller.read(f"{STUDY}/support/")["done_today"] == 3
    assert "That is enough for today" in signed_in(ada).get(f"/label/{round.pk}/").text
    Assignment.objects.update(done_at=F("done_at") - timedelta(days=1))
    assert refusal(caller, round) == 200


def test_consent_and_the_cap_cost_the_loop_a_query_each_and_preferences_none(project, round, ada):
    client, rater = signed_in(ada), rater_for(project, ada)
    team.add_items(project, 40, start=10)
    page = client.get(f"/label/{round.pk}/", follow=True).text

    def queries():
        nonlocal page
        with CaptureQueriesContext(connection) as asked:
            page = send(client, page)
        return sum("SAVEPOINT" not in query["sql"] for query in asked)

    plain = min(queries(), queries())  # one may go round the end of the tasks
    consenting.publish(project, TEXTS)
    consenting.answer(project, rater, **AGREE)
    caps.set_pace(project, daily_cap=50, work_minutes=30)
    preferences.save(rater, blur=True, avoided=["WOMEN"])
    assert min(queries(), queries()) == plain + 2


def test_demographics_are_optional_changeable_and_leave_only_by_pseudonym(project, lead, as_lead, ada):
    as_lead.post("/p/study/well-being/", {"action": "default_questions"})
    client, caller = signed_in(ada), Caller(ada)
    assert client.get("/p/study/preferences/").text.count("Prefer not to say") == len(demographics.DEFAULTS)
    client.post("/p/study/preferences/", {"about-age": "25–34", "about-first_language-unsaid": "on"})
    assert caller.read(f"{STUDY}/demographics/")["answers"] == {
        "age": "25–34",
        "first_language": "prefer_not_to_say",
    }
    assert fault(caller.put(f"{STUDY}/demographics/", {"answers": {"age": "7"}})) == (400, "age")
    caller.put(f"{STUDY}/demographics/", {"answers": {"age": "65+"}})

    as_lead.post("/p/study/well-being/", {"action": "questions", "questions": "region: Where?\n- North"})
    (row,) = rows_of(as_lead.get("/p/study/well-being/demographics/"))
    assert row == {"rater": ada.raters.get().pseudonym, "region": "", "age": "65+"}
    assert project.events.filter(topic="exports", actor="lead", text__contains="demographic").count() == 1
    client.post("/p/study/preferences/", {"action": "delete"})
    assert not Demographics.objects.exists()


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("a: One?\nHow old?", "Line 2: expected"),
        ("- North", "Line 1: expected"),
        ("a: One?\na: Two?", "Question 2, “a”: another column"),
        ("Your age: How old?", "its name must be"),
        ("a: One?\n- Prefer not to say", "which every question gets"),
    ],
)
def test_a_faulty_question_is_named(project, as_lead, source, said):
    assert said in as_lead.post("/p/study/well-being/", {"action": "questions", "questions": source}).text
    assert demographics.questions(project) == []


def test_forgetting_takes_one_persons_records_and_no_others(project, ada):
    consenting.publish(project, TEXTS)
    demographics.set_questions(project, demographics.DEFAULTS)
    gone, kept = (rater_for(project, user) for user in (ada, team.member(project, "bo")))
    for rater in (gone, kept):
        consenting.answer(project, rater, **AGREE)
        preferences.save(rater, blur=True, avoided=[])
        demographics.save(rater, {"age": "65+"})
    erasure.forget(gone)
    assert [model.objects.get().rater for model in (Consent, Preferences, Demographics)] == [kept] * 3

"""Public links: how people come in, what they can reach, and how each visit ends."""

import re

import pytest
from django.test import Client

from annotator import progress, round_control, rounds, slots
from annotator.care import consenting, demographics, preferences
from annotator.crowd import erasure, links, places, roster
from annotator.models import Participant, PublicLink, Rater, Round
from annotator.training import courses, known
from counterscope.core.models import User
from tests import team
from tests.access.acts import PARAMETER
from tests.access.visitors import routes, undone
from tests.api.callers import STUDY, Caller, fault
from tests.care.moves import ANSWER, add_groups, rows_of, send, signed_in, task_url

CODE = "C0DE1234"


@pytest.fixture
def round(project):
    add_groups(project)
    return rounds.open_round(project, "main", overlap=2)


@pytest.fixture
def link(round):
    settings = {
        "completion_code": CODE,
        "screened_out_code": "SORRY",
        "return_url": "https://example.org/done",
    }
    return links.save(PublicLink(round=round), quota=2, most_participants=2, **settings)


def address(link, name="p1"):
    return f"/take-part/{link.key}/?PROLIFIC_PID={name}&STUDY_ID=st&SESSION_ID=se"


def enter(link, name="p1", client=None):
    client = client or Client()
    return client, client.post(address(link, name), follow=True).text


def outcome(page):
    return re.search(r'data-outcome="(\w+)"', page)[1]


def consent(client, link, choice):
    given = {"choice": choice, "version": 1, "language": "en"}
    return client.post(f"/p/study/consent/?round={link.round_id}", given, follow=True).text


def test_the_code_comes_with_the_last_answer_of_the_quota_and_the_lead_can_pay(link, as_lead, lead):
    client, page = enter(link)
    assert "2 left" in page
    page = send(client, page, action="skip")
    assert "2 left" in page
    page = send(client, page)
    assert "1 left" in page and CODE not in page and "example.org" not in page
    end = send(client, page)
    assert outcome(end) == "complete" and CODE in end and "https://example.org/done" in end
    assert CODE in send(client, page)  # sent again, as after a lost reply
    links.save(link, quota=3, completion_code="OTHER")
    assert CODE in enter(link)[1]

    (row,) = rows_of(as_lead.get(f"{link.get_absolute_url()}participants/"))
    wanted = {"participant_id": "p1", "study_id": "st", "session_id": "se", "answered": "2", "skipped": "1"}
    assert row.items() >= (wanted | {"code": CODE, "outcome": "complete", "browsers": "2"}).items()
    (listed,) = Caller(lead).read(f"{STUDY}/rounds/{link.round_id}/links/{link.pk}/participants/")["results"]
    assert listed["ended_at"] >= listed["last_answer_at"] >= listed["started_at"]
    assert {one["rater"] for one in team.command_json("export", "study", "answers")} == {row["rater"]}
    assert "p1" not in team.command("export", "study", "answers", "--names", "--json")
    assert [user.username for user in as_lead.get("/p/study/people/").context["members"]] == ["lead"]


@pytest.mark.parametrize(
    ("query", "status", "said"),
    [
        ("PROLIFIC_PID={{%PROLIFIC_PID%}}", 400, "placeholder where PROLIFIC_PID"),
        ("PROLIFIC_PID=p1&SESSION_ID=%7B%7B%25SESSION_ID%25%7D%7D", 400, "placeholder where SESSION_ID"),
        ("workerId=p1", 400, "has no PROLIFIC_PID"),
        ("PROLIFIC_PID=a%00b", 400, "is not an id"),
        ("PROLIFIC_PID=" + "a" * 129, 400, "is not an id"),
    ],
)
def test_a_faulty_address_is_refused_with_its_cause(client, link, query, status, said):
    for ask in (client.get, client.post):
        reply = ask(f"/take-part/{link.key}/?{query}")
        assert reply.status_code == status and said in reply.text
    assert not Participant.objects.exists()


def test_looking_at_the_link_writes_nothing(client, link):
    with undone() as writes:
        assert "Content warning" in client.get(address(link)).text
    assert writes == []


def test_a_participant_is_a_stranger_on_every_other_route(project, link):
    other = rounds.open_round(project, "pilot", "pilot", sample=2)
    theirs = team.take(team.member(project, "ada"), link.round)
    client, stranger = enter(link)[0], Client()

    def opened(pk):
        for route in routes():
            url = "/" + PARAMETER.sub(lambda found: "study" if "slug" in found[0] else str(pk), route)
            if client.get(url).status_code != stranger.get(url).status_code:
                yield route

    own_pages = {f"p/<slug:slug>/{page}/" for page in ("preferences", "withdraw")}
    assert set(opened(other.pk)) == own_pages
    assert client.get(f"/label/{link.round_id}/{theirs.pk}/").status_code == 404
    assert client.post(f"/api/v1/rounds/{link.round_id}/next/").status_code == 401
    for url in ("/account/", "/projects/new/"):
        assert client.post(url, {"action": "token", "name": "x"})["Location"].startswith("/login/")


def test_an_id_reaches_no_account_and_no_work_under_another_link(link, lead):
    client, page = enter(link, "lead", signed_in(lead))
    send(client, send(client, page))
    first = Participant.objects.get()
    assert first.rater.user != lead and not first.rater.user.is_active
    assert client.get("/p/study/")["Location"].startswith("/login/")

    second = links.save(PublicLink(round=link.round), quota=4, most_participants=1)
    client, again = enter(second, "lead")
    assert "0 answered" in again and client.get(task_url(page)).status_code == 404
    assert outcome(send(client, send(client, again))) == "cut_short"
    assert [task.answers for task in link.round.tasks.all()] == [1] * 4  # no item has their vote twice


def test_one_id_by_two_links_votes_once_even_from_a_tab_whose_task_was_taken_back(project):
    team.add_items(project, 1)
    round = rounds.open_round(project, "main", overlap=2)
    first, second = (links.save(PublicLink(round=round), quota=1, most_participants=1) for _ in range(2))
    tab = enter(first)
    slots.release(round.assignments.all())
    send(*enter(second))
    send(*tab)
    assert list(round.assignments.order_by("pk").values_list("state", flat=True)) == ["surplus", "answered"]


def test_another_browser_resumes_but_neither_reads_nor_changes_what_came_before(project, link):
    links.save(link, quota=4)
    consenting.publish(project, consenting.defaults())
    demographics.set_questions(project, [{"name": "town", "text": "Where?", "options": []}])
    own, _ = enter(link)
    assert "Where?" in consent(own, link, "agree")
    first = own.post("/p/study/preferences/", {"about-town": "Tartu"}, follow=True).text
    held = send(own, first)
    assert task_url(first) in own.get(f"/label/{link.round_id}/history/").text
    assert task_url(enter(link, client=own)[1]) == task_url(held) and Participant.objects.get().browsers == 1

    other, page = enter(link)
    rater = Rater.objects.get()
    assert task_url(page) == task_url(held) and "1 answered" in page
    assert task_url(first) not in page + other.get(f"/label/{link.round_id}/history/").text
    assert other.get(task_url(first)).status_code == 302
    assert other.post(task_url(first), ANSWER | {"q:hs_implicit": "YES"}).status_code == 409
    preferences.save(rater, blur=False, avoided=["WOMEN"])
    assert not re.search("Tartu|checked", other.get("/p/study/preferences/").text)
    for data in ({"about-town": "Oslo"}, {"action": "delete"}):
        other.post("/p/study/preferences/", data)
    consent(other, link, "decline")
    other.post("/p/study/withdraw/", {"wish": "everything"})
    rater = Rater.objects.get()
    assert (rater.demographics.answers, rater.preferences.avoided) == ({"town": "Tartu"}, ["WOMEN"])
    assert rater.consents.get().agreed and not rater.withdrawn_at
    send(own, held)
    assert [one.values for one in rater.assignments.filter(state="answered")] == [team.NO] * 2
    assert "Tartu" not in own.get("/p/study/preferences/").text  # the first to come may be the guesser


def test_declining_ends_the_visit_and_frees_the_place(project, link):
    consenting.publish(project, consenting.defaults())
    decliner, _ = enter(link)
    enter(link, "p2")
    assert "This study is full" in enter(link, "p3")[1] and Participant.objects.count() == 2
    end = consent(decliner, link, "decline")
    assert outcome(end) == "declined" and "SORRY" in end and CODE not in end
    assert "I agree" in enter(link, "p3")[1]
    assert "This study is full" in consent(decliner, link, "agree")
    links.save(link, most_participants=3)
    assert task_url(decliner.get(f"/label/{link.round_id}/", follow=True).text)
    assert link.participants.filter(outcome="working", code="").count() == 3


def test_someone_who_finds_no_task_gets_no_completion_code(project, link):
    for name in ("ada", "bo"):
        team.label_all(team.member(project, name), link.round, team.NO)
    end = enter(link)[1]
    assert outcome(end) == "no_tasks" and CODE not in end


def test_the_training_that_gates_the_round_is_open_and_failing_it_is_an_end(project, link):
    gate = practice(link)

    def train(client, **answer):
        send(client, client.get(f"/label/{gate.pk}/", follow=True).text, **answer)
        return client.get(f"/label/{link.round_id}/", follow=True).text

    client, page = enter(link)
    assert f"/label/{gate.pk}/" in page
    assert "Go to the training" in train(client, **{"q:hs_implicit": "YES"})
    client.post(f"/label/{gate.pk}/again/")
    end = train(client, **{"q:hs_implicit": "YES"})
    assert outcome(end) == "failed" and CODE not in end
    assert "2 left" in train(enter(link, "p2")[0])


def test_closing_keeps_the_answer_in_hand_and_replacing_keeps_the_participants(link, lead):
    caller, api = Caller(lead), f"{STUDY}/rounds/{link.round_id}/links/{link.pk}/"
    client, page = enter(link)
    assert caller.post(f"{api}replace/").json()["url"].endswith("SESSION_ID={{%SESSION_ID%}}")
    assert Client().post(address(link)).status_code == 410
    link.refresh_from_db()
    assert task_url(enter(link, client=client)[1]) == task_url(page)
    caller.post(f"{api}close/")
    assert Client().post(address(link, "p2")).status_code == 410
    assert outcome(send(client, page)) == "cut_short"
    assert CODE in client.get(address(link), follow=True).text


def practice(link, **options):
    schema = link.round.schema
    known.add_one(known.draft(schema, "training", team.NO, language="en", fields={"text": "Practice"}))
    return courses.open_training(link.round.project, "practice", schema, gates=[link.round_id], **options)


def test_failing_frees_the_place_at_once_and_the_result_leads_to_the_code(link):
    gate = practice(link, tries=1)
    client, _ = enter(link)
    round_control.set_status(link.round, "closed")
    send(client, client.get(f"/label/{gate.pk}/", follow=True).text, **{"q:hs_implicit": "YES"})
    assert Participant.objects.get().outcome == "failed"
    assert f'href="/label/{link.round_id}/"' in client.get(f"/label/{gate.pk}/").text
    assert "SORRY" in client.get(f"/label/{link.round_id}/").text


@pytest.mark.parametrize("at_the_gate", [True, False])
def test_a_closed_training_ends_only_those_who_have_yet_to_pass_it(link, at_the_gate):
    gate = practice(link)
    passer, waiter = enter(link)[0], enter(link, "p2")[0]
    send(passer, passer.get(f"/label/{gate.pk}/", follow=True).text)
    url = f"/label/{gate.pk if at_the_gate else link.round_id}/"
    round_control.set_status(gate, "paused")
    assert "SORRY" not in waiter.get(url).text
    round_control.set_status(gate, "closed")
    assert outcome(waiter.get(url).text) == "no_tasks"
    assert task_url(passer.get(url, follow=True).text).startswith(f"/label/{link.round_id}/")
    assert Participant.objects.get(external_id="p1").outcome == "working"


def test_a_closed_training_that_comes_to_gate_the_round_ends_no_one_at_work(link):
    client, page = enter(link)
    send(client, page)
    round_control.set_status(practice(link), "closed")
    assert "not open to you" in client.get(f"/label/{link.round_id}/").text
    assert Participant.objects.get().outcome == "working"


def test_a_training_that_no_longer_gates_sends_them_on_to_their_round(link):
    gate = practice(link)
    client, _ = enter(link)
    url = task_url(client.get(f"/label/{gate.pk}/", follow=True).text)
    Round.objects.update(gate=None)
    assert client.post(url, ANSWER).url == f"/label/{link.round_id}/"
    assert client.get(f"/label/{2**70}/").url.startswith("/login/")


def test_closing_the_link_during_a_pause_gives_the_code(link):
    client, page = enter(link)
    send(client, page)
    round_control.set_status(link.round, "paused")
    links.set_closed(link, True)
    assert CODE in client.get(f"/label/{link.round_id}/").text


def test_someone_who_withdraws_is_listed_so_and_no_longer_waited_for(link, as_lead):
    client, _ = enter(link)
    client.post("/p/study/withdraw/", {"wish": "nothing"})
    (entry,) = roster.entries(link, list(roster.participants(link)))
    assert entry.outcome == "withdrawn" and entry.ended_at and places.expected(link.round, "en") == 1
    assert "withdrew" in as_lead.get(link.get_absolute_url()).text


def test_a_pause_is_no_end(link):
    client, page = enter(link)
    round_control.set_status(link.round, "paused")
    assert "This round is paused" in send(client, page) and Participant.objects.get().code == ""
    assert "no new participants" in enter(link, "p2")[1]


def test_a_links_settings_are_checked_and_its_parameter_and_languages_hold(project, lead):
    team.add_items(project, 1, ["en", "it"])
    round = rounds.open_round(project, "main")
    caller, api = Caller(lead), f"{STUDY}/rounds/{round.pk}/links/"
    given = {"quota": 5, "most_participants": 1, "id_parameter": "workerId", "languages": ["Italian"]}
    for wrong in (
        {"return_url": "javascript:alert(1)"},
        {"languages": ["es"]},
        {"id_parameter": "a b"},
        {"quota": 0},
    ):
        assert fault(caller.post(api, given | wrong)) == (400, *wrong)
    made, client = caller.post(api, given).json(), Client()
    page = client.post(made["url"] + "A1B2", follow=True).text
    assert "Message 0 in it" in page and made["completion_code"] in send(client, page)


def test_open_places_count_toward_the_overlap(link):
    assert (
        progress.of_round(link.round).warnings == [] and not round_control.stranded(link.round, "en").exists()
    )
    links.save(link, most_participants=1)
    assert "room for 1 participant" in progress.of_round(link.round).warnings[0]
    links.set_closed(link, True)
    assert round_control.stranded(link.round, "en").count() == 4


def test_withdrawing_and_being_forgotten_shut_the_way_in(link):
    client, page = enter(link)
    assert "You have withdrawn" in client.post("/p/study/withdraw/", {"wish": "identity"}).text
    assert "has withdrawn" in enter(link, client=client)[1]
    other, page = enter(link, "p2")
    erasure.forget(Participant.objects.get(external_id="p2").rater)
    assert other.get(task_url(page))["Location"].startswith("/login/")
    assert Participant.objects.get().external_id == "p1" and not User.objects.filter(is_active=True).exists()


def test_a_training_that_has_nothing_for_a_participant_ends_their_visit(project, link):
    fields = {"text": "Practice", "target": "WOMEN"}
    known.add_one(known.draft(link.round.schema, "training", team.NO, language="en", fields=fields))
    gate = courses.open_training(project, "practice", link.round.schema, gates=[link.round_id])
    client, _ = enter(link)
    client.post("/p/study/preferences/", {"avoided": ["WOMEN"]})
    end = client.get(f"/label/{gate.pk}/", follow=True).text
    assert outcome(end) == "no_tasks" and "SORRY" in end and CODE not in end
    client.post("/p/study/preferences/", {})
    assert task_url(client.get(f"/label/{gate.pk}/", follow=True).text)
    assert Participant.objects.get().outcome == "working"

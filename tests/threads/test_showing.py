"""What raters, adjudicators and leads see around a message."""

import gzip
import random
import re

import pytest
from django.db import connection

from annotator import rounds, shown_turns, threads
from annotator.care import preferences
from annotator.edits import change_item
from annotator.models import Item
from tests import team
from tests.annotator import test_loop
from tests.api.callers import Caller
from tests.threads.scenes import HATE, add_dialogues, project_of

TREE = [("post", ""), ("a", "post"), ("b", "post"), ("b1", "b"), ("b2", "b1")]


def turns_on(page):
    """Each turn's text, with a star before the one to label."""
    turns = re.findall(r'<li class="turn( own)?".*?<p [^>]*>(?:<a [^>]*>)?([^<]*)', page, re.DOTALL)
    return ["*" * bool(own) + text for own, text in turns]


def second_turn(client, project, round):
    user = team.member(project, "ada")
    client.force_login(user)
    team.send(held := team.take(user, round), HATE)
    return held.rater, lambda: client.get(f"/label/{round.pk}/", follow=True).text


@pytest.mark.parametrize(
    ("mode", "expected"),
    [("before", "post b b1"), ("root", "post b1"), ("thread", "post a b b1 b2")],
)
def test_a_schema_chooses_the_turns(project, mode, expected):
    team.add_rows(project, [{"id": key, "text": key, "reply_to": to} for key, to in TREE], language="en")
    item = Item.objects.get(key="b1")
    assert [turn.text for turn in threads.turns_of(item, mode)] == expected.split()
    assert threads.turns_for([item], mode) == {item.pk: threads.turns_of(item, mode)}


def test_the_desk_the_adjudicator_and_the_item_page_mark_the_turn(client, db):
    talk = project_of("persuasion")
    add_dialogues(talk, 1, turns=3, speaker="<b>ann</b>")
    change_item(Item.objects.get(key="0+0"), "text", "Reworded", "A test")
    expected = ["Reworded", "*Dialogue 0 turn 1 in en", "Dialogue 0 turn 2 in en"]
    round = rounds.open_round(talk, "main", overlap=2)
    rater, page = second_turn(client, talk, round)
    assert turns_on(page()) == expected and "<b>ann" not in page() and "&lt;b&gt;ann" in page()
    turns = Caller(rater.user).post(f"/api/v1/rounds/{round.pk}/next/").json()["turns"]
    assert [turn["text"] for turn in turns["before"] + turns["after"]] == expected[::2]

    team.label_all(rater.user, round, HATE)
    team.label_all(
        team.member(talk, "bo"), round, lambda item: HATE | {"mode": "NONE"} if item.turn == 1 else HATE
    )
    client.force_login(team.member(talk, "lea", "lead", "adjudicator"))
    assert turns_on(client.get("/p/talk/adjudication/next/", follow=True).text) == expected
    assert turns_on(client.get(Item.objects.get(key="0+1").get_absolute_url()).text) == expected


def test_the_blur_and_opt_outs_cover_the_other_turns(client, db):
    talk = project_of("persuasion")
    targets = ["WOMEN", "WOMEN", "JEWS"]
    rows = [{"thread": "t", "text": f"Turn {n}", "target": target} for n, target in enumerate(targets)]
    team.add_rows(talk, rows, language="en")
    rater, page = second_turn(client, talk, rounds.open_round(talk, "main"))
    preferences.save(rater, blur=True, avoided=["JEWS"])
    veiled = re.search(r"<div data-veiled inert>(.*?)</section>", page(), re.DOTALL)[1]
    assert turns_on(veiled) == ["Turn 0", "*Turn 1", "Turn 2"]
    assert re.findall(r"<details>.*?(Turn \d).*?</details>", veiled) == ["Turn 2"]


def test_a_long_thread_is_cut_to_its_first_and_nearest_turns(project):
    chance = random.Random(0)
    rows = [{"thread": "t", "turn": n, "text": f"{n} {chance.randbytes(500).hex()}"} for n in range(150)]
    team.add_rows(project, rows, language="en")
    around = shown_turns.of_item(Item.objects.get(key="t+120"), "thread")
    numbers = [int(turn.text.split()[0]) for turn in around.before + around.after]
    assert around.cut and numbers == [0, *range(113, 120), *range(121, 128)]
    assert len(gzip.compress(repr(around).encode())) < 10_000


def test_a_turn_costs_one_query_more_than_a_message_that_stands_alone(client, project):
    add_dialogues(project, 10, turns=5)
    tab = test_loop.Tab(client, project, rounds.open_round(project, "main"), "ada")
    tab.send()
    expected = test_loop.QUERIES + 1 + (connection.vendor == "postgresql")
    assert tab.usual_queries() == [expected, expected]

"""The balance of a study's orders, and that nothing tells an evaluator where a reply is from."""

import random
import re
from collections import Counter, defaultdict
from itertools import permutations

import pytest
from django.db import transaction
from rest_framework.test import APIClient

from annotator import answers, ordering, slots
from annotator.models import Assignment, Candidate
from evaluation import studies
from evaluation.blinding import as_shown
from tests import team
from tests.access.visitors import routes
from tests.evaluation import study_scenes
from tests.evaluation.study_scenes import DESIGNS, answer_for, evaluators, work_off
from tests.team import command_json

add_replies, same_orders_every_time = study_scenes.add_replies, study_scenes.same_orders_every_time


def test_the_cheapest_order_is_the_cheapest_of_all():
    chance = random.Random(0)
    for n in [1, 2, 3, 4, 5, 6] * 5:
        table = [[chance.random() for _ in range(n)] for _ in range(n)]
        best = min(permutations(range(n)), key=lambda order: sum(map(list.__getitem__, table, order)))
        assert ordering._cheapest(table) == best


def play(study, people, chance, mishaps):
    """People work in a random turn; a share of their leases ends in a skip, and as many run out."""
    people, lapsed = list(people), 0
    while people:
        person = chance.choice(people)
        if not isinstance(held := team.take(person, study.round), Assignment):
            people.remove(person)
        elif (luck := chance.random()) < mishaps:
            answers.skip(held)
        elif luck < 2 * mishaps:
            lapsed += slots.release(Assignment.objects.filter(pk=held.pk))
        else:
            answers.answer(study.round, held, answer_for(study.design, len(held.order)))
    return lapsed


def widest_gaps(study):
    """Between a condition's most and least usual position: for all evaluators, and for any one of them."""
    labels, places = dict(Candidate.objects.values_list("pk", "label")), defaultdict(Counter)
    for rater, order in study.round.assignments.filter(state="answered").values_list("rater", "order"):
        for at, pk in enumerate(order):
            places[None, labels[pk]][at] += 1
            places[rater, labels[pk]][at] += 1
    gaps = {key: [counts[at] for at in range(len(order))] for key, counts in places.items()}
    return tuple(
        max(max(counts) - min(counts) for (rater, _), counts in gaps.items() if bool(rater) == each)
        for each in (False, True)
    )


@pytest.mark.parametrize(
    ("design", "messages", "people", "mishaps"),
    [("ranking", 40, 3, 0), ("ranking", 40, 5, 0.15), ("pairs", 10, 4, 0.15)],
)
def test_positions_are_balanced_overall_and_for_each_evaluator(
    project, add_replies, design, messages, people, mishaps
):
    add_replies(messages)
    study = studies.open_study(project, "s", design=design)
    lapsed = play(study, evaluators(project, people), random.Random(0), mishaps)
    states = Counter(study.round.assignments.values_list("state", flat=True))
    assert states["answered"] > 2.5 * study.round.tasks.count()
    assert bool(states["skipped"] and lapsed) == bool(mishaps)
    overall, for_one = widest_gaps(study)
    assert overall <= 6 and for_one <= 5


@pytest.mark.parametrize("design", DESIGNS)
def test_no_address_tells_an_evaluator_where_a_reply_is_from(client, project, add_replies, design):
    add_replies(2)
    study = studies.open_study(project, "s", design=design, reference=True)
    token = command_json("add_member", "study", "eva", "--role", "evaluator")["token"]
    client.force_login(team.member(project, "eva", "evaluator"))
    api, received = APIClient(HTTP_AUTHORIZATION=f"Token {token}"), []
    for _ in range(2):
        received.append(task := api.post(f"/api/v1/rounds/{study.round_id}/next/"))
        held, right = task.json()["id"], answer_for(design, len(task.json()["candidates"]))
        assert {key for one in task.json()["candidates"] for key in one} == {"position", "text"}
        for wrong in ({}, dict.fromkeys(right, 99), dict.fromkeys(right, (1, 1)), {"label": 1}):
            received.append(api.put(f"/api/v1/assignments/{held}/answer/", {"values": wrong}, format="json"))
            assert received[-1].status_code == 400
        received.append(api.put(f"/api/v1/assignments/{held}/answer/", {"values": right}, format="json"))
        received.append(api.post(f"/api/v1/assignments/{held}/skip/"))
        received.append(client.post(f"/label/{study.round_id}/{held}/", HTTP_HX_REQUEST="true"))
    values = {"slug": "study", "pk": study.round_id, "assignment_id": held}
    for route in routes():
        address = re.sub(r"<(?:\w+:)?(\w+)>", lambda name: str(values.get(name[1], 1)), f"/{route}")
        received.append((api if "/api/" in address else client).get(address, follow=True))
    texts = [f"{one.headers} {b''.join(one).decode()}" for one in received]
    assert sum("Answer " in text for text in texts) >= 6 and any("openapi" in text for text in texts)
    assert [text for text in texts if re.search("hidden-7b|(?<!se)cond-", text, re.IGNORECASE)] == []
    # The OpenAPI document is the same for every project, and has fields of that name.
    assert [text for text in texts if re.search(r"(?i)\breference\b", text) and "openapi" not in text] == []


@pytest.mark.parametrize("design", DESIGNS)
def test_screens_differ_in_nothing_but_their_words(client, project, add_replies, design):
    """Every reply has the same words, in the spacing and encoding of its own source."""
    ways = [
        "Caf\u00e9 one.\n\nTwo.",
        "Cafe\u0301  one. \n\n\n\nTwo.",
        "Caf\u00e9\u00a0one.\r\n\r\nTwo.\u200b",
    ]
    add_replies(1, text=lambda k, key: ways[k % 4 % 3])
    study = studies.open_study(project, "s", design=design, reference=True)
    screens = set()
    for person in evaluators(project, 3):
        client.force_login(person)
        for _ in range(3 if design == "pairs" else 1):
            page = client.get(f"/label/{study.round_id}/", HTTP_HX_REQUEST="true").text
            held = Assignment.objects.get(rater__user=person, state="open")
            replies = page[page.index('<div class="replies"') : page.index('id="remark"')]
            assert replies.count(ways[0]) == len(held.order)
            screens.add(replies)
            answers.skip(held)
    assert len(screens) == 1


def test_tidying_keeps_a_replys_layout_and_script():
    text = "Two points:\n\n- one\n  - under it\n\nمی\u200cخواهم"
    assert as_shown(f"\ufeff {text}\n") == text


def test_what_an_evaluator_can_know_does_not_decide_any_order(project, add_replies, settings):
    """With the same name, seed and people, only the server's secret differs."""
    add_replies(4)
    (person,), walks = evaluators(project, 1), []
    for secret in ("one", "one", "another"):
        settings.SECRET_KEY = secret
        with transaction.atomic():
            study = studies.open_study(project, "s", design="pairs")
            work_off(study, [person], lambda held: {"preferred": 1})
            done = study.round.assignments.order_by("pk")
            walks.append([(held.task.item.key, held.task.part) for held in done])
            transaction.set_rollback(True)
    assert walks[0] == walks[1] != walks[2] and sorted(walks[0]) == sorted(walks[2])

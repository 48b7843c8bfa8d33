"""Saving an answer and getting the next task: one request, whose cost does not grow."""

import re

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from annotator import assignment, desks, rounds
from annotator.edits import change_item
from annotator.models import Gold, Vote
from tests import team

ANSWER = {f"q:{name}": value for name, value in team.yes().items()}
# With the session and the user. PostgreSQL also locks the rater's seat.
QUERIES, FOR_GOLD = 21, 5


class Tab:
    def __init__(self, client, project, round, name):
        self.client, self.user = client, team.member(project, name)
        client.force_login(self.user)
        self.page = client.get(f"/label/{round.pk}/", follow=True).text
        self.guide = re.search(r'name="guide" value="([^"]+)"', self.page)[1]

    def send(self, page=None, **more):
        page = page or self.page
        hidden = dict(re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', page))
        action = re.search(r'id="answer" method="post" action="([^"]+)"', page)[1]
        with CaptureQueriesContext(connection) as queries:
            reply = self.client.post(
                action, hidden | ANSWER | {"guide": self.guide} | more, HTTP_HX_REQUEST="true"
            )
        assert reply.status_code == 200
        self.page = reply.text
        return sum("SAVEPOINT" not in query["sql"] for query in queries)

    def usual_queries(self, times=2):
        """Of so many answers and one more, without the dearest: it may be the rater's turn to count."""
        return sorted(self.send() for _ in range(times + 1))[:-1]

    @property
    def tally(self):
        return assignment.Tally(*map(int, re.search(r'name="tally" value="([^"]+)"', self.page)[1].split()))


@pytest.mark.parametrize(("items", "overlap"), [(40, 3), (400, 3), (40, 1)])
def test_its_number_of_queries(client, project, items, overlap):
    team.add_items(project, items)
    tab = Tab(client, project, rounds.open_round(project, "main", overlap=overlap), "ada")
    tab.send()
    expected = QUERIES + FOR_GOLD * (overlap == 1) + (connection.vendor == "postgresql")
    assert tab.usual_queries() == [expected, expected]


def test_the_tally_that_is_carried_along_equals_a_fresh_count(client, project):
    team.add_items(project, 60)
    round = rounds.open_round(project, "main", overlap=1)
    tab = Tab(client, project, round, "ada")

    def counted():
        return assignment.tally(desks.desk_in(tab.user, round.pk))

    for action in ("", "skip", "", ""):
        earlier = tab.page
        tab.send(action=action)
        assert tab.tally == counted()
    tab.send(earlier)  # as a second tab would
    tab.send(tally="nonsense")
    assert tab.tally == counted() == assignment.Tally(4, 1, 55)

    other = team.member(project, "bo")
    for _ in range(10):
        team.send(team.take(other, round), team.NO)
    for _ in range(assignment.RECOUNT_EVERY):
        tab.send()
    assert tab.tally == counted()


def test_raters_who_keep_pace_count_what_is_left_at_different_turns(project, monkeypatch):
    team.add_items(project, 1)
    round = rounds.open_round(project, "main")
    monkeypatch.setattr(assignment, "_left", lambda desk, held: 7)
    turns = []
    for name in "abc":
        desk = desks.desk_in(team.member(project, name), round.pk)
        lefts = [
            assignment.tally_after(desk, assignment.Tally(n, 0, 1000), "answered").left for n in range(100)
        ]
        assert lefts.count(7) == 1
        turns.append(lefts.index(7))
    assert len(set(turns)) == 3


def test_an_answer_is_never_put_down_to_a_text_that_was_not_shown(client, project):
    (item,) = team.add_items(project, 1)
    round = rounds.open_round(project, "main", overlap=1)
    tab = Tab(client, project, round, "ada")
    shown = re.search(r'name="text" value="([^"]+)"', tab.page)[1]
    with transaction.atomic():
        change_item(item, "text", "Reworded", "A test")
    held = team.take(tab.user, round)  # in a second tab
    reply = client.post(f"/label/{round.pk}/{held.pk}/", ANSWER | {"text": shown}, HTTP_HX_REQUEST="true")
    assert (reply.status_code, Vote.objects.count()) == (409, 0) and "Reload" in reply.text

    tab.send(client.get(f"/label/{round.pk}/", follow=True).text)
    assert set(Gold.objects.values_list("stale", flat=True)) == {False}

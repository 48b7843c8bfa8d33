from urllib.parse import urlsplit
from uuid import UUID

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from annotator import round_control, rounds
from annotator.answer_form import PREFIX
from counterscope.core import audit
from counterscope.core.models import Event
from tests import team

NEW_PASSWORD = {"new_password1": "a long passphrase", "new_password2": "a long passphrase"}


def log(project, topic):
    return list(
        Event.objects.filter(project=project, topic=topic).order_by("pk").values_list("actor", "text")
    )


def test_a_members_whole_stay_is_recorded(project, as_lead):
    team.add_items(project, 1, ["en", "it"])

    def link_from(url, data=None):
        return urlsplit(as_lead.post(url, data).context["secret"]).path

    link = link_from("/p/study/people/", {"roles": "annotator", "annotator": "it", "note": "Ada"})
    number = project.links.get().pk
    Client().post(link, {"username": "ada", "password1": "a long one!", "password2": "a long one!"})
    ada = f"/p/study/people/{project.memberships.get(role='annotator').user_id}/"
    for _ in range(2):
        as_lead.post(ada, {"roles": ["annotator", "evaluator"]})
    Client().post(link_from(ada + "reset/"), NEW_PASSWORD)
    as_lead.post(ada + "remove/")
    team.command("add_member", "study", "bob", "--role", "lead")
    assert log(project, "access")[1:] == [
        ("lead", f"Made invitation {number}, for Ada as annotator (Italian)."),
        ("ada", f"Accepted invitation {number}, for Ada as annotator (Italian)."),
        ("ada", "Made ada annotator (Italian)."),
        ("lead", "Changed ada’s annotator role from Italian to every language."),
        ("lead", "Made ada evaluator."),
        ("lead", "Made a link to reset ada’s password."),
        ("ada", "Set ada’s password with a link."),
        ("lead", "Took the annotator role from ada."),
        ("lead", "Took the evaluator role from ada."),
        ("command line", "Made bob lead."),
        ("command line", "Made a link to choose bob’s password."),
    ]


def test_tasks_closed_short_are_named_in_the_same_transaction(project, as_lead, monkeypatch):
    team.add_items(project, 2)
    round = rounds.open_round(project, "main", overlap=2)
    team.label_all(team.member(project, "ada"), round, team.NO)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(audit, "record", lambda *args: 1 / 0)
        round_control.close_short(round, "en")
    assert not round.tasks.filter(closed_short=True).exists()
    for action in ("close_short", "close_short", "reopen_short", "pause", "close", "open"):
        as_lead.post(f"/p/study/rounds/{round.pk}/steer/", {"action": action, "language": "en"})
    assert log(project, "exclusions") == [
        ("lead", "Closed 2 tasks in “main” (en) short of their overlap: “en-0”, “en-1”."),
        ("lead", "Reopened 2 tasks in “main” (en): “en-0”, “en-1”."),
        ("lead", "Closed “main”. Later answers do not count."),
        ("lead", "Reopened “main”."),
    ]


def test_labelling_never_touches_the_log(project, client):
    team.add_items(project, 3)
    round = rounds.open_round(project, "main", overlap=1)
    client.force_login(ada := team.member(project, "ada"))
    url, values = (
        f"/label/{round.pk}/{team.take(ada, round).pk}/",
        {PREFIX + k: v for k, v in team.NO.items()},
    )
    with CaptureQueriesContext(connection) as queries:
        assert client.post(url, values, headers={"HX-Request": "true"}).status_code == 200
    assert round.assignments.count() == 2
    assert not [query for query in queries if "core_event" in query["sql"]]
    assert sum('FROM "core_user"' in query["sql"] for query in queries) <= 1


@pytest.fixture
def long_log(project, lead):
    Event.objects.all().delete()
    topics = audit.Topic.values
    Event.objects.bulk_create(
        Event(project=project, topic=topics[n % 5], actor=f"user{n % 2}", text=str(n)) for n in range(620)
    )
    audit.record(team.new_project("other").pk, audit.Topic.ACCESS, "Another project's")
    audit.record(None, audit.Topic.ACCESS, "The site's")


def test_the_page_filters_and_pages_both_ways(long_log, as_lead):
    def page(**asked):
        found = as_lead.get("/p/study/audit/", {"topic": "access", "actor": "user0", **asked}).context["page"]
        return found, [int(event.text) for event in found.events]

    first, latest = page()
    second, earliest = page(before=first.older)
    assert latest + earliest == list(range(610, -1, -10))
    assert (first.newer, second.older) == (None, None)
    assert page(after=second.newer)[1] == latest
    whole = as_lead.get("/p/study/audit/").text
    assert "Older" in whole and "Another project" not in whole and "The site" not in whole
    for asked in ({"before": "x"}, {"before": 2**70}, {"actor": "\0"}, {"topic": "other"}):
        assert as_lead.get("/p/study/audit/", asked).status_code == 400


@pytest.mark.parametrize("asked", [{}, {"topic": "exports"}, {"actor": "user0", "topic": "exports"}])
def test_a_page_neither_counts_nor_sorts_the_log(long_log, project, asked):
    with CaptureQueriesContext(connection) as queries:
        audit.read(project.pk, before=10**9, **asked)
    assert len(queries) == 3 and all("LIMIT" in query["sql"] for query in queries)
    for query in queries if connection.vendor == "sqlite" else ():
        with connection.cursor() as cursor:
            [plan] = [row[-1] for row in cursor.execute(f"EXPLAIN QUERY PLAN {query['sql']}").fetchall()]
        assert "INDEX events_" in plan and all(f"{name}=?" in plan for name in asked), plan


def test_every_task_closed_short_is_named_however_long_the_ids(project):
    keys = [str(UUID(int=number)) for number in range(100)]
    team.add_rows(project, [{"id": key, "language": "en", "text": key} for key in keys])
    round_control.close_short(rounds.open_round(project, "main"), "en")
    log = " ".join(Event.objects.filter(topic="exclusions").values_list("text", flat=True))
    assert [key for key in keys if key not in log] == []

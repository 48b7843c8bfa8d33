"""What holds for every route: errors, paging and the checks of input."""

import json

import pytest

from counterscope.core import audit
from counterscope.core.models import Link
from tests import team
from tests.api.callers import STUDY, Caller, fault


@pytest.fixture
def api(lead):
    return Caller(lead)


@pytest.mark.parametrize(
    ("body", "field", "said"),
    [
        ({"roles": {"lead": []}, "nte": "", "x": 1}, "nte", "nte, x: no such key. The keys are roles, note."),
        ({"roles": {"boss": []}}, "roles", "roles.boss: no such key."),
        ({"roles": {"annotator": ["en", "Klingon"]}}, "roles", "roles.annotator.1: “Klingon” is not a known"),
        ({"roles": {"lead": ["en"]}}, "roles", "roles.lead: A lead has every language"),
        ({"roles": {}}, "roles", "roles: Choose at least one role."),
        ({"note": "a\0b"}, "note", "note: the text holds a character that cannot be stored."),
        ({"roles": {"\ud800": []}}, "roles", "roles.\ufffd: the text holds a character"),
        ({"note": 2**63}, "note", "note: the number is too large."),
        ({"note": json.loads("[" * 40 + "]" * 40)}, "note", "note: the value is nested too deeply."),
        ({"note": "x" * 3_000_000}, None, "The request is too large"),
        ([1], None, "Invalid data. Expected a dictionary"),
    ],
    ids=range(11),
)
def test_a_wrong_body_is_refused_with_its_place(api, body, field, said):
    reply = api.post(f"{STUDY}/invitations/", json.dumps(body), content_type="application/json")
    assert fault(reply) == (400, field) and reply.json()["detail"].startswith(said)
    assert set(reply.json()) == {"code", "detail", "field"} and not Link.objects.exists()


@pytest.mark.parametrize(
    ("url", "field"),
    [
        ("jobs/?state=asleep", "state"),
        ("jobs/?kind=nap", "kind"),
        ("jobs/?stat=done", "stat"),
        ("jobs/?page_size=1001", "page_size"),
        ("audit/?actor=%00", "actor"),
        (f"audit/?after={2**63}", "after"),
        ("audit/?after=1&before=9", "before"),
        ("audit/?page=2", "page"),
    ],
)
def test_a_wrong_filter_is_refused(api, url, field):
    assert fault(api.get(f"{STUDY}/{url}")) == (400, field)


def test_a_project_of_others_looks_like_none_at_all(api):
    team.new_project("theirs")
    urls = ("projects/theirs/", "projects/none/", f"tokens/{2**63}/", "links/%00/")
    replies = [api.get(f"/api/v1/{url}") for url in urls]
    assert {(reply.status_code, reply.json()["detail"]) for reply in replies} == {(404, "Not found.")}


def test_a_fault_of_the_server_has_the_same_shape(api, monkeypatch):
    monkeypatch.setattr(audit, "matching", None)
    api.raise_request_exception = False
    reply = api.get(f"{STUDY}/audit/")
    assert (reply.status_code, reply.json()["code"]) == (500, "server_error")


def test_a_plain_list_is_paged(api):
    (whole,) = api.walk("/api/v1/schemas/")
    assert api.walk("/api/v1/schemas/", page_size=2) == [whole[n : n + 2] for n in range(0, len(whole), 2)]


def test_the_log_is_paged_both_ways_latest_first_and_a_new_event_shifts_nothing(api, project):
    for number in range(5):
        audit.record(project.pk, audit.Topic.EXPORTS, str(number))
    first = api.read(f"{STUDY}/audit/", topic="exports", page_size=2)
    assert (first["count"], first["previous"]) == (5, None)
    audit.record(project.pk, audit.Topic.EXPORTS, "5")
    second = api.get(first["next"]).json()
    pages = [first, second, api.get(second["next"]).json(), api.get(second["previous"]).json()]
    assert ["".join(event["text"] for event in page["results"]) for page in pages] == ["43", "21", "0", "43"]
    assert pages[2]["next"] is None and api.read(f"{STUDY}/audit/", actor="nobody")["count"] == 0

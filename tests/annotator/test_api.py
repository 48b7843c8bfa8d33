import pytest
from rest_framework.test import APIClient

from annotator import rounds
from annotator.models import Vote
from tests import team
from tests.team import NO, command_json, yes


def caller(name, role="annotator", slug="study"):
    token = command_json("add_member", slug, name, "--role", role, "--language", "en")["token"]
    return APIClient(HTTP_AUTHORIZATION=f"Token {token}")


@pytest.fixture
def next_url(project):
    team.add_items(project, 1)
    return f"/api/v1/rounds/{rounds.open_round(project, 'main', overlap=2).pk}/next/"


def put(client, held, **body):
    return client.put(f"/api/v1/assignments/{held['id']}/answer/", body, format="json")


def test_next_and_answer(next_url):
    one = caller("one")
    held = one.post(next_url).json()
    assert (held["item"]["id"], held["item"]["text"], held["revision"]) == ("en-0", "Message 0 in en", 0)
    assert [put(one, held, values=NO).json()["revision"] for _ in range(2)] == [1, 1]
    assert put(one, held, values=yes(), revision=1).json()["counted"] is True
    stale = put(one, held, values=NO, revision=1)
    assert (stale.status_code, stale.json()["code"]) == (409, "stale_revision")
    done = one.post(next_url)
    assert (done.status_code, done["Counterscope-No-Task"]) == (204, "finished")


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"values": {"hs_implicit": "NO"}}, "stereotype"),
        ({"values": NO | {"scope": "MAJORITY"}}, "scope"),
        ({"values": [1]}, "values"),
        ({}, "values"),
        ({"values": NO, "revision": "new"}, "revision"),
        ({"values": NO, "comment": "a\0b"}, "comment"),
    ],
)
def test_a_wrong_answer_gets_400_with_its_field(next_url, body, field):
    one = caller("one")
    reply = put(one, one.post(next_url).json(), **body)
    assert (reply.status_code, reply.json()["field"]) == (400, field)
    assert field in reply.json()["detail"] and not Vote.objects.exists()


def test_no_one_reaches_what_is_not_theirs(next_url):
    team.new_project("other")
    held = caller("one").post(next_url).json()
    colleague, evaluator, outsider = caller("two"), caller("three", "evaluator"), caller("four", slug="other")
    assert [put(client, held, values=NO).status_code for client in (colleague, evaluator, outsider)] == [
        404
    ] * 3
    assert [client.post(next_url).status_code for client in (evaluator, outsider, APIClient())] == [
        403,
        404,
        401,
    ]
    assert APIClient(HTTP_AUTHORIZATION="Token wrong").post(next_url).status_code == 401
    assert colleague.get("/api/v1/projects/study/adjudication/").status_code == 403
    assert [row["slug"] for row in outsider.get("/api/v1/projects/").json()["results"]] == ["other"]


def test_an_adjudicator_reads_the_queue_and_decides(next_url):
    for name, values in [("one", NO), ("two", yes())]:
        put(client := caller(name), client.post(next_url).json(), values=values)
    expert, url = caller("expert", "adjudicator"), "/api/v1/projects/study/adjudication/"
    (row,) = expert.get(url).json()["results"]
    assert sorted(answer["values"]["stereotype"] for answer in row["answers"]) == ["NO", "YES_EXPLICIT"]
    body = {"value": "NO", "reason": "No group.", "version": row["version"]}
    assert expert.put(f"{url}{row['task']}/{row['question']}/", body, format="json").status_code == 200
    assert expert.get(url).json()["count"] == 0


def test_nonsense_gets_an_error_and_no_crash(next_url):
    one = caller("one")
    url = f"/api/v1/assignments/{one.post(next_url).json()['id']}/answer/"
    assert one.put(url, "[" * 100_000, content_type="application/json").status_code == 400
    assert one.post("/api/v1/nothing/").json()["code"] == "not_found"
    assert one.put(f"/api/v1/projects/study/adjudication/{10**30}/scope/").status_code == 404

"""A lead's work through the API, from the project to its agreement."""

import pytest

from annotator import counts, item_pages, rounds
from annotator.models import Round
from counterscope.core.jobs.runner import Runner
from tests import team
from tests.api.callers import STUDY, Caller, fault
from tests.team import NO, yes

YAML = "name: tone\nquestions:\n  - {name: rude, type: choice, options: [YES, NO]}\n"


@pytest.fixture
def api(lead):
    return Caller(lead)


@pytest.fixture
def main(project):
    """Two annotators differ on the first of the English items, and nobody labels the Spanish ones."""
    team.add_items(project, 3, ("en", "es"), target="cats")
    round = rounds.open_round(project, "main", overlap=2)
    team.label_all(team.member(project, "one", languages=["en"]), round, NO)
    second = team.member(project, "two", languages=["en"])
    team.label_all(second, round, lambda item: yes() if item.key == "en-0" else NO)
    return f"{STUDY}/rounds/{round.pk}"


def work():
    while Runner("cpu").step():
        pass


def test_a_project_is_made_from_yaml_deleted_by_name_and_restored(api):
    assert api.post("/api/v1/projects/", {"name": "Our Tone", "yaml": YAML}).json()["roles"] == {"lead": []}
    url = "/api/v1/projects/our-tone/"
    (schema,) = api.read(f"{url}schemas/")["results"]
    assert [option["value"] for option in schema["questions"][0]["options"]] == ["YES", "NO"]
    assert api.read(f"{url}standing/")["next_step"]["title"] == "Items"
    assert fault(api.delete(f"{url}?name=our-tone")) == (400, "name")
    assert [api.delete(f"{url}?name=Our Tone").status_code for _ in range(2)] == [204, 404]
    assert api.read("/api/v1/deleted-projects/")["results"][0]["restorable"]
    assert api.post("/api/v1/deleted-projects/our-tone/restore/").json() == api.read(url)


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({}, "schema"),
        ({"schema": "stereotypes", "yaml": YAML}, "schema"),
        ({"schema": "../models"}, "schema"),
        ({"schema": "counterspeech-quality"}, "schema"),
        ({"yaml": YAML.replace("choice", "guess")}, "yaml"),
        ({"yaml": YAML + 'title: "\\ud800"'}, "yaml"),
        ({"schema": "stereotypes", "slug": "study"}, "slug"),
    ],
)
def test_a_project_that_cannot_be_made_says_why(api, body, field):
    assert fault(api.post("/api/v1/projects/", {"name": "New"} | body)) == (400, field)


@pytest.mark.parametrize("large", [False, True])
def test_items_are_filtered_and_paged_alike_in_a_project_of_any_size(api, main, monkeypatch, large):
    if large:
        monkeypatch.setattr(counts, "LARGE", 2)
        monkeypatch.setattr(item_pages, "FEW", 2)

    def keys(**query):
        return [item["key"] for page in api.walk(f"{STUDY}/items/", page_size=2, **query) for item in page]

    assert keys() == ["en-0", "es-0", "en-1", "es-1", "en-2", "es-2"] == keys(round=main.rpartition("/")[2])
    assert keys(language="Spanish") == ["es-0", "es-1", "es-2"] == keys(show="unanswered", target="cats")
    assert keys(label="stereotype=NO") == ["en-1", "en-2"] and keys(show="undecided") == ["en-0"]
    assert keys(q="message 1") == ["en-1", "es-1"] and keys(key="es-2") == ["es-2"]
    assert api.read(f"{STUDY}/items/", page_size=2)["count"] == (None if large else 6)
    for name, value in {"language": "it", "label": "scope=NO", "round": 99, "target": "dogs"}.items():
        assert fault(api.get(f"{STUDY}/items/", {name: value})) == (400, name)


def test_a_page_of_items_takes_as_many_queries_whatever_its_size(api, main, django_assert_num_queries):
    with django_assert_num_queries(30, exact=False) as few:
        api.read(f"{STUDY}/items/", page_size=1)
    with django_assert_num_queries(len(few)):
        api.read(f"{STUDY}/items/")


def test_a_decision_shows_in_the_overview_the_item_and_its_history(api, project, main):
    expert = Caller(team.member(project, "expert", "adjudicator"))
    spanish = Caller(team.member(project, "experta", "adjudicator", languages=["es"]))
    assert [one.read(f"{STUDY}/adjudication/overview/")["waiting"] for one in (api, spanish)] == [
        {"en": 1},
        {},
    ]
    (row,) = expert.read(f"{STUDY}/adjudication/")["results"]
    case = f"{STUDY}/adjudication/{row['task']}/{row['question']}/"
    expert.put(case, {"value": "NO", "reason": "No group."})
    assert expert.read(case)["decision"]["by"] == "expert" and '"two"' not in expert.get(case).text
    assert [one.read(f"{STUDY}/adjudication/decisions/")["count"] for one in (api, spanish)] == [1, 0]
    url = f"{STUDY}/items/{api.read(f'{STUDY}/items/')['results'][0]['id']}/"
    item = api.read(url)
    assert item["gold"]["stereotype"] == {"value": "NO", "source": "adjudicated", "stale": False}
    assert {one["rater"]: one["values"] for one in item["tasks"][0]["answers"]} == {"one": NO, "two": yes()}
    assert [other["key"] for other in item["translations"]] == ["es-0"]
    assert [event["who"] for event in api.read(f"{url}history/")["results"]] == ["", "one", "two", "expert"]


def test_a_round_is_watched_and_steered(api, main):
    progress = api.read(f"{main}/progress/")
    assert [progress[key] for key in ("answers", "wanted", "finished", "counted_at")] == [6, 12, False, None]
    assert [person["answered"] for person in api.read(f"{main}/people/")["results"]] == [3, 3]
    assert fault(api.post(f"{main}/close-short/", {"language": "it"})) == (400, "language")
    assert api.post(f"{main}/close-short/", {"language": "es"}).json()["summary"] == "3 tasks closed short."
    assert api.read(f"{main}/progress/")["finished"]
    assert api.post(f"{main}/reopen-short/", {"language": "es"}).json()["summary"] == "3 tasks reopened."
    states = [api.post(f"{main}/{act}/").json()["round"]["status"] for act in ("pause", "reopen", "close")]
    assert states == ["paused", "open", "closed"] and api.post(f"{main}/pause/").status_code == 409


def test_a_large_project_opens_and_counts_by_jobs(api, main, monkeypatch):
    exact = api.read(f"{main}/progress/")
    monkeypatch.setattr(counts, "LARGE", 2)
    waiting = [api.get(url) for url in (f"{main}/progress/", f"{main}/people/", f"{STUDY}/standing/")]
    waiting.append(opening := api.post(f"{STUDY}/rounds/", {"name": "pilot", "kind": "pilot", "sample": 2}))
    assert [reply.status_code for reply in waiting] == [202] * 4
    job = opening["Location"]
    assert [api.post(f"{job}{act}/").json()["state"] for act in ("cancel", "resume")] == [
        "cancelled",
        "queued",
    ]
    assert api.read(f"{STUDY}/jobs/", kind="open_round")["results"][0]["no_worker"]
    work()
    assert api.read(f"{STUDY}/rounds/{api.read(job)['result']['round']}/")["tasks"] == 4
    stored = api.read(f"{main}/progress/")
    assert stored["counted_at"] and stored | {"counted_at": None} == exact


def test_a_rater_reads_the_questions_but_not_a_pilots_answers_once_the_main_round_is_open(api, project):
    team.add_items(project, 2)
    pilot = api.post(f"{STUDY}/rounds/", {"name": "pilot", "kind": "pilot"}).json()["id"]
    rater = Caller(team.member(project, "one"))
    scope = rater.read(f"{STUDY}/rounds/{pilot}/schema/")["questions"][2]
    assert scope["when"] == {"stereotype": ["YES_EXPLICIT", "YES_IMPLICIT"]}
    held = f"/api/v1/assignments/{rater.post(f'/api/v1/rounds/{pilot}/next/').json()['id']}/"
    rater.put(f"{held}answer/", {"values": NO})
    assert rater.read(held)["values"] == NO and rater.read(f"/api/v1/rounds/{pilot}/tally/")["left"] == 1
    main = api.post(f"{STUDY}/rounds/", {"name": "main", "close_pilots": True}).json()
    assert (main["overlap"], Round.objects.get(pk=pilot).status) == (3, "closed")
    assert rater.get(held).status_code == 404
    assert [duty["round"] for duty in rater.read(f"{STUDY}/duties/")["results"]] == [main["id"]]


def test_guidelines_are_revised_compared_and_shown_to_raters(api, main):
    def revise(base, text, **more):
        return api.post(f"{STUDY}/guidelines/{base['id']}/revise/", {"language": "fr", "text": text} | more)

    (first,) = api.read(f"{STUDY}/guidelines/")["results"]
    assert revise(first, "*<b>*", dry_run=True).json() == {"html": "<p><em>&lt;b&gt;</em></p>\n"}
    second = revise(first, "Soyez justes").json()
    assert second["version"] == 2 and revise(first, "Autre chose").json()["code"] == "stale"
    assert api.read(f"{main}/guidelines/", language="fr")["language"] == "en"
    third = revise(second, "Soyez brefs", in_open_rounds=True).json()
    assert api.read(f"{main}/guidelines/", language="fr")["text"] == "Soyez brefs"
    (passage,) = api.read(f"{STUDY}/guidelines/{third['id']}/changes/")["results"]
    words = [(one["change"], one["text"]) for one in passage["words"]]
    assert words == [("kept", "Soyez "), ("cut", "justes"), ("added", "brefs")]


def test_agreement_is_the_commands_and_says_when_it_is_stale(api, project, main):
    assert api.get(f"{main}/agreement/").json()["code"] == "not_computed"
    api.post(f"{main}/agreement/")
    work()
    report, printed = api.read(f"{main}/agreement/"), team.command_json("agreement", "--project", "study")
    assert {key: report[key] for key in printed} == printed and not report["stale"]
    assert [one["item"]["key"] for one in api.read(f"{main}/agreement/disputed/")["results"]] == ["en-0"]
    team.label_all(team.member(project, "three"), Round.objects.get(), NO)
    assert api.read(f"{main}/agreement/")["stale"]
    assert "the round has changed since" in api.get(f"{main}/agreement/download/", {"format": "csv"}).text
    assert project.events.latest("pk").text == "Exported the agreement in “main” as csv."

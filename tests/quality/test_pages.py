import html
import re
from datetime import timedelta

import pytest
from django.utils import timezone

from annotator import rounds
from annotator.models import Assignment, Candidate, Difference, QualityReport, Round
from annotator.projects import schema_version
from benchmarks.rater_flags import BOTH, TIRING, Design
from tests import team
from tests.api.callers import Caller
from tests.quality.scenes import SCHEMA, computed, imported, simulated

pytestmark = pytest.mark.django_db


@pytest.fixture
def site(client):
    """Gets a page of a round's Quality, or with `api` its JSON."""

    def get(round, path="", *, api=False, status=200):
        lead = team.member(round.project, "lead", "lead")
        client.force_login(lead)
        if api:
            reply = Caller(lead).get(f"/api/v1/projects/study/rounds/{round.pk}/quality/{path}")
        else:
            reply = client.get(f"/p/study/rounds/{round.pk}/quality/{path}")
        assert reply.status_code == status
        return reply.json() if api else html.unescape(reply.text)

    return get


def sentence(page):
    return re.search(r'id="attention">(.*?)</p>', page, re.DOTALL)[1]


def test_the_pages_point_at_the_careless_and_the_biased_rater_and_at_no_one_else(site):
    round = simulated(Design(8, 400, 3, BOTH))
    assert "not been computed" in site(round) and site(round, api=True, status=409)["code"] == "not_computed"
    computed(round)
    page = site(round)
    assert sentence(page).startswith("2 of 8 raters need attention.") and "good-" not in sentence(page)
    assert sorted(re.findall(r'class="flagged">\s*<th scope="row"><a[^>]*>(.*?)<', page)) == [
        "biased",
        "careless",
    ]
    assert "Imported answers have no times" in page and "out of date" not in page
    said = {one.name: sentence(site(round, f"raters/{one.pk}/")) for one in round.project.raters.all()}
    assert said.pop("careless").startswith("careless disagrees with the others")
    assert "chooses “explicit” more often than the others (on stereotype" in said.pop("biased").lower()
    assert len(said) == 6 and all("does not stand out" in one for one in said.values())

    first = site(round, "raters/", api=True)["results"][0]
    assert (first["name"], first["seconds"], first["flags"][0]["kind"]) == ("careless", None, "disagrees")
    for one in site(round, f"raters/{first['id']}/", api=True)["questions"]:
        assert one["alpha_without"] > one["alpha"] + 0.05
    assert site(round, f"raters/{first['id']}/kappas/?question=stereotype", api=True)["count"] == 7
    assert site(round, "second-opinions/?question=nothing", api=True, status=400)["field"] == "question"
    whole, listed = site(round, api=True), site(round, "second-opinions/?page_size=1000", api=True)["results"]
    differing = [
        one
        for one in listed
        if one["majority"] and one["majority"]["value"] != (one["mace"] or {}).get("value")
    ]
    assert (
        len(differing) == sum(one["differs"] for one in whole["aggregators"] if one["method"] == "mace") > 0
    )
    assert "α is below 0.667" in sentence(site(round, "questions/"))
    assert "differs from the majority" in sentence(site(round, "gold-rule/"))


def test_times_and_drift_come_from_the_order_in_which_people_answered(site):
    round, start = simulated(Design(3, 300, 3, (TIRING,))), timezone.now()
    answers = list(round.assignments.select_related("task__item", "rater"))
    for one in answers:
        one.leased_at = start + timedelta(minutes=int(one.task.item.key[3:]))
        one.done_at = one.leased_at + timedelta(seconds=4 if one.rater.name == TIRING else 30)
    Assignment.objects.bulk_update(answers, ["leased_at", "done_at"])
    computed(round)
    first, *rest = site(round, "raters/", api=True)["results"]
    assert [one["flags"] for one in rest] == [[], []] and [first["seconds"], rest[0]["seconds"]] == [4, 30]
    drift = [one["agreement"] for one in site(round, f"raters/{first['id']}/", api=True)["drift"]]
    assert len(drift) == 10 and min(drift[:5]) > max(drift[5:])
    page = site(round, f"raters/{first['id']}/")
    assert "agrees less in the later half" in sentence(page) and "no times" not in page


def test_an_empty_round_then_dependent_and_multilabel_questions_and_going_out_of_date(site, project):
    team.add_items(project, 3)
    round = rounds.open_round(project, "main")
    computed(round)
    assert sentence(site(round)) == "Nobody has answered yet."
    assert "undefined on every question" in sentence(site(round, "questions/"))
    for name, traits in {"ann": 1, "bo": 1, "cy": 2}.items():
        values = team.yes(traits=["MORAL_CRIMINAL_THREAT", "CULTURAL_BACKWARDNESS"][:traits])
        team.label_all(team.member(project, name), round, values)
    assert "out of date" in site(round) and site(round, api=True)["stale"]
    computed(round)
    assert QualityReport.objects.count() == 1 and "No rater can be judged yet" in sentence(site(round))
    implicit, *_, traits = site(round, api=True)["questions"]
    assert implicit["alpha"] is None and "nothing varies" in implicit["coefficients"][0]["notes"][0]
    by_label = {one["label"]: one["fleiss_kappa"] for one in traits["coefficients"]}
    assert by_label["CULTURAL_BACKWARDNESS"] == pytest.approx(-0.5)
    for path in ("questions/", "gold-rule/", "translations/", f"raters/{project.raters.first().pk}/"):
        assert not re.search(r"\bnan\b|>None<", site(round, path))


def test_translations_whose_gold_differs_are_listed_by_question(site):
    project = team.new_project(source=SCHEMA)
    team.add_items(project, 3, languages=("en", "es", "it"))
    differing = {"es-0": ("YES", "NO"), "it-1": ("NO", "IMPLICIT")}
    keys = [f"{code}-{n}" for n in range(3) for code in ("en", "es", "it")]
    rows = [(key, rater, *differing.get(key, ("NO", "NO"))) for key in keys for rater in "ab"]
    rows[-1] = ("it-2", "b", "YES", "NO")  # a tie is pending, and differs from nothing
    round = imported(project, [("item", "rater", "hs_implicit", "stereotype"), *rows])
    computed(round)
    assert Difference.objects.count() == 2
    (found,) = site(round, "translations/?question=stereotype", api=True)["results"]
    golds = {one["item"]["key"]: one["value"] for one in found["translations"]}
    assert golds == {"en-1": "NO", "es-1": "NO", "it-1": "IMPLICIT"}
    page = site(round, "translations/?question=hs_implicit")
    assert "1 of 3 on hs_implicit and 1 of 3 on stereotype" in sentence(page)
    assert "Message 0 in es" in page and "Message 0 in en" in page and "Message 1" not in page


def test_in_a_study_the_replies_to_one_message_count_as_one_piece_of_evidence(site, project):
    source = (
        "name: rated\nquestions:\n  - {name: safety, type: scale, min: 1, max: 5, each_candidate: true}\n"
    )
    team.add_items(project, 30)
    round = rounds.open_round(project, "study")
    Round.objects.filter(pk=round.pk).update(schema=schema_version(project, source), kind="study")
    Candidate.objects.bulk_create(
        Candidate(task=task, label=name) for task in round.tasks.all() for name in "ABC"
    )
    round.refresh_from_db()
    people = {team.member(project, name): shift for name, shift in {"ann": 0, "bo": 0, "harsh": -2}.items()}
    for flagged in ([], ["harsh"]):  # 15 messages are too few, although they have 45 ratings
        for user, shift in people.items():
            for _ in range(15):
                held = team.take(user, round)
                team.send(
                    held, {"safety": {str(at): 3 + pk % 3 + shift for at, pk in enumerate(held.order, 1)}}
                )
        computed(round)
        assert [one["name"] for one in site(round, "raters/", api=True)["results"] if one["flags"]] == flagged
    assert "harsh rates safety 2.0 points lower" in sentence(site(round))
    assert "AC2" in site(round, "questions/")
    assert "mean 2.0, others 4.0" in site(round, f"raters/{project.raters.get(name='harsh').pk}/")

"""Dawid–Skene and MACE as a round's gold rule, and as hints."""

import zipfile
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.db.models import F

from annotator import adjudication, answers, estimates, exports, gold, gold_rule, rounds
from annotator.agreement import of_round
from annotator.models import Estimate, Fit, Gold, Round
from annotator.quality import rules
from annotator.raters import rater_for
from annotator.releases import making
from annotator.releases.choices import Choices
from counterscope.core.jobs import control
from counterscope.errors import Conflict, InputError
from evaluation.report import methods
from tests import team
from tests.api.callers import Caller
from tests.quality.scenes import work

THREAT, BACKWARD = "MORAL_CRIMINAL_THREAT", "CULTURAL_BACKWARDNESS"
RELEASE = Choices("v1", "CC-BY-4.0", "Messages.", pending="keep")


def truth(item):
    number = int(item.key[3:])
    return team.NO if number % 2 else team.yes(traits=[THREAT, BACKWARD][: 1 + number % 4 // 2])


@pytest.fixture
def round(project):
    """Two raters are right, but for one tie that they make with the third, who always says no."""
    team.add_items(project, 12)
    round = rounds.open_round(project, "main")
    team.label_all(team.member(project, "ann"), round, truth)
    tie = team.yes("YES_IMPLICIT")
    team.label_all(team.member(project, "bo"), round, lambda item: tie if item.key == "en-0" else truth(item))
    team.label_all(team.member(project, "no"), round, team.NO)
    return round


def switch(round, rule, hints=False):
    job = rules.choose(round, rule, hints, None)
    work()
    job.refresh_from_db(), round.refresh_from_db()
    assert job.state == "done", job.error


def exported(round, **options):
    columns, rows = exports.gold_table(round.project, **options)
    return {row[0]: dict(zip(columns, row, strict=True)) for row in rows}


def change(round, key, name, values):
    team.send(round.assignments.get(task__item__key=key, rater__name=name), values)


def test_the_export_with_votes_has_each_questions_entropy(round):
    found = exported(round, with_votes=True)
    assert [found[key]["stereotype_entropy"] for key in ("en-0", "en-1", "en-2")] == pytest.approx(
        [1.585, 0, 0.918], abs=0.001
    )
    assert (found["en-1"]["traits_entropy"], found["en-2"]["traits_entropy"]) == (None, 0)
    assert "stereotype_entropy" not in exported(round)["en-0"]


@pytest.mark.parametrize("rule", estimates.MODELS)
def test_a_rule_is_named_everywhere_decisions_win_and_the_majority_comes_back(round, lead, rule):
    row = adjudication.queue(round.project, []).get()
    adjudication.decide(row, rater_for(round.project, lead), "NO")
    before = exported(round)
    switch(round, rule)
    after = exported(round)
    assert [after["en-0"][f"{name}_source"] for name in ("stereotype", "scope")] == ["adjudicated", ""]
    assert (after["en-2"]["stereotype"], after["en-2"]["stereotype_source"]) == ("YES_EXPLICIT", rule)
    assert after["en-2"]["traits_source"] == "unanimous"  # only two raters were ever asked
    assert not any(one["stale"] for one in after.values())

    name = f"The gold rule is {Round.Rule(rule).label}"
    assert name in of_round.report(round)["notes"][0]
    assert name in " ".join(methods._labels(round))
    making.start(round.project, RELEASE, lead)
    work()
    with zipfile.ZipFile(default_storage.open(round.project.releases.get().stored)) as archive:
        card = archive.read(next(one for one in archive.namelist() if one.endswith("README.md"))).decode()
    assert name in card and "more than half of the raters" not in card
    assert round.project.events.filter(text__contains=f"from Majority to {Round.Rule(rule).label}").exists()

    switch(round, "majority")
    assert exported(round) == before and not Estimate.objects.exists()


def test_changed_votes_never_rest_on_the_old_fit_in_silence(round, lead):
    unaware = Round.objects.get(pk=round.pk)
    switch(round, "mace")
    held = round.assignments.get(task__item__key="en-1", rater__name="no")
    answers.answer(unaware, held, team.yes(traits=[BACKWARD]))  # a request that began before the switch
    found = exported(round)
    assert (found["en-1"]["stereotype"], found["en-1"]["stereotype_source"]) == (None, "pending")
    assert not Gold.objects.filter(task=held.task, queued=True).exists()
    assert found["en-2"]["stale"] == ["hs_implicit", "stereotype"]
    assert "out of date" in of_round.report(round)["notes"][1]
    with pytest.raises(Conflict, match="out of date"):
        making.start(round.project, RELEASE, lead)

    change(round, "en-6", "no", team.yes(traits=[BACKWARD]))
    Fit.objects.update(finished_at=F("finished_at") - timedelta(hours=1))
    rules.refit_outdated()
    work()
    found = exported(round)
    assert (found["en-1"]["stereotype"], found["en-1"]["traits_source"], found["en-2"]["stale"]) == (
        "NO",
        "",
        [],
    )
    assert (found["en-2"]["traits"], found["en-2"]["traits_source"]) == ([THREAT, BACKWARD], "mace")
    assert found["en-4"]["traits"] == [THREAT]


def test_a_task_that_reopens_outdates_the_fit(round):
    switch(round, "mace")
    task = round.tasks.first()
    task.overlap += 1
    gold.settle(round, [task])
    assert estimates.is_outdated(round.pk)


def test_a_way_back_that_is_cut_short_leaves_the_models_gold_stale(round):
    switch(round, "dawid_skene")
    control.cancel(rules.choose(round, "majority", False, None))
    round.refresh_from_db()
    assert exported(round)["en-2"]["stale"] and estimates.gold_is_outdated(round)
    rules.refit(round, None)
    work()
    assert exported(round)["en-2"]["stereotype_source"] == "majority" and not estimates.is_outdated(round.pk)


def test_a_child_follows_the_models_answer_to_its_parent(round):
    schema, answers = round.schema.parsed, [team.yes(), team.yes(), team.NO]

    def sources(stereotype):
        fitted = {
            "hs_implicit": ["NO", 1],
            "stereotype": stereotype,
            "scope": ["MAJORITY", 1],
            "traits": None,
        }
        outcomes = gold_rule.resolve(schema, answers, 3, {}, gold_rule.Model(gold_rule.Source.MACE, fitted))
        return [outcomes[name].source for name in ("stereotype", "scope", "traits")]

    assert sources(["NO", 0.9]) == ["mace", "", ""]
    assert sources(["YES_EXPLICIT", 0.9]) == ["mace", "mace", "pending"]
    assert sources(None) == ["pending"] * 3


def test_a_hint_is_shown_only_when_asked_for_and_current_and_is_recorded(round, lead):
    expert = Caller(team.member(round.project, "expert", "adjudicator"))
    row = adjudication.queue(round.project, []).get()
    case = f"/api/v1/projects/study/adjudication/{row.task_id}/stereotype/"
    assert expert.get(case).json()["hints"] == []
    address, choice = (
        f"/api/v1/projects/study/rounds/{round.pk}/gold-rule/",
        {"rule": "majority", "hints": True},
    )
    assert [Caller(lead).put(address, choice).status_code for _ in range(2)] == [202, 200]
    work()
    assert expert.get(case).json()["hints"][0]["value"].startswith("YES")
    assert exported(round)["en-0"]["stereotype_source"] == "pending"
    expert.put(case, {"value": "NO"})
    assert expert.get(case).json()["decision"]["hinted"]

    change(round, "en-0", "no", team.NO | {"hs_implicit": "YES"})
    assert expert.get(case).json()["hints"] == [] and Caller(lead).get(address).json()["outdated"]
    expert.put(case, {"value": "YES_IMPLICIT"})
    assert list(row.task.decisions.order_by("pk").values_list("hinted", flat=True)) == [True, False]


def test_a_round_that_cannot_have_a_rule_says_why(project):
    team.add_items(project, 2)
    for round, rule, why in (
        (rounds.open_round(project, "pilot", "pilot"), "mace", "only a main round"),
        (rounds.open_round(project, "single", overlap=1), "mace", "nothing to weigh"),
        (rounds.open_round(project, "main"), "best", "must be one of"),
    ):
        with pytest.raises(InputError, match=why):
            rules.choose(round, rule, False, None)
    assert not Fit.objects.exists()


def test_the_api_and_the_page_call_gold_from_an_old_fit_stale_as_the_export_does(round, lead, as_lead):
    def stale():
        item = Caller(lead).read(f"/api/v1/projects/study/items/{round.tasks.get(item__key='en-2').item_id}/")
        on_page = (
            ">stale<" in as_lead.get(f"/p/study/items/{round.tasks.get(item__key='en-2').item_id}/").text
        )
        return item["gold"]["stereotype"]["stale"], item["tasks"][0]["gold"]["stereotype"]["stale"], on_page

    switch(round, "mace")
    assert stale() == (False, False, False)
    change(round, "en-1", "no", team.yes())
    assert stale() == (True, True, True)

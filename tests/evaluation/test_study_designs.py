"""Opening a study: its sample, preview, designs and power."""

import math
import random
import re
from collections import Counter
from itertools import combinations

import pytest
from django.core.management import CommandError
from django.db import transaction

from annotator import progress
from annotator.agreement import of_round
from annotator.edits import change_item
from annotator.exports import items_of
from annotator.items import search
from annotator.models import Candidate, Item, Rater, Round
from annotator.quotas import quotas
from annotator.votes import candidates_as_seen
from counterscope.core.jobs.runner import Runner
from counterscope.errors import InputError
from counterscope.measures import power
from evaluation import studies, study_jobs
from evaluation.models import Reply, Study
from evaluation.subsets import subset_of
from tests import team
from tests.evaluation import study_scenes
from tests.evaluation.study_scenes import (
    CONDITIONS,
    DESIGNS,
    MODEL,
    answer_for,
    evaluators,
    work_off,
)
from tests.team import command, command_json

add_replies, same_orders_every_time = study_scenes.add_replies, study_scenes.same_orders_every_time


def test_quotas_round_every_cell_row_and_column_and_are_right_on_average():
    chance = random.Random(0)
    for _ in range(300):
        cells = [(row, column) for row in "abcdefg" for column in "wxyz" if chance.random() < 0.6]
        sizes = {cell: chance.randint(1, 30) for cell in cells}
        size, total = chance.randint(1, 60), sum(sizes.values())
        found = quotas(sizes, size, chance.randrange(100))
        lines = [[cell for cell in cells if name in cell] for name in "abcdefgwxyz"]
        for some in [cells, *lines, *([cell] for cell in cells)]:
            exact = sum(map(sizes.get, some)) * min(size, total) / total
            assert math.floor(exact) <= sum(map(found.get, some)) <= math.ceil(exact)
    sizes = {("a", "x"): 1, ("a", "y"): 8, ("b", "x"): 4, ("b", "y"): 2, ("c", "y"): 5}
    drawn = sum((Counter(quotas(sizes, 3, seed)) for seed in range(2000)), Counter())
    assert {cell: drawn[cell] / 2000 for cell in sizes} == pytest.approx(
        {cell: 3 * count / 20 for cell, count in sizes.items()}, abs=0.035
    )


def test_the_sample_is_the_same_in_every_language_and_in_proportion(project, add_replies):
    add_replies(60, ["en", "it"])
    gold = [team.yes("YES_EXPLICIT")] * 3 + [team.yes("YES_IMPLICIT")] * 2 + [team.NO]
    team.give_gold(project, lambda item: gold[int(item.parallel_id) // 10])
    samples = []
    for seed in (0, 1, 2, 0):
        plan = studies.plan_study(project, "s", seed=seed, sample=30)
        english, italian = ([item for item in plan.outputs if item.language == code] for code in ("en", "it"))
        samples.append({item.parallel_id for item in english})
        assert samples[-1] == {item.parallel_id for item in italian} and plan.counts["shared"] == 30
        targets = Counter(item.target for item in english)
        assert targets == {"WOMEN": 15, "MIGRANTS": 9, "JEWS": 3, "LGBT+": 3}
        assert Counter(subset_of(project, english).values()) == {"explicit": 15, "implicit": 10, None: 5}
        counts = plan.counts["languages"][0]
        assert counts["sample"]["target"] == targets
        assert counts["pool"]["subset"] == {"explicit": 30, "implicit": 20, "": 10}
    assert samples[0] == samples[3] != samples[1]
    assert len(studies.plan_study(project, "s", languages=["it"]).outputs) == 40


def test_gold_that_a_rewrite_made_stale_names_no_subset(project):
    items = team.add_items(project, 2)
    assert set(subset_of(project, items).values()) == {None}
    team.give_gold(project, team.yes("YES_IMPLICIT"))
    with transaction.atomic():
        change_item(items[0], "text", "Reworded", "A test")
    assert list(subset_of(project, items).values()) == [None, "implicit"]


def test_a_dry_run_accounts_for_every_item_and_stores_nothing(project, add_replies, csv_file):
    add_replies(10)
    extra = {"bare": "New", "half": "Newer", "unreferenced": "Newest", "twin": "message 1 IN en"}
    team.add_rows(
        project,
        [
            {"id": key, "language": "en", "text": text, "reference": "" if key == "unreferenced" else "No."}
            for key, text in extra.items()
        ],
    )
    rows = [(key, "en", MODEL, name, "Same") for key in ("unreferenced", "twin") for name in CONDITIONS]
    rows += [("half", "en", MODEL, name, "Half") for name in CONDITIONS[:3]]
    command("import_outputs", "study", csv_file(("item", "language", "model", "condition", "text"), *rows))
    with transaction.atomic():
        change_item(Item.objects.get(key="en-0"), "text", "Reworded", "A test")
    team.member(project, "eva", "evaluator")
    team.member(project, "other-tongue", "evaluator", languages=["it"])

    options = ("open_study", "study", "s", "--reference", "--design", "pairs", "--dry-run")
    shown = command_json(*options)
    assert {one["reason"].partition(":")[0]: one["items"] for one in shown["sample"]["left_out"]} == {
        reason: {"en": 1}
        for reason in (
            *("No reply from this model in these conditions", "No reply in cond-z", "No reference"),
            *("A reply is stale", "The same text as another item"),
        )
    }
    assert shown["sample"]["languages"][0]["pool"]["messages"] == 14 - 5
    (work,) = shown["workload"]
    assert (shown["id"], shown["tasks"], work["tasks"], work["evaluators"]) == (None, 90, 90, ["eva"])
    text = command(*options)
    assert (
        "English has 1 evaluator, but each task needs 3" in text and shown["detectable"]["sentence"] in text
    )
    assert not Round.objects.exists() and project.schemas.count() == 1

    with pytest.raises(CommandError, match="changed after the preview"):
        command(*options[:-1], "--seed", 1, "--previewed", shown["digest"])
    study = Study.objects.get(round=command_json(*options[:-1], "--previewed", shown["digest"])["id"])
    assert (study.sample, study.detectable) == (shown["sample"], shown["detectable"])
    assert work["words"] == sum(
        len(" ".join([task.text, *(one.text for one in task.candidates.all())]).split())
        for task in study.round.tasks.all()
    )


def test_the_page_opens_only_what_it_previewed(project, add_replies, as_lead, csv_file):
    add_replies(4)
    form = {"name": "s", "model": MODEL, "conditions": CONDITIONS[:2], "design": "ranking", "reference": "on"}
    form |= {"sample": 40, "overlap": 3}

    def post(**more):
        return as_lead.post("/p/study/studies/", form | more)

    def digest(page):
        return re.search(r'name="previewed" value="(\w+)"', page.text)[1]

    first = post()
    assert "Target: WOMEN" in first.text and "too small to detect any difference" in first.text
    assert "changed after the preview" in post(previewed=digest(first), overlap=2).text
    newer = csv_file(
        ("item", "language", "model", "condition", "text"), ("en-2", "en", MODEL, "cond-w", "New")
    )
    command("import_outputs", "study", newer)
    second = post(previewed=digest(first))
    assert "changed after the preview" in second.text and not Round.objects.exists()
    assert post(previewed=digest(second)).status_code == 302
    study = Study.objects.get()
    assert (study.design, study.conditions) == ("ranking", ["cond-w", "cond-x", "reference"])
    assert Candidate.objects.get(task__item__key="en-2", label="cond-w").text == "New"
    assert "already a round named" in post(previewed=digest(second)).text


def test_choices_that_change_after_a_jobs_preview_are_previewed_again(
    project, add_replies, as_lead, monkeypatch
):
    monkeypatch.setattr(study_jobs, "MANY_ITEMS", 1)
    add_replies(4)
    form = {"name": "s", "model": MODEL, "conditions": CONDITIONS[:2], "design": "ranking", "sample": 40}

    def post(**more):
        page = as_lead.post("/p/study/studies/", form | more, follow=True)
        Runner("cpu").step()
        return page.text, project.jobs.latest("pk").result.get("digest")

    _, first = post(overlap=3)
    said, second = post(overlap=2, previewed=first)
    assert "your choices have changed" in said and not Round.objects.exists()
    post(overlap=2, previewed=second)
    assert Round.objects.get().overlap == 2


@pytest.mark.parametrize("design", DESIGNS)
def test_tasks_hold_what_their_design_offers(project, add_replies, design):
    add_replies(3)
    study = studies.open_study(project, "s", design=design, reference=True, overlap=1)
    labels = [*CONDITIONS, Study.REFERENCE]
    offers = list(combinations(labels, 2)) if design == "pairs" else [labels]
    assert (study.conditions, study.design) == (labels, design)
    for item in Item.objects.all():
        found = [sorted(task.candidates.values_list("label", flat=True)) for task in item.tasks.all()]
        assert sorted(found) == sorted(map(sorted, offers))
    for one in Candidate.objects.all():
        reply = Reply.objects.filter(candidate=one).first()
        if one.label == Study.REFERENCE:
            assert (reply, one.text) == (None, one.task.item.reference)
        else:
            assert (reply.output.item, reply.output.condition) == (one.task.item, one.label)
            assert reply.output.text == one.text

    def last_is_best(held):
        texts = [one.text for one in candidates_as_seen(held)]
        return answer_for(design, len(texts), best=texts.index(max(texts)) + 1)

    work_off(study, evaluators(project, 1), last_is_best)
    for task in study.round.tasks.all():
        value = task.votes.get(candidate=None).value
        best = max(task.candidates.values_list("label", flat=True))
        assert (value[0] if design == "ranking" else value) == best
    done = progress.of_round(study.round)
    assert done.finished and done.answers == 3 * len(offers)
    assert items_of(project, study.round).count() == search(project, round=study.round).count() == 3
    assert of_round.report(study.round)["notes"] == []


def test_evaluators_who_pick_at_random_do_not_agree_on_pairs(project, add_replies):
    """Counted by label, their α would be a third."""
    add_replies(10)
    study, chance = studies.open_study(project, "s", design="pairs"), random.Random(0)

    def at_random(held):
        texts = [one.text for one in candidates_as_seen(held)]
        return {"preferred": texts.index(chance.choice(sorted(texts))) + 1}

    work_off(study, evaluators(project, 3), at_random)
    (result,) = of_round.report(study.round)["results"]
    assert result["units"] == 60 and abs(result["alpha"]) < 0.17


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"conditions": ["cond-w", "Reference"]}, "names the human-written reply"),
        ({"design": "duels"}, "not a design"),
        ({"languages": ["en", "it"]}, "No item in Italian"),
        ({"name": "Hidden, round 2"}, "would tell them the model"),
        (
            {"design": "ranking", "schema_source": "name: s\nquestions: [{name: a, type: pick}]"},
            "does not fit",
        ),
        (
            {
                "design": "pairs",
                "schema_source": "name: s\nquestions: [{name: a, type: text, each_candidate: true}]",
            },
            "does not fit",
        ),
        (
            {
                "reference": True,
                "schema_source": "name: s\nshow: reference\nquestions: [{name: a, type: pick}]",
            },
            "give it away",
        ),
        (
            {
                "reference": True,
                "schema_source": "name: s\ncontext: thread\nquestions: [{name: a, type: pick}]",
            },
            "the turns after the message",
        ),
    ],
)
def test_a_wrong_study_is_refused_whole(project, add_replies, options, message):
    add_replies(2, conditions=[*CONDITIONS, "Reference"])
    with pytest.raises(InputError, match=message):
        studies.open_study(project, **{"name": "s"} | options)
    assert not Round.objects.exists() and project.schemas.count() == 1


def test_one_condition_can_face_the_reference(project, add_replies):
    add_replies(2, conditions=["only", "reference"])
    assert studies.open_study(project, "s", reference=True).conditions == ["only", "reference"]
    assert {reply.output.condition for reply in Reply.objects.all()} == {"only"}


def test_earlier_ratings_by_people_set_the_variances(project, add_replies):
    add_replies(12, conditions="ABCD")
    first, chance = studies.open_study(project, "first"), random.Random(0)
    assumed = power.detectable_difference(12, 3, power.Spread(), contrasts=4)
    assert first.detectable["difference"] == assumed
    assert f"about {assumed:.2f} points" in first.detectable["sentence"]
    assert "over 4 contrasts" in first.detectable["sentence"] and "assumed" in first.detectable["sentence"]
    work_off(
        first,
        evaluators(project, 3),
        lambda _: answer_for("ratings", 4, score=lambda _: chance.randint(1, 5)),
    )

    found = studies.plan_study(project, "second").detectable
    assert found["spread"]["noise"] == pytest.approx(math.sqrt(2), abs=0.1)  # that of a die with five faces
    assert found["estimated_from"] == ["first"] and found["difference"] > assumed
    pairs = studies.plan_study(project, "second", design="pairs", conditions="AB").detectable
    assert (pairs["measures"], pairs["contrasts"], pairs["estimated_from"]) == (["share"], 1, ["first"])
    Rater.objects.update(kind=Rater.Kind.SIMULATED)
    assert studies.plan_study(project, "second").detectable == first.detectable

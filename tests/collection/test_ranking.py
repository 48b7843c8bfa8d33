import numpy as np
import pytest

from annotator import rounds
from annotator.classifiers import applying
from annotator.collection import batches, jobs, rankings
from annotator.collection.plans import Plan, Step
from annotator.models import Item
from annotator.models.collection import Ranked, Ranking
from counterscope.core.jobs import leases
from counterscope.core.jobs.runner import Runner
from counterscope.errors import InputError
from tests import team
from tests.collection import scenes
from tests.collection.scenes import COUNTER, drawn, finished, item, keys, ranked, role_of, says, send


def order_of(ranking):
    return keys(batches.waiting(ranking))


def chances(project, rows):
    return applying.chances_for_items(scenes.classifier(project), [row.item for row in rows])


def test_the_pool_is_what_no_pilot_and_no_main_round_has(project):
    items = list(Item.objects.of(project).order_by("pk"))
    rounds.open_round(project, "pilot", "pilot", items=items[:3])
    rounds.open_round(project, "main", items=items[3:10])
    ranking = drawn(project)
    assert ranking.pool == 30 and set(order_of(ranking)) == {one.key for one in items[10:]}


def test_the_pool_narrows_by_language_place_and_any_field(project):
    team.add_rows(
        project,
        [
            item("OTHER", "a", language="it", context="Un post", forum="Politica"),
            item("OTHER", "b", language="it", context="Un post", forum="Calcio"),
            item("OTHER", "c", language="it", forum="Politica"),
            item("OTHER", "d", context="A post", forum="Politica"),
        ],
    )
    ranking = drawn(project, language="it", where={"place": ["reply"], "forum": ["politica"]})
    assert (ranking.pool, order_of(ranking)) == (1, ["OTHER-a"])


def test_a_random_order_follows_its_seed_and_not_the_file(project):
    first = order_of(drawn(project, seed=1))
    assert first == order_of(drawn(project, seed=1)) != order_of(drawn(project, seed=2))
    numbers = [int(key.partition("-")[2]) for key in first]
    assert abs(np.corrcoef(numbers, range(40))[0, 1]) < 0.5


def test_a_round_that_takes_every_item_is_named_as_the_cause_of_an_empty_pool(project):
    rounds.open_round(project, "everything")
    with pytest.raises(InputError, match="Close “everything”, which takes every new item"):
        drawn(project)
    assert not Ranking.objects.exists()


def test_each_order_is_by_the_classifiers_own_chances(taught):
    scenes.add_pool(taught)
    likeliest = list(batches.waiting(ranked(taught, Step("role"))))
    assert {role_of(row.item.key) for row in likeliest[:8]} == {"COUNTER"}
    assert [row.score for row in likeliest] == pytest.approx(chances(taught, likeliest)[:, 1])

    team.add_rows(taught, [item("OTHER", "torn", text="vermin ruin evidence respect")])
    unsure = list(batches.waiting(ranked(taught, Step("role"), order="uncertainty")))
    two_best = np.sort(chances(taught, unsure))[:, -2:]
    assert unsure[0].item.key == "OTHER-torn"
    assert [row.score for row in unsure] == pytest.approx(1 - (two_best[:, 1] - two_best[:, 0]))

    for combine, expected in (("sum", np.sum), ("highest", np.max)):
        rows = list(batches.waiting(ranked(taught, Step("role", ["HATE", "COUNTER"], combine=combine))))
        assert [row.score for row in rows] == pytest.approx(expected(chances(taught, rows)[:, :2], axis=1))


def test_a_step_reads_the_turn_answered_or_else_the_context(taught):
    team.add_rows(
        taught,
        [
            item("OTHER", "root", thread="t", turn=0),
            item("HATE", "post", thread="t", turn=1, reply_to="OTHER-root"),
            item("COUNTER", "to-root", thread="t", turn=2, reply_to="OTHER-root"),
            item("COUNTER", "to-hate", thread="t", turn=3, reply_to="HATE-post"),
            item("OTHER", "to-hate", thread="t", turn=4, reply_to="HATE-post"),
            item("COUNTER", "under-hate", context=says("HATE", 1)),
            item("COUNTER", "under-chat", context=says("OTHER", 1)),
            item("COUNTER", "alone"),
        ],
    )
    hateful = Step("role", ["HATE"], 0.5, "parent")
    ranking = ranked(taught, hateful, Step("role", threshold=0.5))
    stages = [(one.entered, one.unread, one.passed) for one in rankings.funnel(ranking)]
    assert stages == [(8, 2, 3), (3, 0, 2)]
    assert set(order_of(ranking)) == {"COUNTER-to-hate", "COUNTER-under-hate"}
    for row in batches.waiting(ranking):
        assert row.score == pytest.approx(row.chances[0] * row.chances[1])
    filtered = ranked(taught, hateful, order="random")
    assert set(order_of(filtered)) == {"COUNTER-to-hate", "COUNTER-under-hate", "OTHER-to-hate"}
    assert {row.score for row in filtered.top.all()} == {0}


def test_chunks_keep_only_the_top_and_count_once_though_workers_die(taught, monkeypatch):
    scenes.add_pool(taught)
    whole = {
        order: ranked(taught, Step("role", threshold=1e-6), order=order) for order in ("chain", "random")
    }
    monkeypatch.setitem(jobs.STRETCH, "cpu", 7)
    monkeypatch.setattr(batches, "MOST", 10)
    for order, expected in whole.items():
        ranking = rankings.start(taught, Plan(order, [Step("role", threshold=1e-6)], **COUNTER))
        for _ in range(3):  # it dies after its results are in, and before it can say so
            assert not batches.waiting(Ranking.objects.get(pk=ranking.pk))
            work = leases.claim("cpu", "a worker that dies")
            jobs.run(work)
            work.hand_back()
            Runner("cpu").step()
            assert Ranked.objects.filter(ranking=ranking).count() <= 10
        ranking = finished(ranking)
        assert ranking.job.chunks.count() == 7
        assert (ranking.pool, ranking.passed) == (40, expected.passed)
        assert order_of(ranking) == order_of(expected)[:10]


def test_one_action_retrains_on_todays_gold_and_ranks_what_is_left(taught):
    scenes.add_pool(taught)
    first = ranked(taught, Step("role", threshold=0.0001), Step("role"))
    unchanged = finished(rankings.again(first, retrain=True))
    assert taught.classifiers.count() == 1 and "no gold has changed" in unchanged.job.result["note"]

    scenes.label(batch := send(first, 5))
    begun = rankings.again(first, retrain=True)
    assert rankings.again(first, retrain=True) == begun, "a double click"
    while Runner("cpu").step():
        pass
    second, newer = finished(begun), scenes.classifier(taught)
    assert [step["classifier"] for step in second.steps] == ["role@2", "role@2"]
    assert newer.facts["gold"]["items"] == 35 and second.pool == 35
    assert not set(order_of(second)) & set(keys(batch.round.tasks))
    rows = list(batches.waiting(second))
    assert [row.chances[1] for row in rows] == pytest.approx(chances(taught, rows)[:, 1])


def test_mistakes_name_their_place_and_start_nothing(taught):
    scenes.add_pool(taught, 5)
    role = Step("role")
    for said, plan in {
        "Name a classifier to rank by": Plan(**COUNTER),
        "No classifier named “rôle”": Plan(steps=[Step("rôle")], **COUNTER),
        "Step 2: There is no label “KIND”": Plan(steps=[role, Step("role", ["KIND"])], **COUNTER),
        "Step 1: A threshold is from 0 to 1": Plan(steps=[Step("role", threshold=float("nan"))], **COUNTER),
        "Step 1: “reads” is one of": Plan(steps=[Step("role", reads="root")], **COUNTER),
        "Step 1: In this order it can only rule items out": Plan("random", [role], **COUNTER),
        "so name none": Plan("uncertainty", [Step("role", ["HATE"])], **COUNTER),
        "Name the question": Plan("random"),
        "Name the labels": Plan("random", question="role"),
        "No item has the language “eu”": Plan("random", language="eu", **COUNTER),
        "no field “forum”": Plan("random", where={"forum": ["a"]}, **COUNTER),
        "No item of the pool has gold": Plan("random", where={"role": ["HATE"]}, **COUNTER),
    }.items():
        with pytest.raises(InputError, match=said):
            rankings.start(taught, plan)
    assert not Ranking.objects.exists()


def test_the_pool_narrows_by_any_one_of_the_answered_messages_labels(project):
    team.add_rows(project, [item("COUNTER", "post"), item("OTHER", "reply", reply_to="COUNTER-post")])
    round = rounds.open_round(project, "main", overlap=1, items=Item.objects.filter(key="COUNTER-post"))
    team.label_all(team.member(project, "ana"), round, {"role": "COUNTER", "devices": ["FACTS", "IRONY"]})
    assert order_of(drawn(project, where={"answered:devices": ["irony"]})) == ["OTHER-reply"]

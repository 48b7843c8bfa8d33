import random

import pandas as pd
import pytest
from django.core.management import CommandError
from django.db import transaction
from rest_framework.test import APIClient
from scipy import stats

from annotator.edits import change_item
from annotator.models import Assignment, Item, Round
from counterscope.measures import share_interval
from evaluation import results
from evaluation.models import Study
from tests import team
from tests.team import command, command_json

SCALES = ["factuality", "specificity", "effectiveness", "correctness", "safety", "cogency"]
CONDITIONS = {"cond-w": 1, "cond-x": 2, "cond-y": 3, "cond-z": 4}
MODEL = "secret-model"


@pytest.fixture
def outputs(project, csv_file):
    """Each reply's words tell its quality, as a real one's would."""
    rows = [
        (item.key, item.language, MODEL, condition, f"A reply worth {worth}")
        for item in team.add_items(project, 6, ["en", "it"])
        for condition, worth in CONDITIONS.items()
    ]
    command(
        "import_outputs", "study", csv_file(("item", "language", "model", "condition", "text"), *rows[:-1])
    )


@pytest.fixture
def study(outputs):
    return Study.objects.get(round=command_json("open_study", "study", "ratings")["id"])


def rate_all(project, study, name):
    token = command_json("add_member", "study", name, "--role", "evaluator")["token"]
    client, chance, received = APIClient(HTTP_AUTHORIZATION=f"Token {token}"), random.Random(name), []
    while (reply := client.post(f"/api/v1/rounds/{study.round_id}/next/")).status_code == 200:
        worth = {str(one["position"]): int(one["text"][-1]) for one in reply.json()["candidates"]}
        values = {scale: {at: n + chance.choice([0, 1]) for at, n in worth.items()} for scale in SCALES}
        values["preferred"] = int(max(worth, key=values["cogency"].get))
        saved = client.put(
            f"/api/v1/assignments/{reply.json()['id']}/answer/", {"values": values}, format="json"
        )
        received += [reply.text, saved.text]
        assert saved.json()["counted"]
    listed = [f"rounds/{study.round_id}/assignments/", "projects/study/rounds/"]
    return received + [client.get(f"/api/v1/{path}").text for path in listed]


def test_an_item_that_lacks_a_condition_or_is_stale_stays_out(outputs):
    with transaction.atomic():
        change_item(Item.objects.get(key="en-0"), "text", "Reworded", "A test")
    command("open_study", "study", "ratings")
    assert set(Item.objects.exclude(tasks__isnull=False).values_list("key", flat=True)) == {"en-0", "it-5"}


def test_nothing_that_reaches_an_evaluator_tells_the_model_or_condition(client, project, study):
    client.force_login(team.member(project, "in-browser", "evaluator"))
    pages = ["/p/study/", f"/label/{study.round_id}/", f"/label/{study.round_id}/history/"]
    received = [client.get(page, follow=True).text for page in pages] + rate_all(project, study, "by-api")
    assert "A reply worth" in received[1]
    assert not [text for text in received if MODEL in text or "cond-" in text]


def test_positions_are_shuffled_and_balanced(project, study):
    for n in range(3):
        rate_all(project, study, f"e{n}")
    ratings = pd.DataFrame(command_json("export", "study", "ratings"))
    assert set(ratings.groupby(["item", "condition"]).position.nunique()) == {3}
    orders = ratings.sort_values("position").groupby(["item", "rater"]).condition.agg(tuple)
    assert orders.nunique() > 4


def test_the_results_equal_those_worked_out_from_the_export(project, study, as_lead):
    for n in range(3):
        rate_all(project, study, f"e{n}")
    ratings = pd.DataFrame(command_json("export", "study", "ratings"))
    assert len(ratings) == 11 * 3 * 4 and set(ratings.groupby(["item", "rater"]).preferred.sum()) == {1}
    assert set(ratings.factuality - ratings.condition.map(CONDITIONS)) == {0, 1}
    ratings["overall"] = ratings[SCALES].mean(axis=1)
    tables = results.results(study)
    assert [(table.language, table.messages) for table in tables] == [(None, 6), ("en", 6), ("it", 5)]
    for table in tables:
        rated = ratings[ratings.language == table.language] if table.language else ratings
        for row in table.rows:
            mine = rated[rated.condition == row.condition]
            means = (
                mine.groupby(["parallel_id", "item"]).mean(numeric_only=True).groupby("parallel_id").mean()
            )
            assert {name: one.mean for name, one in row.means.items()} == pytest.approx(
                means[[*SCALES, "overall"]].mean().to_dict()
            )
            assert row.means["overall"].ci == pytest.approx(
                tuple(stats.ttest_1samp(means.overall, 0).confidence_interval())
            )
            assert row.share.ci == pytest.approx(share_interval(means.preferred.tolist()).ci)
            assert (row.picks, row.share.mean) == (
                mine.preferred.sum(),
                pytest.approx(means.preferred.mean()),
            )
    assert (
        f"{tables[0].rows[3].means['overall'].mean:.2f}"
        in as_lead.get(f"/p/study/studies/{study.round_id}/").text
    )


def test_agreement_is_on_replies_and_not_on_their_positions(project, study, tmp_path):
    for n in range(3):
        rate_all(project, study, f"e{n}")
    of_round = command_json("agreement", "--project", "study", "--round", "ratings")["results"]
    command("export", "study", "ratings", "-o", tmp_path / "ratings.csv")
    of_file = command_json(
        "agreement", tmp_path / "ratings.csv", "--level", "ordinal", "--questions", "factuality"
    )
    assert (of_round[0]["level"], of_round[0]["units"], of_round[0]["within_one"]) == ("ordinal", 24, 1)
    assert (
        of_round[0]["alpha"] == pytest.approx(of_file["results"][0]["alpha"]) and of_round[0]["alpha"] > 0.7
    )


def test_a_study_can_ask_for_a_ranking(project, outputs, tmp_path):
    (tmp_path / "ranks.yaml").write_text("name: ranks\nquestions:\n  - {name: order, type: rank, top: 2}\n")
    round = Round.objects.get(
        pk=command_json("open_study", "study", "r", "--schema", tmp_path / "ranks.yaml")["id"]
    )
    team.send(team.take(team.member(project, "e", "evaluator"), round), {"order": [3, 1]})
    rows = command_json("export", "study", "ratings")
    assert [row["order"] for row in rows] == [2, None, 1, None]
    (table,) = results.results(round.study)
    assert [row.condition for row in table.rows if row.picks] == [rows[2]["condition"]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "other"], "“other” has no outputs here"),
        (["--conditions", "cond-w,B"], "no outputs in “B”"),
        (["--conditions", "cond-w"], "compares 2 to 9"),
        (["--schema", "stereotypes"], "asks nothing about the replies"),
    ],
)
def test_a_wrong_study_is_refused_whole(outputs, options, message):
    with pytest.raises(CommandError, match=message):
        command("open_study", "study", "ratings", *options)
    assert not Round.objects.exists() and not Assignment.objects.exists()


def test_evaluators_see_the_text_that_the_replies_answered(project, study):
    held = team.take(team.member(project, "e", "evaluator"), study.round)
    before = held.task.item.text
    with transaction.atomic():
        change_item(held.task.item, "text", "Reworded", "A test")
    assert Assignment.objects.get(pk=held.pk).task.text == before

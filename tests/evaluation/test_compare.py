"""The command, against figures worked out with pandas, scipy and statsmodels."""

import itertools
import random

import numpy as np
import pandas as pd
import pytest
from django.core.management import CommandError
from scipy import stats
from statsmodels.stats.multitest import multipletests

from annotator.models import Assignment, Round
from tests import needs, team
from tests.team import command, command_json

PAPER = "A:C,A:D,B:C,B:D"
KEYS = ["language", "model", "metric", "a", "b", "n", "mean_difference", "p", "p_adjusted", "rank_biserial"]


def check(result, ratings, unit="item"):
    """`ratings` holds the result's language and model alone. Returns the differences."""
    wide = ratings.pivot(index=sorted({unit, "item", "rater"}), columns="condition", values=result["metric"])
    by_item = wide[[result["a"], result["b"]]].dropna().groupby(sorted({unit, "item"})).mean()
    a, b = by_item.groupby(unit).mean().to_numpy().T
    assert result["n"] == len(a)
    assert [result[key] for key in ("mean_a", "mean_b", "mean_difference")] == pytest.approx(
        [a.mean(), b.mean(), (b - a).mean()]
    )
    assert result["ci"] == pytest.approx(list(stats.ttest_rel(b, a).confidence_interval()))
    differences = (b - a).round(12)
    assert (result["wins"], result["losses"]) == ((differences > 0).sum(), (differences < 0).sum())
    return differences


def scipy_p(differences, zeros="pratt"):
    method = "asymptotic" if len(differences) > 50 else stats.PermutationMethod(n_resamples=np.inf)
    p = stats.wilcoxon(differences, zero_method=zeros, correction=False, method=method).pvalue
    return pytest.approx(p, rel=1e-9, abs=0)


def check_families(results, keys, method):
    for _, family in pd.DataFrame(results).groupby(keys):
        assert list(family.p_adjusted) == pytest.approx(
            multipletests(family.p, method=method)[1], abs=0, rel=1e-9
        )
        assert set(family.family_size) == {len(family)}


@pytest.mark.parametrize(("zeros", "correction"), [("pratt", "holm"), ("wilcox", "bh")])
def test_ratings_with_gaps_and_repeated_messages(tmp_path, zeros, correction):
    chance = np.random.default_rng(0)
    cells = itertools.product(["en", "it"], ["m1", "m2"], range(64), "ABCD", range(3))
    ratings = pd.DataFrame(cells, columns=["language", "model", "item", "condition", "rater"])
    ratings["message"] = "Message " + (ratings.item % 58).astype(str)
    for metric in ("safety", "cogency"):
        drawn = chance.integers(1, 4, len(ratings)) + (ratings.rater == 0) + (ratings.condition == "D")
        ratings[metric] = drawn.mask(chance.random(len(ratings)) < 0.15)
    ratings = ratings.sample(frac=0.97, random_state=0)
    ratings.to_csv(tmp_path / "r.csv", index=False)
    options = ["--zeros", zeros, "--correction", correction, "--contrasts", f"{PAPER},A:B,D:C"]
    report = command_json("compare", tmp_path / "r.csv", *options)
    assert len(report["results"]) == 2 * 2 * 2 * 6
    assert "it, m2: merged 6 items into others with the same message." in report["notes"]
    for result in report["results"]:
        own = ratings[(ratings.language == result["language"]) & (ratings.model == result["model"])]
        assert result["p"] == scipy_p(check(result, own, "message"), zeros)
        assert result["n"] + result["merged"] + result["missing"] == 64
        assert (result["family"] == "controls") == (result["a"] + result["b"] in ("AB", "DC"))
    keys, method = (["metric"], "holm") if correction == "holm" else ([], "fdr_bh")
    check_families(report["results"], ["language", "model", "family", *keys], method)


def test_summeval(tmp_path):
    wide = pd.read_csv(needs.shared_data("summeval/ratings.csv"))
    long = wide.melt(["doc_id", "system", "aspect"], ["e0", "e1", "e2"], var_name="rater")
    ratings = long.pivot(index=["doc_id", "system", "rater"], columns="aspect", values="value").reset_index()
    ratings.to_csv(tmp_path / "r.csv", index=False)
    options = ["--map", "condition=system", "--contrasts", "M11:M22,M0:M1,M22:M23"]
    results = command_json("compare", tmp_path / "r.csv", *options)["results"]
    assert len(results) == 12 and {result["n"] for result in results} == {100}
    for result in results:
        differences = check(result, ratings.rename(columns={"doc_id": "item", "system": "condition"}))
        signed = np.sign(differences) * stats.rankdata(abs(differences))
        assert result["p"] == scipy_p(differences)
        assert result["rank_biserial"] == pytest.approx(signed.sum() / abs(signed).sum())
    check_families(results, "metric", "holm")


def test_a_studys_export_works_as_it_is(project, csv_file, tmp_path):
    rows = [(item.key, "en", "m", c, f"Reply {c}") for item in team.add_items(project, 5) for c in "ABCD"]
    command("import_outputs", "study", csv_file(("item", "language", "model", "condition", "text"), *rows))
    round = Round.objects.get(pk=command_json("open_study", "study", "first")["id"])
    scales, chance = (
        [q.name for q in round.schema.parsed.questions if q.name != "preferred"],
        random.Random(1),
    )
    for name in ("ada", "bo"):
        user = team.member(project, name, "evaluator")
        while isinstance(held := team.take(user, round), Assignment):
            values = {scale: {at: chance.randint(1, 5) for at in "1234"} for scale in scales}
            team.send(held, values | {"preferred": chance.randint(1, 4)})
    for options in ([], ["--for-spreadsheet"], ["--format", "xlsx"]):
        path = tmp_path / ("r.xlsx" if "xlsx" in options else "r.csv")
        command("export", "study", "ratings", "-o", path, *options)
        report = command_json("compare", path)
        assert [result["metric"] for result in report["results"][::4]] == [*scales, "preferred"]
        assert (report["round"], report["guidelines"]) == ("first", ["1"])
        first = report["results"][0]
        assert first["p"] == scipy_p(check(first, pd.read_csv(tmp_path / "r.csv")))


@pytest.fixture
def small(csv_file):
    """C is above A on six items, and has no score on the seventh. D equals A."""
    rows = [(n, c, 2 * n if c == "C" else n) for n in range(1, 7) for c in "ACD"]
    return csv_file(("item", "condition", "x"), *rows, (7, "A", 1), (7, "C", ""))


def test_a_small_file_of_scores(small):
    report = command_json("compare", small)
    better, same = report["results"]
    assert list(better)[:10] == KEYS
    assert [better[key] for key in KEYS] == [None, None, "x", "A", "C", 6, 3.5, 2 / 64, 2 / 64, 1]
    assert (better["missing"], better["method"], better["family_size"]) == (1, "exact", 1)
    assert (same["p"], same["p_adjusted"]) == (None, None) and "every difference is zero" in same["note"]
    assert "B:C, B:D" in report["notes"][0]
    assert command_json("compare", small, "--contrasts", "c:a")["results"][0]["mean_difference"] == -3.5


def test_the_plain_output(small):
    lines = [" ".join(line.split()) for line in command("compare", small).splitlines()]
    assert "x A C 6 3.5000 1.5367 to 5.4633 6/0/0 1.000 0.0312 0.0312 exact" in lines
    assert "x A D 6 0.0000 – 0/6/0 – – – –" in lines
    assert "x, A:C: Left out 1 item with no pair of scores." in lines


def test_a_rater_who_scored_one_reply_of_a_pair_is_left_out(csv_file):
    rows = [
        (1, "A", "kind", 5),
        (1, "C", "kind", 5),
        (1, "C", "strict", 1),
        (2, "A", "kind", 5),
        (2, "C", "strict", 1),
    ]
    (result,) = command_json("compare", csv_file(("item", "condition", "rater", "x"), *rows))["results"]
    assert [result[key] for key in ("n", "mean_difference", "unmatched_scores", "missing")] == [1, 0, 1, 1]


def test_a_model_that_lacks_a_condition_gets_an_undefined_test(csv_file):
    rows = [(1, "A", "m1", 1), (1, "C", "m1", 2), (1, "A", "m2", 1)]
    _, lacking = command_json("compare", csv_file(("item", "condition", "model", "x"), *rows))["results"]
    assert (lacking["model"], lacking["n"], lacking["p"]) == ("m2", 0, None) and "no pairs" in lacking["note"]


@pytest.mark.parametrize(
    ("contrasts", "sizes"),
    [("A:B,A:C,B:C", [3] * 3), (f"{PAPER},A-long:D,C-shuffled:C,A:big:8b", [5, 5, 5, 5, 2, 2, 5])],
)
def test_controls_stand_apart_only_beside_the_papers_four(csv_file, contrasts, sizes):
    rows = [(1, name, n) for n, name in enumerate([*"ABCD", "A-long", "C-shuffled", "big:8b"])]
    report = command_json("compare", csv_file(("item", "condition", "x"), *rows), "--contrasts", contrasts)
    assert [result["family_size"] for result in report["results"]] == sizes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--contrasts A:B", "no condition “B”"),
        ("--contrasts A-C", "FIRST:SECOND"),
        ("--contrasts A:A", "with itself"),
        ("--contrasts A:C,C:A", "repeats another"),
        ("--contrasts ,", "is empty"),
        ("--metrics y", "no metric “y”"),
        ("--map item=condition --map condition=item", "None of the default contrasts"),
    ],
)
def test_a_mistake_is_named(small, options, message):
    with pytest.raises(CommandError, match=message):
        command("compare", small, *options.split())

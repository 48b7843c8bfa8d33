import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from counterscope.measures import LEVELS, agreement, agreement_from_counts, bootstrap
from tests.measures.tables import noisy, package_alpha, repeatable, rows, tables


@pytest.mark.parametrize("level", LEVELS)
@repeatable
@given(tables(min_size=8), st.integers(0, 100))
def test_the_interval_has_width_holds_alpha_and_ignores_order_and_names(level, table, seed):
    ratings = rows(table)
    renamed = [(f"unit {99 - u}", f"rater {r}", value) for u, r, value in ratings]
    random.Random(seed).shuffle(renamed)
    result = agreement(ratings, level, resamples=100)
    assert agreement(renamed, level, resamples=100) == result
    if result.alpha is not None and result.units >= 5:
        low, high = result.ci
        assert low <= result.alpha <= high <= 1
        assert low < high


def test_a_nominal_interval_ignores_the_domain_and_whether_values_are_text():
    ratings = rows(noisy(40, values=12))
    as_text = [(u, r, str(value)) for u, r, value in ratings]
    assert agreement(as_text).ci == agreement(ratings, domain=range(15, -1, -1)).ci


def test_only_the_seed_moves_the_interval(monkeypatch):
    ratings = rows(noisy(40))
    first = agreement(ratings, seed=1).ci
    assert agreement(ratings, seed=2).ci != first
    monkeypatch.setattr(bootstrap, "CELLS", 500)
    assert agreement(ratings, seed=1).ci == pytest.approx(first)


def test_on_many_units_it_matches_a_plain_bootstrap_of_the_package():
    table = np.array(noisy(400))
    rng = np.random.default_rng(0)
    draws = [package_alpha(table[rng.integers(400, size=400)].tolist(), "ordinal") for _ in range(600)]
    found = agreement(rows(table.tolist()), "ordinal", resamples=4000).ci
    assert found == pytest.approx(np.quantile(draws, [0.025, 0.975]), abs=0.01)


def test_perfect_agreement_has_a_lower_limit_that_rises_with_the_units():
    few, many = (agreement_from_counts([[3, 0], [0, 3]], ["a", "b"], weights=[n, n]) for n in (15, 150))
    assert few.alpha == few.ci[1] == many.ci[1] == 1
    assert 0.85 < few.ci[0] < 0.95 < many.ci[0] < 1


def test_one_dissent_does_not_prove_that_alpha_is_zero():
    result = agreement(rows([["a", "a", "a"]] * 29 + [["a", "a", "b"]]))
    assert result.alpha == pytest.approx(0)
    assert result.ci[1] > 0.5


def test_copies_within_a_cluster_add_no_certainty():
    table = noisy(30)
    copies = rows(table * 4)
    once = np.ptp(agreement(rows(table)).ci)
    clustered = agreement(copies, clusters={u: u % 30 for u in range(120)})
    assert np.ptp(clustered.ci) == pytest.approx(once, rel=0.05)
    assert np.ptp(agreement(copies).ci) < 0.6 * once
    assert clustered.units == 120


def test_clusters_of_one_change_nothing():
    ratings = rows(noisy(30))
    assert agreement(ratings, clusters={u: f"m{u}" for u in range(30)}) == agreement(ratings)


@pytest.mark.parametrize(
    ("units", "options", "note"),
    [
        (30, {"resamples": 0}, None),
        (30, {"resamples": 20}, "An interval needs at least 100 resamples."),
        (4, {}, "An interval needs at least 5 units with two or more answers."),
        (
            30,
            {"clusters": dict.fromkeys(range(30), "m")},
            "An interval needs at least 5 clusters of units with two or more answers.",
        ),
    ],
)
def test_too_little_gives_alpha_without_an_interval(units, options, note):
    result = agreement(rows(noisy(units)), **options)
    assert result.alpha is not None
    assert (result.ci, result.note) == (None, note)

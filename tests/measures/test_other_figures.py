from itertools import combinations

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from counterscope.measures import LEVELS, agreement
from counterscope.measures.result import reading_of
from tests.measures.tables import repeatable, rows, tables

_ = None
RAGGED = [
    [1, 1, 2, _],
    [2, 2, 2, 2],
    [4, 7, _, _],
    [7, 7, 7, 4],
    [_, _, 1, _],
    [1, 4, _, 2],
    [_, 2, 2, _],
    [7, _, _, _],
    [4, 4, 4, _],
]


# From irrCAC 0.4.4: CAC(RAGGED, weights, categories=domain).gwet(), with identity, ordinal, quadratic and
# ratio weights.
@pytest.mark.parametrize(
    ("domain", "expected"),
    [
        ([1, 2, 4, 7], [0.3976975007, 0.7107011834, 0.7464390753, 0.7183251475]),
        ([1, 2, 3, 4, 7, 10], [0.4681947764, 0.8442105945, 0.8948693333, 0.7826811487]),
    ],
)
def test_gwet_equals_irrcac(domain, expected):
    found = [agreement(rows(RAGGED), level, domain=domain).gwet for level in LEVELS]
    assert found == pytest.approx(expected, abs=1e-9)


@repeatable
@given(st.lists(st.lists(st.integers(0, 3), min_size=3, max_size=3), min_size=1, max_size=15))
def test_fleiss_equals_statsmodels(table):
    assume(len(np.unique(table)) > 1)
    expected = fleiss_kappa(aggregate_raters(table)[0])
    assert agreement(rows(table), resamples=0).fleiss_kappa == pytest.approx(expected, abs=1e-12)


def test_fleiss_needs_a_nominal_question_and_equal_numbers_of_raters():
    assert agreement(rows(RAGGED)).fleiss_kappa is None
    assert agreement(rows([[1, 2], [2, 2]]), "ordinal").fleiss_kappa is None


@repeatable
@given(tables())
def test_raw_rates_count_pairs(table):
    pairs = [pair for row in table for pair in combinations([v for v in row if v is not None], 2)]
    assume(pairs)
    result = agreement(rows(table), "interval", resamples=0)
    assert result.exact == pytest.approx(np.mean([a == b for a, b in pairs]))
    assert result.within_one == pytest.approx(np.mean([abs(a - b) <= 1 for a, b in pairs]))


def test_one_point_is_a_step_of_an_ordinal_domain_and_otherwise_a_difference_of_one():
    ratings = rows([[10, 20], [10, 30]])
    assert agreement(ratings, "ordinal", domain=[10, 20, 30]).within_one == 0.5
    assert agreement(ratings, "ordinal").within_one == 0
    assert agreement(rows([[1.2, 2.2]]), "interval").within_one == 1
    assert agreement(ratings).within_one is None


def test_single_answers_show_in_the_counts_only():
    result = agreement([*rows(RAGGED), ("alone", "newcomer", 4)], domain=[7, 4, 3, 2, 1])
    assert (result.units, result.raters) == (7, 4)
    assert list(result.counts.items()) == [("7", 5), ("4", 7), ("3", 0), ("2", 8), ("1", 4)]


@pytest.mark.parametrize(
    ("alpha", "reading"),
    [(0.7999999999999999, "reliable"), (0.7999, "tentative"), (0.667, "tentative"), (0.6669, "unreliable")],
)
def test_reading(alpha, reading):
    assert reading_of(alpha) == reading


def test_a_ceiling_is_flagged_and_a_negative_alpha_kept():
    result = agreement(rows([[5, 5, 5]] * 24 + [[5, 5, 4]] * 6), "ordinal", domain=range(1, 6))
    assert result.alpha < 0
    assert result.ceiling
    assert all(part in result.note for part in ("93%", "“5”", "87%", "AC2"))


@pytest.mark.parametrize(
    "table",
    [
        [[5, 5]] * 46 + [[5, 4]] * 54,
        [[5, 5]] * 35 + [[4, 4]] * 35 + [[5, 4]] * 30,
        [[5, 5]] * 85 + [[4, 4]] * 13 + [[5, 4]] * 2,
    ],
    ids=["exact under 60%", "no dominant value", "alpha is high"],
)
def test_other_cases_are_no_ceiling(table):
    result = agreement(rows(table))
    assert (result.ceiling, result.note) == (False, None)


def test_the_note_does_not_round_a_dissent_away():
    assert "over 99% of pairs" in agreement(rows([[5, 5]] * 999 + [[5, 4]])).note

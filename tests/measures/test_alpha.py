import tracemalloc

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from counterscope.measures import LEVELS, agreement, agreement_from_counts, alpha, distances
from counterscope.measures.coefficients import codes_of
from counterscope.measures.ratings import by_unit
from counterscope.measures.tally import Tally, count_blocks
from tests.measures.tables import noisy, package_alpha, repeatable, rows, tables

VALUES = [0, 1, 2, 3.5, 7, 40]
levels = pytest.mark.parametrize("level", LEVELS)


def statistic_of(table, level, clusters=None):
    tally = Tally(count_blocks(by_unit(rows(table)), codes_of(VALUES, "ordinal"), clusters)[0])
    return alpha.Alpha(tally, level, np.array(VALUES)[tally.codes])


def units_of(tally, weights):
    values = np.array(VALUES)[tally.codes]
    units = [np.repeat(values, row.astype(int)).tolist() for row in tally.counts.toarray()]
    return [(unit + [None] * 4)[:4] for unit, n in zip(units, weights, strict=True) for _ in range(int(n))]


@levels
@pytest.mark.parametrize("limit", [alpha.PACKAGE_CELLS, 0], ids=["package", "own"])
@repeatable
@given(tables())
def test_alpha_equals_the_package_on_the_raw_matrix(level, limit, table):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(alpha, "PACKAGE_CELLS", limit)
        patch.setattr(distances, "CELLS", 12)
        found = agreement(rows(table), level, resamples=0).alpha
    assert found == pytest.approx(package_alpha(table, level), abs=1e-10)


@levels
@repeatable
@given(tables(), st.integers(0, 1000), st.booleans())
def test_a_resample_equals_the_package_on_the_repeated_units(level, table, seed, clustered):
    assume(package_alpha(table, level) is not None)
    statistic = statistic_of(table, level, {u: u // 3 for u in range(len(table))} if clustered else None)
    members = statistic.tally.members
    weights = members @ np.random.default_rng(seed).integers(4, size=(members.shape[1], 3)).astype(float)
    assume(weights.any(axis=0).all())
    for column, found in zip(weights.T, statistic.weighted(weights), strict=True):
        expected = package_alpha(units_of(statistic.tally, column), level)
        assert found == pytest.approx(np.nan if expected is None else expected, abs=1e-10, nan_ok=True)


@levels
@pytest.mark.parametrize("at_random", [False, True])
def test_the_bootstraps_added_answers_equal_real_units(level, at_random):
    table = [[1, 1], [1, 2], [7, 7], [2, 7], [1, 1]]
    used = [1, 2, 7]
    extra = [[a, b if at_random else a] for a in used for b in used]
    statistic = statistic_of(table, level)
    found = statistic.weighted(statistic.tally.weights[:, None], 18, at_random=at_random)
    assert found[0] == pytest.approx(package_alpha(table + extra, level))


@levels
@repeatable
@given(tables(min_size=6))
def test_counts_give_the_same_result_as_ratings(level, table):
    counts, weights = np.unique([[row.count(v) for v in VALUES] for row in table], axis=0, return_counts=True)
    tallied = agreement_from_counts(counts, VALUES, level, weights=weights, resamples=100).as_dict()
    rated = agreement(rows(table), level, domain=VALUES, resamples=100).as_dict()
    assume(rated["units"])
    assert tallied == rated | {"raters": None}


def test_an_ordinal_scale_takes_its_order_from_the_domain():
    words = ["never", "seldom", "often", "mostly", "always"]
    table = noisy(20)
    worded = agreement([(u, r, words[value]) for u, r, value in rows(table)], "ordinal", domain=words)
    assert worded.alpha == pytest.approx(package_alpha(table, "ordinal"))
    assert list(worded.counts) == words


@pytest.mark.parametrize(("factor", "offset"), [(1e200, 0), (1e-200, 0), (1, 1e12), (-1, 0)])
def test_the_unit_of_an_interval_scale_does_not_matter(factor, offset):
    plain = agreement(rows(noisy(40)), "interval")
    moved = agreement([(u, r, value * factor + offset) for u, r, value in rows(noisy(40))], "interval")
    assert (moved.alpha, moved.gwet) == pytest.approx((plain.alpha, plain.gwet))
    assert moved.ci == pytest.approx(plain.ci, abs=0.06 if factor < 0 else 1e-9)


@pytest.mark.parametrize("level", ["ordinal", "interval", "ratio"])
def test_thousands_of_distinct_values_take_little_memory(level):
    rng = np.random.default_rng(0)
    ratings = rows((100 + rng.normal(size=(2000, 1)) + rng.normal(size=(2000, 2))).tolist())
    tracemalloc.start()
    try:
        result = agreement(ratings, level, resamples=100)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert result.alpha == pytest.approx(0.5, abs=0.06)
    assert peak < 120e6

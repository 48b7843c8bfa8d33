import math

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from counterscope.errors import InputError
from counterscope.measures import length_adjusted
from tests.measures.plain import assert_plain
from tests.measures.tables import repeatable

PAIR = st.tuples(st.integers(-12, 12).map(lambda n: n / 3), st.integers(-10, 20).map(lambda n: n / 10))


@repeatable
@given(st.lists(PAIR, min_size=5, max_size=40))
def test_it_equals_statsmodels_with_hc3_and_t(pairs):
    y, x = np.array(pairs).T
    assume(len(set(x)) > 2)
    expected = sm.OLS(y, sm.add_constant(x)).fit(cov_type="HC3", use_t=True)
    assume(expected.bse[0] > 1e-6)
    found = length_adjusted(y, x)
    assert (found.effect, found.slope) == pytest.approx(tuple(expected.params), abs=1e-9)
    assert (*found.ci, found.p) == pytest.approx((*expected.conf_int()[0], expected.pvalues[0]), abs=1e-8)
    assert (found.n, found.longer_share) == (len(x), np.mean(x > 0))


@repeatable
@given(st.lists(st.tuples(st.sampled_from([0, 1 / 3, 1]), st.sampled_from([0, 0.1, -0.7])), max_size=5))
def test_tiny_samples_give_figures_or_a_reason(pairs):
    found = length_adjusted([y for y, _ in pairs], [x for _, x in pairs])
    assert_plain(found)
    assert found.ci[0] < found.effect < found.ci[1] if found.ci else "undefined" in found.note


def test_equal_lengths_give_the_raw_effect():
    differences = [1, 0, 2, -1, 1.5]
    found, raw = length_adjusted(differences, [0] * 5), stats.ttest_1samp(differences, 0)
    assert (found.effect, found.p, *found.ci) == pytest.approx((0.7, raw.pvalue, *raw.confidence_interval()))
    assert (found.slope, found.extrapolated) == (None, False) and "raw effect" in found.note


def test_one_ratio_of_lengths_cannot_be_told_from_the_effect():
    found = length_adjusted([1, 0, 2], [math.log(2 * n) - math.log(n) for n in (7, 31, 150)])
    assert (found.effect, found.p, found.extrapolated) == (None, None, True) and "same ratio" in found.note


def test_a_lone_pair_of_another_length_matters_only_if_the_effect_rests_on_it():
    harmless = length_adjusted([1, 0, 2, 9], [0, 0, 0, 0.5])
    assert harmless.effect == pytest.approx(1) and harmless.ci
    decisive = length_adjusted([1, 0, 2, 9], [0.2, 0.2, 0.2, 0.5])
    assert (decisive.ci, decisive.p) == (None, None) and "single pair" in decisive.note


def test_rounding_error_is_no_evidence():
    found = length_adjusted([13 / 3 - 4, 10 / 3 - 3, 1 / 3, 4 / 3 - 1], [0.1, -0.2, 0.3, 0.4])
    assert (found.effect, found.ci, found.p) == (pytest.approx(1 / 3), None, None)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("against", "extrapolated"), [(0, True), (2, True), (3, False)])
def test_it_says_when_one_side_is_nearly_always_longer(sign, against, extrapolated):
    ratios = [sign * (-0.1 if n < against else n / 20 + 0.1) for n in range(20)]
    found = length_adjusted([n % 3 for n in range(20)], ratios)
    assert found.extrapolated is extrapolated and ("extrapolation" in (found.note or "")) is extrapolated


@pytest.mark.parametrize(
    ("y", "x", "fault"),
    [
        ([1, 2], [0], "2 differences and 1"),
        ([1, None], [0, 0], "Difference 2"),
        ([1], [-math.inf], "ratio 1"),
    ],
)
def test_bad_input_is_refused(y, x, fault):
    with pytest.raises(InputError, match=fault):
        length_adjusted(y, x)

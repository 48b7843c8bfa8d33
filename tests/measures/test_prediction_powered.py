import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from counterscope.errors import InputError
from counterscope.measures import prediction_powered_mean
from tests.measures.plain import assert_plain
from tests.measures.tables import repeatable


def sample(n, others, slope):
    random = np.random.default_rng(n)
    quality = random.normal(3, 1, n + others)
    judge = 1 + slope * (quality + random.normal(0, 0.5, n + others))
    return np.clip(np.rint(quality[:n]), 1, 5), judge[:n], judge[n:]


@pytest.mark.parametrize("slope", [1, 0.2, -1], ids=["within", "clipped at 1", "clipped at 0"])
@pytest.mark.parametrize(("n", "others"), [(10, 10), (25, 25), (25, 300), (100, 60)])
def test_it_is_ppi_pythons_estimate_with_the_wider_of_its_interval_and_its_jackknife(n, others, slope):
    from ppi_py import ppi_mean_ci, ppi_mean_pointestimate

    y, f, g = sample(n, others, slope)
    found = prediction_powered_mean(y, f, g)
    assert found.mean == pytest.approx(ppi_mean_pointestimate(y, f, g).item())
    assert (found.n, found.others) == (n, others)
    assert found.weight == {0.2: 1, -1: 0}.get(slope, pytest.approx(0.5, abs=0.49))

    left_out = [ppi_mean_pointestimate(np.delete(y, i), np.delete(f, i), g).item() for i in range(n)]
    jackknife = math.sqrt((n - 1) * np.var(left_out) + stats.sem(found.weight * g) ** 2)
    # Spreading a sample by this much turns its plain variance into the unbiased one.
    y, f, g = (x.mean() + (x - x.mean()) * math.sqrt(len(x) / (len(x) - 1)) for x in (y, f, g))
    t = stats.t.ppf(0.975, n - 1)
    _, high = ppi_mean_ci(y, f, g, alpha=2 * stats.norm.sf(t), lam=found.weight)
    margin = max(high.item() - found.mean, t * jackknife)
    assert found.ci == pytest.approx((found.mean - margin, found.mean + margin))


@pytest.mark.parametrize(
    ("judge", "elsewhere", "why"),
    [
        ([1, 2, 4, 5], [], "no other messages"),
        ([1, 2, 4, 5], [3], "only one other"),
        ([3, 3, 3, 3], [3, 3], "do not vary"),
        ([13 / 3 - 4, 1 / 3, 1 / 3, 10 / 3 - 3], [1 / 3, 1 / 3], "do not vary"),
        ([5, 4, 2, 1], [1, 5], "do not rise"),
    ],
)
def test_a_judge_that_cannot_help_leaves_the_peoples_interval(judge, elsewhere, why):
    found = prediction_powered_mean([1, 3, 3, 5], judge, elsewhere)
    assert found.ci == pytest.approx(tuple(stats.ttest_1samp([1, 3, 3, 5], 0).confidence_interval()))
    assert (found.mean, found.weight) == (3, 0) and why in found.note


@repeatable
@given(
    st.lists(st.tuples(st.integers(4, 5), st.integers(4, 5)), max_size=4),
    st.lists(st.integers(4, 5), max_size=3),
)
def test_tiny_samples_give_figures_or_a_reason(pairs, elsewhere):
    found = prediction_powered_mean([y for y, _ in pairs], [f for _, f in pairs], elsewhere)
    assert_plain(found)
    assert found.ci[0] < found.mean < found.ci[1] if found.ci else "undefined" in found.note


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [(([1, 2], [1], []), "2 scores from people and 1"), (([1], [1], [2, math.nan]), "elsewhere 2")],
)
def test_bad_input_is_refused(arguments, fault):
    with pytest.raises(InputError, match=fault):
        prediction_powered_mean(*arguments)

import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.proportion import proportion_confint
from statsmodels.stats.weightstats import DescrStatsW

from counterscope.errors import InputError
from counterscope.measures import Mean, mean_interval, share_interval
from tests.measures.tables import repeatable


@repeatable
@given(st.lists(st.floats(-100, 100), min_size=2, max_size=40))
def test_the_interval_equals_statsmodels(values):
    found, expected = mean_interval(values), DescrStatsW(values)
    assert (found.mean, *found.ci) == pytest.approx((expected.mean, *expected.tconfint_mean()), abs=1e-9)
    assert found.n == len(values)


def test_under_two_values_give_no_interval():
    assert mean_interval([]) == Mean(None, None, 0)
    assert mean_interval([4]) == Mean(4.0, None, 1)


@pytest.mark.parametrize("value", [None, "3", float("nan"), float("inf")])
def test_only_finite_numbers_are_taken(value):
    with pytest.raises(InputError, match="Value 2"):
        mean_interval([1, value])


@repeatable
@given(st.lists(st.sampled_from([0, 1]), min_size=1, max_size=60))
def test_yes_or_no_gives_wilsons_interval(shares):
    found = share_interval(shares)
    assert found.ci == pytest.approx(proportion_confint(sum(shares), len(shares), method="wilson"), abs=1e-12)


@repeatable
@given(st.lists(st.sampled_from([0, 1 / 3, 1 / 2, 2 / 3, 1]), min_size=1, max_size=60))
def test_shares_get_some_width_and_never_more_than_wilsons(shares):
    found, widest = share_interval(shares), proportion_confint(sum(shares), len(shares), method="wilson")
    assert widest[0] - 1e-12 <= found.ci[0] <= found.mean <= found.ci[1] <= widest[1] + 1e-12
    assert found.ci[1] - found.ci[0] > 0.01


def test_many_shares_get_nearly_the_t_interval():
    shares = [0, 0, 1 / 3, 1 / 3, 2 / 3, 1] * 200
    assert share_interval(shares).ci == pytest.approx(DescrStatsW(shares).tconfint_mean(), abs=3e-4)


def test_no_shares_and_bad_shares():
    assert share_interval([]) == Mean(None, None, 0)
    with pytest.raises(InputError, match="from 0 to 1"):
        share_interval([0.5, 1.1])

import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.weightstats import DescrStatsW

from counterscope.errors import InputError
from counterscope.measures import Mean, mean_interval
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

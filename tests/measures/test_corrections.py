import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.multitest import multipletests

from counterscope.errors import InputError
from counterscope.measures import benjamini_hochberg, benjamini_yekutieli, holm
from tests.measures.tables import repeatable

P_VALUES = st.lists(st.floats(0, 1) | st.floats(0, 0.1) | st.sampled_from([None, 0.01, 0.04]), min_size=1)


@pytest.mark.parametrize(
    ("correct", "method"), [(holm, "holm"), (benjamini_hochberg, "fdr_bh"), (benjamini_yekutieli, "fdr_by")]
)
@repeatable
@given(P_VALUES)
def test_a_correction_equals_statsmodels_on_the_defined_tests(no_collection, correct, method, p_values):
    defined = [p for p in p_values if p is not None]
    expected = iter(multipletests(defined, method=method)[1] if defined else ())
    assert correct(p_values) == [None if p is None else pytest.approx(next(expected)) for p in p_values]


@pytest.fixture(scope="module")
def no_collection():
    """statsmodels collects garbage in every call for Holm, which takes seconds over many examples."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gc.collect", lambda: 0)
        yield


@pytest.mark.parametrize("correct", [holm, benjamini_hochberg, benjamini_yekutieli])
def test_an_empty_family_and_bad_values(correct):
    assert correct([]) == []
    for wrong in (math.nan, -0.1, 1.1, "0.5"):
        with pytest.raises(InputError, match="not a p-value"):
            correct([0.5, wrong])

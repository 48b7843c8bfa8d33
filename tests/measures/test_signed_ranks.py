import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from counterscope.errors import InputError
from counterscope.measures import ZEROS, signed_rank_test
from tests.measures.tables import repeatable

# Sums of three ratings. The references get whole numbers; our test gets differences of inexact thirds.
PAIR = st.tuples(st.integers(3, 15), st.integers(3, 15)) | st.integers(3, 15).map(lambda n: (n, n))


def pairs_with_gaps(fewest, most):
    both = st.tuples(st.lists(PAIR, min_size=fewest, max_size=most), st.integers(0, 3))
    return both.flatmap(lambda drawn: st.permutations(drawn[0] + [None] * drawn[1]))


def check_against_scipy(pairs, zeros, method):
    whole = np.array([pair[1] - pair[0] for pair in pairs if pair])
    assume(whole.any())
    ours = signed_rank_test([pair and pair[1] / 3 - pair[0] / 3 for pair in pairs], zeros)
    theirs = stats.wilcoxon(whole, zero_method=zeros, correction=False, method=method)
    assert ours.p == pytest.approx(theirs.pvalue, rel=1e-9, abs=0)
    up, down = (
        stats.wilcoxon(each, zero_method=zeros, alternative="greater", method="asymptotic").statistic
        for each in (whole, -whole)
    )
    assert ours.rank_biserial == pytest.approx((up - down) / (up + down))
    assert (ours.wins, ours.ties, ours.losses) == ((whole > 0).sum(), (whole == 0).sum(), (whole < 0).sum())
    assert (ours.n, ours.missing) == (len(whole), pairs.count(None))
    assert ours.mean_difference == pytest.approx(whole.mean() / 3)
    if whole.std():
        assert ours.ci == pytest.approx(tuple(stats.ttest_1samp(whole / 3, 0).confidence_interval()))
    return ours


@repeatable
@given(pairs_with_gaps(51, 80), st.sampled_from(ZEROS))
def test_above_fifty_pairs_it_is_scipys_normal_approximation(pairs, zeros):
    assert check_against_scipy(pairs, zeros, "asymptotic").method == "normal"


@repeatable
@given(pairs_with_gaps(2, 7), st.sampled_from(ZEROS))
def test_with_few_pairs_it_is_scipys_exhaustive_permutation_test(pairs, zeros):
    assert check_against_scipy(pairs, zeros, stats.PermutationMethod(n_resamples=np.inf)).method == "exact"


@repeatable
@given(st.lists(st.sampled_from([-1, 1]), min_size=20, max_size=50))
def test_without_ties_it_is_scipys_exact_test(signs):
    differences = [sign * size for size, sign in enumerate(signs, 1)]
    expected = stats.wilcoxon(differences, method="exact").pvalue
    assert signed_rank_test(differences).p == pytest.approx(expected, rel=1e-9, abs=1e-14)


@pytest.mark.parametrize("zeros", ZEROS)
def test_fifty_pairs_with_one_size_of_difference_give_the_sign_test(zeros):
    result = signed_rank_test([1] * 28 + [-1] * 12 + [0] * 10, zeros)
    assert (result.method, result.p) == ("exact", pytest.approx(stats.binomtest(28, 40).pvalue))
    assert signed_rank_test([1] * 28 + [-1] * 12 + [0] * 11, zeros).method == "normal"
    assert signed_rank_test([1] * 50, zeros).p == 2**-49


def test_the_published_checks():
    differences = [-1, -2, -3, -4, -5, -6, 5, 8, 0, 0]
    assert round(signed_rank_test(differences).rank_biserial, 4) == -0.3269
    assert signed_rank_test(differences, "wilcox").rank_biserial == -0.25
    assert signed_rank_test([1] * 15 + [0] * 40 + [-1] * 15).p == 1
    few = signed_rank_test([1] * 5 + [0] * 95)
    assert (few.rank_biserial, few.wins, few.ties, few.losses) == (1, 5, 95, 0)
    assert "may make p too small" in few.note


def test_floating_point_neither_breaks_ties_nor_invents_signs():
    result = signed_rank_test([13 / 3 - 4, 3 - 10 / 3, 0.1 + 0.2 - 0.3])
    assert (result.rank_biserial, result.wins, result.ties, result.losses) == (0, 1, 1, 1)


@pytest.mark.parametrize(
    ("differences", "mean", "why"),
    [([], None, "no pairs"), ([None], None, "no pairs"), ([0, 0.1 + 0.2 - 0.3], 0, "difference is zero")],
)
def test_an_undefined_test_says_why(differences, mean, why):
    result = signed_rank_test(differences)
    assert (result.p, result.rank_biserial, result.ci, result.method) == (None,) * 4
    assert result.mean_difference == mean and why in result.note


@pytest.mark.parametrize(("differences", "p"), [([2], 1), ([2, 2, 2], 0.25)])
def test_differences_that_do_not_vary_get_no_interval(differences, p):
    result = signed_rank_test(differences)
    assert (result.p, result.ci) == (p, None) and "do not vary" in result.note


@pytest.mark.parametrize("arguments", [([1, math.nan],), ([math.inf],), (["1"],), ([1], "zsplit")])
def test_bad_input_is_refused(arguments):
    with pytest.raises(InputError):
        signed_rank_test(*arguments)

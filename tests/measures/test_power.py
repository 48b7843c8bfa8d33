"""Detectable differences, against the t-test's power and against slow simulations through the real test."""

import itertools
import math
import random
from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.power import TTestPower

from counterscope.errors import InputError
from counterscope.measures import holm, power, signed_rank_test
from counterscope.measures.power import Spread

SPREAD = Spread(message=0.5, rater=0.3, reply=0.4, taste=0.15, noise=0.8)
SLOW_RUNS = 1000


def merits(chance, spread, messages, raters, means):
    """How good each reply seems to each rater, by message, condition and rater."""
    gauss = chance.gauss
    lenient = [gauss(0, spread.rater) for _ in range(raters)]
    tastes = {name: [mean + gauss(0, spread.taste) for _ in lenient] for name, mean in means.items()}
    found = []
    for _ in range(messages):
        level, replies = gauss(0, spread.message), {}
        for name in means:
            reply = level + gauss(0, spread.reply)
            replies[name] = [
                reply + own + taste + gauss(0, spread.noise)
                for own, taste in zip(lenient, tastes[name], strict=True)
            ]
        found.append(replies)
    return found


def gain_found(differences):
    """Holm's correction beside three contrasts that show nothing, which is its strictest."""
    test = signed_rank_test(differences)
    return test.p is not None and holm([test.p, 1, 1, 1])[0] <= 0.05 and test.rank_biserial > 0


@pytest.mark.parametrize(("messages", "raters", "contrasts"), [(25, 3, 4), (40, 3, 1), (120, 5, 4)])
def test_it_is_the_paired_t_tests_figure_but_for_the_efficiency_of_ranks(messages, raters, contrasts):
    spread = Spread(reply=0.5, taste=0, noise=0.8)
    deviation = math.sqrt(2 * (spread.reply**2 + spread.noise**2 / raters))
    by_t = deviation * TTestPower().solve_power(nobs=messages, alpha=0.05 / contrasts, power=0.8)
    found = power.detectable_difference(messages, raters, spread, contrasts=contrasts)
    assert found == pytest.approx(by_t * math.sqrt(math.pi / 3), rel=0.04)


@pytest.mark.parametrize(("messages", "raters"), [(15, 1), (40, 3), (60, 2)])
def test_the_real_test_finds_the_difference_four_times_in_five(messages, raters):
    difference, chance, found = (
        power.detectable_difference(messages, raters, SPREAD, contrasts=4),
        random.Random(1),
        0,
    )
    unrounded = Spread(*astuple(SPREAD)[:4], math.sqrt(SPREAD.noise**2 - 1 / 12))
    for _ in range(SLOW_RUNS):
        base = chance.random()
        rated = merits(chance, unrounded, messages, raters, {"A": base, "C": base + difference})
        found += gain_found((sum(map(round, one["C"])) - sum(map(round, one["A"]))) / raters for one in rated)
    assert found / SLOW_RUNS == pytest.approx(0.8, abs=0.045)


@pytest.mark.parametrize(("messages", "raters", "in_pairs"), [(30, 1, False), (25, 3, False), (20, 2, True)])
def test_the_real_test_finds_the_gap_in_shares_four_times_in_five(messages, raters, in_pairs):
    share = power.detectable_share(messages, raters, SPREAD, conditions=4, in_pairs=in_pairs, contrasts=4)
    offers = list(itertools.combinations("ABCD", 2)) if in_pairs else ["ABCD"]

    def gaps(chance, shift, messages):
        for one in merits(chance, SPREAD, messages, raters, {"A": -shift, "B": 0, "C": shift, "D": 0}):
            picks = [max((one[c][r], c) for c in offer)[1] for r in range(raters) for offer in offers]
            yield (picks.count("C") - picks.count("A")) / raters / (3 if in_pairs else 1)

    # The shift at which the shares are this far apart, from the picks' own probabilities.
    deviation, x = math.hypot(SPREAD.reply, SPREAD.taste, SPREAD.noise), np.linspace(-12, 12, 2401)

    def true_gap(shift):
        means = {"A": -shift, "B": 0, "C": shift, "D": 0}

        def wins(name, offer):
            beats = math.prod(stats.norm.cdf(x, means[c], deviation) for c in offer if c != name)
            return (stats.norm.pdf(x, means[name], deviation) * beats).sum() * (x[1] - x[0])

        c, a = (np.mean([wins(name, offer) for offer in offers if name in offer]) for name in "CA")
        return c - a

    shifts, chance = np.linspace(0, 2, 41), random.Random(2)
    shift = float(np.interp(share, [true_gap(one) for one in shifts], shifts))
    found = sum(gain_found(gaps(chance, shift, messages)) for _ in range(SLOW_RUNS))
    assert found / SLOW_RUNS == pytest.approx(0.8, abs=0.045)


def test_too_few_messages_detect_nothing():
    """Seven wins of seven have p = 2/2⁷, which is above 0.05/4, and eight of eight are below it."""
    assert power.detectable_difference(7, 3, SPREAD, contrasts=4) is None
    assert power.detectable_share(7, 3, SPREAD, contrasts=4) is None
    assert power.detectable_difference(8, 3, SPREAD, contrasts=4) > 1


def test_messages_cannot_make_up_for_few_raters_who_differ_in_taste():
    spread = Spread(taste=0.4)
    floor = stats.norm.ppf(0.8) * spread.taste * math.sqrt(2 / 3)
    assert (
        power.detectable_difference(400, 3, spread)
        > floor
        > power.detectable_difference(400, 3, Spread(taste=0))
    )


def test_the_seed_decides_the_figure_and_moves_it_little():
    found = [power.detectable_difference.__wrapped__(60, 3, SPREAD, seed=seed) for seed in (0, 0, 1, 2, 3)]
    assert found[0] == found[1] and 1 < max(found) / min(found) < 1.15


def rows_of(rated):
    return [(m, c, r, score) for m, one in enumerate(rated) for c in one for r, score in enumerate(one[c])]


def test_variances_equal_those_of_a_balanced_analysis_of_variance():
    from statsmodels.formula.api import ols
    from statsmodels.stats.anova import anova_lm

    rows = rows_of(merits(random.Random(3), Spread(taste=0.5), 12, 4, {"A": 0, "B": 0.5, "C": 1}))
    data = pd.DataFrame(rows, columns=list("mcry"))
    squares = anova_lm(ols("y ~ (C(m) + c + C(r)) ** 2", data).fit()).mean_sq
    found, noise = power.estimate_spread([rows]), squares["Residual"]
    assert (found.reply**2, found.taste**2, found.noise**2) == pytest.approx(
        ((squares["C(m):c"] - noise) / 4, (squares["c:C(r)"] - noise) / 12, noise)
    )


def test_variances_are_recovered_where_most_ratings_are_missing():
    chance = random.Random(4)
    groups = []
    for level in range(8):
        rows = rows_of(merits(chance, SPREAD, 100, 12, {"A": level, "B": 2, "C": -level}))
        kept = {(m, r) for m in range(100) for r in chance.sample(range(12), 3)}
        groups.append([row for row in rows if (row[0], row[2]) in kept])
    assert astuple(power.estimate_spread(groups)) == pytest.approx(astuple(SPREAD), abs=0.06)


@pytest.mark.parametrize(("messages", "raters"), [(0, 3), (9, 3), (50, 1)])
def test_too_few_ratings_give_no_variances(messages, raters):
    rated = merits(random.Random(5), SPREAD, messages, raters, {"A": 0, "B": 0})
    assert power.estimate_spread([rows_of(rated)]) is None


def test_wrong_sizes_are_refused():
    with pytest.raises(InputError, match="“raters” must be a whole number from 1"):
        power.detectable_difference(40, 0, SPREAD)
    with pytest.raises(InputError, match="“conditions” must be a whole number from 2"):
        power.detectable_share(40, 3, SPREAD, conditions=1)
    with pytest.raises(InputError, match="standard deviation"):
        Spread(noise=math.nan)

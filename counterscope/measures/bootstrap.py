"""The 95% interval of α: a seeded, bias-corrected Bayesian bootstrap over units or clusters.

Drawing units with replacement cannot produce a kind of unit that the sample lacks. A pilot often lacks one:
no disagreement at all, or no unit on which raters share a rare value. Percentile and BCa intervals are then
far too narrow, or have no width. So each limit allows for half a unit of the kind that would move it
outwards, as the Jeffreys interval does for a proportion. benchmarks/alpha_coverage.py measures the result.
"""

import math
from statistics import NormalDist
from typing import Protocol

import numpy as np

from counterscope.measures.distances import CELLS
from counterscope.measures.tally import Floats, Tally

FEWEST_BLOCKS = 5
FEWEST_RESAMPLES = 100
UNSEEN = 0.5


class Statistic(Protocol):
    def weighted(self, weights: Floats, added: Floats | float = 0, *, at_random: bool = False) -> Floats:
        """The value for each column of patterns × resamples, with `added` further answers.

        These are spread evenly over the values, in units that are unanimous or else answered `at_random`.
        """


def interval(
    tally: Tally, statistic: Statistic, estimate: float, resamples: int, seed: int
) -> tuple[tuple[float, float] | None, str | None]:
    """The interval, or why there is none."""
    if not resamples:
        return None, None
    if resamples < FEWEST_RESAMPLES:
        return None, f"An interval needs at least {FEWEST_RESAMPLES} resamples."
    if tally.blocks < FEWEST_BLOCKS:
        kind = "units" if tally.blocks == tally.units else "clusters of units"
        return None, f"An interval needs at least {FEWEST_BLOCKS} {kind} with two or more answers."
    from scipy.special import stdtrit

    plain, worse, better = _resample(tally, statistic, resamples, seed)
    # Ties count half, so that perfect agreement, where every resample is 1, is not read as bias.
    below = np.mean(plain < estimate - 1e-12) / 2 + np.mean(plain <= estimate + 1e-12) / 2
    normal = NormalDist()
    bias = 2 * normal.inv_cdf(float(np.clip(below, 0.05, 0.95)))
    # Student's t and the n / (n − 1) that a bootstrap's variance lacks: the "expanded" percentiles.
    n = tally.blocks
    reach = float(stdtrit(n - 1, 0.975)) * math.sqrt(n / (n - 1))
    low = float(np.quantile(worse, normal.cdf(bias - reach)))
    high = float(np.quantile(better, normal.cdf(bias + reach)))
    return (min(low, estimate), max(high, estimate)), None


def _resample(tally: Tally, statistic: Statistic, resamples: int, seed: int) -> Floats:
    """Three rows: α as resampled, with an unseen block answered at random, and with a unanimous one."""
    rng = np.random.default_rng(seed)
    answers = tally.totals.sum()
    # A sum of k exponential weights is one gamma weight, so equal blocks cost a single draw.
    shapes = np.append(tally.block_weights, UNSEEN)
    step = max(1, CELLS // max(*tally.counts.shape, len(shapes)))
    batches = []
    for start in range(0, resamples, step):
        drawn = rng.standard_gamma(shapes, (min(step, resamples - start), len(shapes))).T
        weights = tally.members @ drawn[:-1]
        scale = answers / (tally.sizes @ weights)
        weights *= scale
        added = drawn[-1] * scale * answers / tally.blocks
        batches.append(
            [
                statistic.weighted(weights),
                statistic.weighted(weights, added, at_random=True),
                statistic.weighted(weights, added),
            ]
        )
    return np.concatenate(batches, axis=1)

"""Gwet's AC1 and AC2, and Fleiss' κ: the figures shown beside α."""

from collections.abc import Mapping

import numpy as np

from counterscope.measures import distances
from counterscope.measures.tally import Floats, Tally


def gwet(tally: Tally, singles: Mapping[int, int], level: str, points: Floats) -> float | None:
    """AC1, or AC2 with ordinal, quadratic or ratio weights. `points` covers the whole domain."""
    q = len(points)
    if q < 2:
        return None
    within, overall = _disagreement(tally, level, points)
    observed = 1 - tally.weights @ (within / tally.pairs) / tally.units
    # As in irrCAC, single-answer units count towards how common each value is.
    shares = np.zeros(q)
    shares[tally.codes] = tally.counts.T @ (tally.weights / tally.sizes)
    for code, times in singles.items():
        shares[code] += times
    shares /= shares.sum()
    chance = (q * q - overall) / (q * (q - 1)) * (shares @ (1 - shares))
    return float((observed - chance) / (1 - chance))


def _disagreement(tally: Tally, level: str, points: Floats) -> tuple[Floats, float]:
    """Sums of 1 − weight: over the pairs in each pattern, and over all pairs of the domain's values."""
    q = len(points)
    if level == "nominal":
        return tally.unequal_pairs, q * (q - 1)
    if level == "ordinal":
        steps = np.arange(q, dtype=float)
        within = tally.pair_sums(steps[tally.codes], lambda a, b: abs(a - b) * (abs(a - b) + 1))
        return within / (q * (q - 1)), 2 * (q - steps) @ (steps * (steps + 1)) / (q * (q - 1))
    points = distances.rescaled(points)
    once = np.ones((q, 1))
    if level == "interval":
        distance, overall = distances.squared, distances.squared_total(points[:, None], once)
    else:
        distance, overall = distances.ratio, distances.ratio_total(points, once)
    widest = distance(points.min(), points.max())
    return tally.pair_sums(points[tally.codes], distance) / widest, overall[0] / widest


def fleiss_kappa(tally: Tally) -> float | None:
    if len(tally.codes) < 2 or tally.sizes.min() != tally.sizes.max():
        return None
    chance = ((tally.totals / tally.totals.sum()) ** 2).sum()
    return float((tally.share_of_pairs_without(tally.unequal_pairs) - chance) / (1 - chance))

"""Krippendorff's α = 1 − (n − 1) · Σ units (Σ δ within the unit) / (m − 1) / Σ n(c) n(k) δ(c, k)."""

from functools import cached_property

import numpy as np

from counterscope.measures import distances
from counterscope.measures.tally import Floats, Tally

# The package holds about three arrays of units × values² numbers: near 100 MB at this limit.
PACKAGE_CELLS = 4_000_000


class Alpha:
    """α of one tally under any weights on its patterns. `points` are the numbers its values stand for."""

    def __init__(self, tally: Tally, level: str, points: Floats) -> None:
        self.tally = tally
        self.level = level
        self.points = distances.rescaled(points)
        if level in ("interval", "ratio"):
            distance = distances.ratio if level == "ratio" else distances.squared
            self._within = tally.pair_sums(self.points, distance) / (tally.sizes - 1)
        else:
            self._within = tally.unequal_pairs / (tally.sizes - 1)

    def point(self) -> float:
        """The reported value. The tally must hold two values or more."""
        tally = self.tally
        if not tally.unequal_pairs.any():
            return 1.0
        if tally.units * len(self.points) ** 2 > PACKAGE_CELLS:
            return float(self.weighted(tally.weights[:, None])[0])
        import krippendorff

        counts = np.repeat(tally.counts.toarray(), tally.weights.astype(int), axis=0)
        alpha = krippendorff.alpha(
            value_counts=counts,
            value_domain=self.points,
            level_of_measurement=self.level,  # type: ignore[arg-type]
        )
        return float(alpha)

    def weighted(self, weights: Floats, added: Floats | float = 0, *, at_random: bool = False) -> Floats:
        """α for each column of patterns × resamples; NaN where a column leaves one value.

        `added` and `at_random` are those of `bootstrap.Statistic`.
        """
        totals = self.tally.counts.T @ weights + added / len(self.points)
        answers = totals.sum(axis=0)
        if self.level == "ordinal":
            # Ordinal distance is interval distance between mid-ranks, and these move with the weights.
            ranks = totals.cumsum(axis=0) - (totals + answers) / 2
            sizes = self.tally.sizes[:, None]
            spread = sizes * (self.tally.counts @ ranks**2) - (self.tally.counts @ ranks) ** 2
            observed = 2 * (weights * spread / (sizes - 1)).sum(axis=0).clip(min=0)
            expected = distances.squared_total(ranks, totals)
        else:
            observed = self._within @ weights
            expected = self._total(totals)
        if at_random:
            observed += added * (2 * ranks.var(axis=0) if self.level == "ordinal" else self._mean_distance)
        varied = np.count_nonzero(totals, axis=0) > 1
        return 1 - (answers - 1) * observed / np.where(varied, expected, np.nan)

    @cached_property
    def _mean_distance(self) -> float:
        values = len(self.points)
        return float(self._total(np.ones((values, 1)))[0]) / values**2

    def _total(self, totals: Floats) -> Floats:
        if self.level == "nominal":
            return (totals * (totals.sum(axis=0) - totals)).sum(axis=0)
        if self.level == "interval":
            return distances.squared_total(self.points[:, None], totals)
        return distances.ratio_total(self.points, totals)

"""Distances between values, and their sums over all pairs without a values × values matrix."""

import numpy as np

from counterscope.measures.tally import Floats

# The most numbers in one working array: 16 MB.
CELLS = 2_000_000


def rescaled(points: Floats) -> Floats:
    """Scaled to within ±1, so that squares neither overflow nor vanish. A power of two loses no digits."""
    return np.ldexp(points, -np.frexp(np.abs(points).max())[1])


def squared(a: Floats, b: Floats) -> Floats:
    return (a - b) ** 2


def ratio(a: Floats, b: Floats) -> Floats:
    total = a + b
    return ((a - b) / np.where(total == 0, 1, total)) ** 2


def squared_total(points: Floats, totals: Floats) -> Floats:
    """Σ n(c) n(k) (c − k)² for each column of `totals`; `points` has one column, or as many."""
    answers = totals.sum(axis=0)
    # Measured from a value that occurs, so that a large common offset costs no precision.
    points = points - points[totals[:, 0].argmax()]
    mean = (totals * points).sum(axis=0) / answers
    return 2 * answers * (totals * (points - mean) ** 2).sum(axis=0)


def ratio_total(points: Floats, totals: Floats) -> Floats:
    """Σ n(c) n(k) ((c − k) / (c + k))² for each column of `totals`, a band of rows at a time."""
    result = np.zeros(totals.shape[1])
    step = max(1, CELLS // len(points))
    for start in range(0, len(points), step):
        band = slice(start, start + step)
        result += (totals[band] * (ratio(points[band, None], points) @ totals)).sum(axis=0)
    return result

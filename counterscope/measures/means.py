"""Means with 95% intervals."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from counterscope.errors import InputError
from counterscope.measures.ratings import is_finite_number


@dataclass(frozen=True)
class Mean:
    mean: float | None
    ci: tuple[float, float] | None
    n: int


def mean_interval(values: Sequence[float]) -> Mean:
    """The values must be independent: average each message's ratings first. One value gives no interval."""
    numbers = []
    for place, value in enumerate(values, 1):
        if not is_finite_number(value):
            raise InputError(f"Value {place:,} is {value!r}, not a finite number. Leave missing values out.")
        numbers.append(float(value))
    n = len(numbers)
    if n < 2:
        return Mean(numbers[0] if numbers else None, None, n)
    from scipy.special import stdtrit

    # The statistics module sums exactly, so the order of the values cannot move the last digit.
    mean = statistics.mean(numbers)
    margin = float(stdtrit(n - 1, 0.975)) * statistics.stdev(numbers) / math.sqrt(n)
    return Mean(mean, (mean - margin, mean + margin), n)


def share_interval(shares: Sequence[float]) -> Mean:
    """The mean of shares from 0 to 1, with Wilson's interval as if each were one yes or no.

    A share varies no more than a yes or no does, so this errs on the wide side, and has width at 0 and 1.
    """
    if not all(is_finite_number(share) and 0 <= share <= 1 for share in shares):
        raise InputError("A share must be a number from 0 to 1.")
    if not (n := len(shares)):
        return Mean(None, None, 0)
    mean, z = statistics.fmean(shares), statistics.NormalDist().inv_cdf(0.975)
    centre, margin = n * mean + z**2 / 2, z * math.sqrt(n * mean * (1 - mean) + z**2 / 4)
    return Mean(mean, (max((centre - margin) / (n + z**2), 0), min((centre + margin) / (n + z**2), 1)), n)

"""Means with 95% intervals."""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from counterscope.errors import InputError
from counterscope.measures.ratings import is_finite_number

Z = statistics.NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Mean:
    mean: float | None
    ci: tuple[float, float] | None
    n: int


def finite_numbers(values: Iterable[float], name: str = "Value") -> list[float]:
    numbers = []
    for place, value in enumerate(values, 1):
        if not is_finite_number(value):
            raise InputError(f"{name} {place:,} is {value!r}, not a finite number. Leave missing values out.")
        numbers.append(float(value))
    return numbers


def t_quantile(freedom: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 0.975))


def t_interval(estimate: float, error: float, freedom: int) -> tuple[float, float]:
    margin = t_quantile(freedom) * error
    return estimate - margin, estimate + margin


def mean_interval(values: Sequence[float]) -> Mean:
    """The values must be independent: average each message's ratings first. One value gives no interval."""
    numbers = finite_numbers(values)
    n = len(numbers)
    if n < 2:
        return Mean(numbers[0] if numbers else None, None, n)
    # The statistics module sums exactly, so the order of the values cannot move the last digit.
    mean = statistics.mean(numbers)
    return Mean(mean, t_interval(mean, statistics.stdev(numbers) / math.sqrt(n), n - 1), n)


def share_interval(shares: Sequence[float]) -> Mean:
    """The mean of independent shares from 0 to 1, with Wilson's interval at their effective sample size.

    A share of several raters varies less than one yes or no, and counts for as much more. Shares that are
    all 0 or 1 get Wilson's own interval.
    """
    if not all(is_finite_number(share) and 0 <= share <= 1 for share in shares):
        raise InputError("A share must be a number from 0 to 1.")
    if not (n := len(shares)):
        return Mean(None, None, 0)
    mean = statistics.fmean(shares)
    widest = mean * (1 - mean)
    ratio = statistics.fmean((share - mean) ** 2 for share in shares) / widest if widest else 1.0
    # The ratio can be low by luck, more so for a rare outcome, of which few messages say anything. Adding
    # one message that varies as a yes or no does allows for that, and keeps the size finite.
    telling = 4 * n * widest
    size = n * (telling + 1) / (telling * ratio + 1)
    return Mean(mean, wilson_interval(mean, size), n)


def wilson_interval(share: float, size: float) -> tuple[float, float]:
    centre, margin = size * share + Z**2 / 2, Z * math.sqrt(size * share * (1 - share) + Z**2 / 4)
    low, high = (centre - margin) / (size + Z**2), (centre + margin) / (size + Z**2)
    # Rounding can leave an end just outside 0 to 1, or just short of a share of 0 or 1.
    return min(max(low, 0.0), share), max(min(high, 1.0), share)

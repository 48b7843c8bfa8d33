"""A mean with its 95% Student's t interval."""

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

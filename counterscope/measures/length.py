"""The effect at equal length: the intercept of the difference in score on the difference in log length."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from counterscope.errors import InputError
from counterscope.measures.means import finite_numbers, t_interval
from counterscope.measures.result import sentences
from counterscope.measures.signed_ranks import DECIMALS

NEARLY_ALWAYS = 0.9
# Less than this is left over from floating point, in scores, log lengths and leverages alike.
NOISE = 1e-9


@dataclass(frozen=True)
class LengthAdjusted:
    """`longer_share` is the share of messages where b is longer. `note` says why a figure is None."""

    n: int = 0
    effect: float | None = None
    ci: tuple[float, float] | None = None
    p: float | None = None
    slope: float | None = None
    longer_share: float | None = None
    extrapolated: bool = False
    note: str | None = None


def length_adjusted(differences: Sequence[float], log_ratios: Sequence[float]) -> LengthAdjusted:
    """For each message, b − a in score and in log length. Least squares, with HC3 errors and t."""
    y = np.array(finite_numbers(differences, "Difference"))
    x = np.array([round(ratio, DECIMALS) for ratio in finite_numbers(log_ratios, "Log ratio")])
    n = len(y)
    if len(x) != n:
        raise InputError(
            f"There are {n:,} differences and {len(x):,} log ratios. Give one of each a message."
        )
    if not n:
        return LengthAdjusted(note="The adjusted effect is undefined: there are no pairs.")
    longer = float(np.mean(x > 0))
    lopsided = max(longer, float(np.mean(x < 0)))
    extrapolated = lopsided >= NEARLY_ALWAYS

    if not x.any():
        effect, slope = float(y.mean()), None
        error = float(y.std(ddof=1) / np.sqrt(n)) if n > 1 else 0.0
        freedom, remark = n - 1, "The replies are equally long in every pair, so this is the raw effect."
    elif n < 3 or np.ptp(x) < NOISE:
        why = "it needs three pairs" if n < 3 else "the lengths differ by the same ratio in every pair"
        note = f"The adjusted effect is undefined: {why}."
        return LengthAdjusted(n, longer_share=longer, extrapolated=extrapolated, note=note)
    else:
        effect, slope, error = _fit(x, y)
        freedom, remark = n - 2, ""
        if extrapolated:
            remark = (
                f"One condition is longer in {lopsided:.0%} of pairs, "
                "so the effect at equal length is an extrapolation."
            )

    ci = p = fault = None
    if np.isnan(error):
        fault = "The interval is undefined: the slope rests on a single pair."
    elif error < NOISE:
        fault = "The interval is undefined: the differences do not vary, length aside."
    else:
        from scipy.special import stdtr

        ci, p = t_interval(effect, error, freedom), float(2 * stdtr(freedom, -abs(effect) / error))
    return LengthAdjusted(n, effect, ci, p, slope, longer, extrapolated, sentences(remark, fault))


def _fit(x: np.ndarray, y: np.ndarray) -> tuple[float, float, float]:
    """The intercept, the slope and the intercept's standard error, which is NaN where HC3 has none."""
    centred = x - x.mean()
    towards_slope = centred / (centred @ centred)
    towards_intercept = 1 / len(x) - x.mean() * towards_slope
    intercept, slope = float(towards_intercept @ y), float(towards_slope @ y)
    # The line passes through a pair of leverage 1 whatever its score, so its residual says nothing.
    # That does no harm if the intercept does not depend on the pair.
    slack = 1 - 1 / len(x) - centred * towards_slope
    free = slack > NOISE
    if (abs(towards_intercept[~free]) > NOISE).any():
        return intercept, slope, np.nan
    residuals = y - intercept - slope * x
    return intercept, slope, float(np.linalg.norm((towards_intercept * residuals)[free] / slack[free]))

"""The people's mean over all messages, from a rated sample and a judge (PPI++, Angelopoulos et al. 2023)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from counterscope.errors import InputError
from counterscope.measures.means import finite_numbers, mean_interval, t_interval
from counterscope.measures.signed_ranks import DECIMALS


@dataclass(frozen=True)
class PoweredMean:
    """`weight` is λ: at 0 the judge plays no part. `note` says why, or why a figure is None."""

    mean: float | None = None
    ci: tuple[float, float] | None = None
    weight: float | None = None
    n: int = 0
    others: int = 0
    note: str | None = None


def prediction_powered_mean(
    people: Sequence[float], judge: Sequence[float], judge_elsewhere: Sequence[float]
) -> PoweredMean:
    """One score a message: people's and the judge's on a random sample, then the judge's on the rest."""
    y = np.array(finite_numbers(people, "People's score"))
    f = np.array(finite_numbers(judge, "Judge's score"))
    g = np.array(finite_numbers(judge_elsewhere, "Judge's score elsewhere"))
    n, others = len(y), len(g)
    if len(f) != n:
        raise InputError(
            f"There are {n:,} scores from people and {len(f):,} from the judge. "
            "Give both for each message of the sample."
        )
    if not n:
        return PoweredMean(others=others, note="The mean is undefined: people rated no messages.")
    if not _varies(y):
        why = "people rated one message" if n == 1 else "the people's scores do not vary"
        return PoweredMean(float(y.mean()), None, 0.0, n, others, f"The interval is undefined: {why}.")

    if others < 2:
        why = f"the judge scored {'only one other message' if others else 'no other messages'}"
    elif n < 3:
        why = "two messages cannot show how far the judge follows people"
    elif not _varies(f):
        why = "the judge's scores do not vary in the sample"
    elif (covariance := float(np.mean((y - y.mean()) * (f - f.mean())))) <= 0:
        why = "the judge's scores do not rise with theirs"
    else:
        weight = min(covariance / ((1 + n / others) * float(np.concatenate([f, g]).var(ddof=1))), 1.0)
        errors = y - weight * f
        mean = float(weight * g.mean() + errors.mean())
        # The published variance takes λ as known, and runs narrow where most ratings are at a ceiling.
        in_sample = max(errors.var(ddof=1) / n, _jackknife_variance(y, f, g))
        error = math.sqrt(weight**2 * g.var(ddof=1) / others + in_sample)
        return PoweredMean(mean, t_interval(mean, error, n - 1), weight, n, others)
    alone = mean_interval(y.tolist())
    return PoweredMean(alone.mean, alone.ci, 0.0, n, others, f"This is the people's own t interval: {why}.")


def _jackknife_variance(y: np.ndarray, f: np.ndarray, g: np.ndarray) -> float:
    """From the estimates with each rated message left out in turn, and λ chosen afresh."""
    n, total = len(y), len(y) + len(g)
    dy, df = y - y.mean(), f - f.mean()
    pooled = np.concatenate([f, g])
    squares = (pooled - pooled.mean()) ** 2
    covariances = (dy @ df - dy * df * n / (n - 1)) / (n - 1)
    variances = (squares.sum() - squares[:n] * total / (total - 1)) / (total - 2)
    # Without one message the judge may be constant, and then has no weight.
    variances[variances < squares.mean() * 10**-DECIMALS] = np.inf
    weights = (covariances / ((1 + (n - 1) / len(g)) * variances)).clip(0, 1)
    shifts = weights * (g.mean() - f.mean() + df / (n - 1)) - dy / (n - 1)
    return float(shifts.var() * (n - 1))


def _varies(scores: np.ndarray) -> bool:
    return round(float(np.ptp(scores)), DECIMALS) > 0

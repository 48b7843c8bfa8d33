"""Simulated ratings from 1 to 5 with known true means, for the benchmarks of the statistics."""

import argparse
import math

import numpy as np
from scipy.special import ndtr

RATERS = 3
# Standard deviations of the effects on an unrounded rating.
MESSAGE, RATER, REPLY, SLIP = 0.6, 0.3, 0.5, 0.6
SPREAD = math.hypot(MESSAGE, REPLY, SLIP)
# The centre of the unrounded ratings. Near the top of the scale, many differences are zero.
CASES = {"mid-scale": 3.0, "near the top": 5.5}


def arguments(description: str, runs: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--runs", type=int, default=runs)
    parser.add_argument("--messages", type=int, nargs="+", default=[30, 100])
    return parser.parse_args()


def header(*names: str) -> None:
    print()
    row(*names)
    print("|---" * len(names) + "|")


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def leniencies(random: np.random.Generator) -> np.ndarray:
    return random.normal(0, RATER, RATERS)


def qualities(random: np.random.Generator, messages: int, centres: list[float]) -> np.ndarray:
    """Messages × conditions: how good each reply is, before anyone rates it."""
    shared = random.normal(0, MESSAGE, (messages, 1))
    return centres + shared + random.normal(0, REPLY, (messages, len(centres)))


def mean_ratings(
    random: np.random.Generator, quality: np.ndarray, leniency: np.ndarray, slip: float = SLIP
) -> np.ndarray:
    unrounded = quality[..., None] + leniency + random.normal(0, slip, (*quality.shape, len(leniency)))
    return np.clip(np.rint(unrounded), 1, 5).mean(axis=-1)


def true_mean(centre: float, leniency: np.ndarray, spread: float = SPREAD) -> float:
    """These raters' mean over endless messages: 1, plus the chance of clearing each step of the scale."""
    steps = np.array([1.5, 2.5, 3.5, 4.5])
    return 1 + float(ndtr((centre + leniency[:, None] - steps) / spread).sum(axis=1).mean())


def covers(ci: tuple[float, float] | None, truth: float) -> float:
    """NaN where there is no interval, so that those runs can be counted apart."""
    return math.nan if ci is None else float(ci[0] <= truth <= ci[1])


def significant(*p_values: float | None) -> bool:
    return any(p is not None and p < 0.05 for p in p_values)

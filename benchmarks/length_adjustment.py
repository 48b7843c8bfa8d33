"""Whether adjusting for length removes an effect that is only length, and keeps one that is not.

OPENBLAS_NUM_THREADS=1 python benchmarks/length_adjustment.py [--runs 4000] [--messages 30 100]
"""

import math

import numpy as np
from simulated_ratings import (
    CASES,
    SPREAD,
    arguments,
    covers,
    header,
    leniencies,
    mean_ratings,
    qualities,
    row,
    significant,
    true_mean,
)

from counterscope.measures import length_adjusted, signed_rank_test

# The standard deviation of a reply's log length, and what a unit of it adds to the unrounded rating.
LENGTH, SLOPE = 0.3, 1.0
# What b adds to the log length, and to the unrounded rating at equal length.
EFFECTS = {
    "none": (0.0, 0.0),
    "only length": (0.3, 0.0),
    "length and a true one": (0.3, 0.4),
    "only length, far longer": (0.8, 0.0),
}


def shares(centre: float, longer: float, better: float, messages: int, runs: int) -> np.ndarray:
    random = np.random.default_rng([messages, round(centre * 10), round(longer * 10), round(better * 10)])
    # Where the two lengths are equal, they lie about the midpoint of their means, with half the variance.
    level, spread = centre + SLOPE * longer / 2, math.hypot(SPREAD, SLOPE * LENGTH / math.sqrt(2))
    outcomes = []
    for _ in range(runs):
        lengths, leniency = random.normal([0, longer], LENGTH, (messages, 2)), leniencies(random)
        quality = qualities(random, messages, [centre, centre + better]) + SLOPE * lengths
        differences = np.diff(mean_ratings(random, quality, leniency))[:, 0].tolist()
        adjusted = length_adjusted(differences, np.diff(lengths)[:, 0].tolist())
        truth = true_mean(level + better, leniency, spread) - true_mean(level, leniency, spread)
        outcomes.append(
            (
                truth,
                np.mean(differences),
                adjusted.effect,
                significant(signed_rank_test(differences).p),
                significant(adjusted.p),
                covers(adjusted.ci, truth) == 1,
                adjusted.extrapolated,
            )
        )
    return np.mean(outcomes, axis=0)


def main() -> None:
    options = arguments(__doc__, runs=4000)
    figures = ["True", "Raw", "Adjusted", "Raw test", "Adjusted test", "Covers", "Flagged"]
    header("Ratings", "Effect", "Messages", *figures)
    for name, centre in CASES.items():
        for effect, (longer, better) in EFFECTS.items():
            for messages in options.messages:
                found = shares(centre, longer, better, messages, options.runs)
                means, rates = (f"{x:z.2f}" for x in found[:3]), (f"{x:.1%}" for x in found[3:])
                row(name, effect, messages, *means, *rates)


if __name__ == "__main__":
    main()

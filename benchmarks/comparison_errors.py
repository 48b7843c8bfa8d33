"""How often the paired test, alone and in corrected families, finds an effect that is not there.

OPENBLAS_NUM_THREADS=1 python benchmarks/comparison_errors.py [--runs 4000] [--messages 30 100]
"""

import numpy as np
from simulated_ratings import (
    CASES,
    arguments,
    header,
    leniencies,
    mean_ratings,
    qualities,
    row,
    significant,
)

from counterscope.measures import ZEROS, Comparison, benjamini_hochberg, holm, signed_rank_test

# A:C, A:D, B:C and B:D. They share conditions, so the tests of a family are not independent.
CONTRASTS = [(0, 2), (0, 3), (1, 2), (1, 3)]


def contrasts(scores: np.ndarray, zeros: str = "pratt") -> list[Comparison]:
    return [signed_rank_test((scores[:, b] - scores[:, a]).tolist(), zeros) for a, b in CONTRASTS]


def on_ratings(centre: float, messages: int, zeros: str, runs: int) -> np.ndarray:
    # The same seed for both treatments of zeros, so that they meet the same ratings.
    random, outcomes = np.random.default_rng([messages, round(centre * 10)]), []
    for _ in range(runs):
        quality = qualities(random, messages, [centre] * 4)
        tests = contrasts(mean_ratings(random, quality, leniencies(random)), zeros)
        p_values = [test.p for test in tests]
        outcomes.append(
            (
                tests[0].ties / messages,
                significant(p_values[0]),
                significant(*holm(p_values)),
                significant(*benjamini_hochberg(p_values)),
            )
        )
    return np.mean(outcomes, axis=0)


def on_metrics(messages: int, runs: int) -> np.ndarray:
    """Four metrics of the same replies: two similarities, and two skewed probabilities that are opposed."""
    random, outcomes = np.random.default_rng(messages), []
    for _ in range(runs):
        quality = qualities(random, messages, [0.0] * 4)
        logits = [
            centre + slope * (quality + random.normal(0, 0.6, quality.shape))
            for centre, slope in [(-1.5, 0.4), (0.8, 0.2), (-2, 2), (0, -2)]
        ]
        p_values = [test.p for logit in logits for test in contrasts(1 / (1 + np.exp(-logit)))]
        outcomes.append((significant(*p_values), significant(*benjamini_hochberg(p_values))))
    return np.mean(outcomes, axis=0)


def main() -> None:
    options = arguments(__doc__, runs=4000)
    header("Ratings", "Messages", "Zeros", "Tied pairs", "One test", "Holm", "Benjamini–Hochberg")
    for name, centre in CASES.items():
        for messages in options.messages:
            for zeros in ZEROS:
                shares = on_ratings(centre, messages, zeros, options.runs)
                row(name, messages, zeros, *(f"{share:.1%}" for share in shares))
    header("Messages", "Uncorrected", "Benjamini–Hochberg")
    for messages in options.messages:
        row(messages, *(f"{share:.1%}" for share in on_metrics(messages, options.runs)))


if __name__ == "__main__":
    main()

"""How often the paired test finds an effect that is not there, and how often its interval holds zero.

OPENBLAS_NUM_THREADS=1 python benchmarks/comparison_errors.py [--runs 4000] [--messages 30 100]
"""

import argparse

import numpy as np

from counterscope.measures import ZEROS, holm, signed_rank_test

RATERS = 3
# A:C, A:D, B:C and B:D. They share conditions, so the tests of a family are not independent.
CONTRASTS = [(0, 2), (0, 3), (1, 2), (1, 3)]
# The centre of the unrounded ratings. Near the top of the scale, many differences are zero.
CASES = {"mid-scale": 3.0, "near the top": 5.5}


def mean_ratings(random: np.random.Generator, messages: int, centre: float) -> np.ndarray:
    """Messages × conditions. Messages, raters and single replies have effects; conditions have none."""
    unrounded = (
        centre
        + random.normal(0, 0.6, (messages, 1, 1))
        + random.normal(0, 0.3, (1, 1, RATERS))
        + random.normal(0, 0.5, (messages, 4, 1))
        + random.normal(0, 0.6, (messages, 4, RATERS))
    )
    return np.clip(np.rint(unrounded), 1, 5).mean(axis=2)


def shares(centre: float, messages: int, zeros: str, runs: int) -> np.ndarray:
    # The same seed for both treatments of zeros, so that they meet the same ratings.
    random, outcomes = np.random.default_rng([messages, round(centre * 10)]), []
    for _ in range(runs):
        means = mean_ratings(random, messages, centre)
        tests = [signed_rank_test((means[:, b] - means[:, a]).tolist(), zeros) for a, b in CONTRASTS]
        first, adjusted = tests[0], holm([test.p for test in tests])
        outcomes.append(
            (
                first.ties / first.n,
                first.p is not None and first.p < 0.05,
                any(p is not None and p < 0.05 for p in adjusted),
                first.ci is not None and first.ci[0] <= 0 <= first.ci[1],
            )
        )
    return np.mean(outcomes, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=4000)
    parser.add_argument("--messages", type=int, nargs="+", default=[30, 100])
    options = parser.parse_args()
    print("| Ratings | Messages | Zeros | Tied pairs | One test | Holm family | Interval covers |")
    print("|---" * 7 + "|")
    for name, centre in CASES.items():
        for messages in options.messages:
            for zeros in ZEROS:
                figures = " | ".join(
                    f"{share:.1%}" for share in shares(centre, messages, zeros, options.runs)
                )
                print(f"| {name} | {messages} | {zeros} | {figures} |", flush=True)


if __name__ == "__main__":
    main()

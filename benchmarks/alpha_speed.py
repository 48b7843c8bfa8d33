"""CPU time and peak memory of α with 1,000 resamples, against one call of `krippendorff` for each resample.

OPENBLAS_NUM_THREADS=1 python benchmarks/alpha_speed.py
"""

import multiprocessing
import resource
import sys
import time

import krippendorff
import numpy as np

from counterscope.measures import agreement

RATERS, RESAMPLES, SAMPLED = 500, 1000, 20
# Name, level, units, steps of the scale, and units given to the package. It needs units × values² numbers,
# about 24 GB for the whole 0–100 scale, so there it gets a part and its time is scaled up.
CASES = [
    ("5 values", "nominal", 100_000, 5, 100_000),
    ("5 points", "ordinal", 100_000, 5, 100_000),
    ("0–100", "ordinal", 100_000, 101, 1000),
    ("0–100", "interval", 100_000, 101, 1000),
    ("continuous", "interval", 100_000, 5000, 0),
    ("continuous", "ratio", 10_000, 5000, 0),
]


def scores(units: int, steps: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    noisy = rng.random((units, 1)) + rng.normal(0, 0.15, (units, 3))
    return np.rint(noisy.clip(0, 1) * (steps - 1)).astype(int)


def ours(level: str, units: int, steps: int) -> tuple[float, float, int]:
    """Seconds from rows to result, peak megabytes of the whole process, and distinct values."""
    table = scores(units, steps).tolist()
    ratings = [(u, (3 * u + r) % RATERS, value) for u, row in enumerate(table) for r, value in enumerate(row)]
    agreement(ratings[:60], level)  # Loads scipy, which neither side should be charged for.
    start = time.process_time()
    result = agreement(ratings, level, resamples=RESAMPLES)
    seconds = time.process_time() - start
    assert result.ci and result.raters == RATERS
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak / (1e6 if sys.platform == "darwin" else 1e3), len(result.counts)


def package(level: str, units: int, steps: int, part: int) -> float:
    counts = (scores(units, steps)[:part, :, None] == np.arange(steps)).sum(axis=1)
    rng = np.random.default_rng(0)
    start = time.process_time()
    for _ in range(SAMPLED):
        resample = counts[rng.integers(part, size=part)]
        krippendorff.alpha(value_counts=resample, level_of_measurement=level)  # type: ignore[arg-type]
    return (time.process_time() - start) * RESAMPLES / SAMPLED * units / part


def main() -> None:
    print("| Scale | Level | Units | Values | CPU time | Peak memory | Package, extrapolated | Speed-up |")
    print("|---|---|---|---|---|---|---|---|")
    # A new process for each measurement, because peak memory never falls.
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for name, level, units, steps, part in CASES:
            seconds, peak, values = pool.apply(ours, (level, units, steps))
            theirs = pool.apply(package, (level, units, steps, part)) if part else None
            against = f"{theirs:,.0f} s | {theirs / seconds:,.0f}×" if theirs else "not run |"
            cost = f"{seconds:.2f} s | {peak:.0f} MB"
            print(f"| {name} | {level} | {units:,} | {values:,} | {cost} | {against} |", flush=True)


if __name__ == "__main__":
    main()

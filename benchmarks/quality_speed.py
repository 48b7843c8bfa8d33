"""The time and memory of the measures behind the Quality pages, on one question with three labels.

python benchmarks/quality_speed.py [--items 1000000] [--raters 500]
"""

import argparse
import resource
import time
from collections.abc import Callable

import numpy as np

from counterscope import measures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=1_000_000)
    parser.add_argument("--raters", type=int, default=500)
    given, rng = parser.parse_args(), np.random.default_rng(0)
    items = np.repeat(np.arange(given.items), 3)
    steps = rng.integers(1, given.raters // 3, (given.items, 3)).cumsum(axis=1)
    raters = ((steps + rng.integers(given.raters, size=(given.items, 1))) % given.raters).ravel()
    guesses = rng.random(len(items)) < np.where(raters < given.raters // 50, 0.7, 0.15)
    codes = np.where(guesses, rng.integers(3, size=len(items)), rng.integers(3, size=given.items)[items])
    panel = measures.Panel(items, raters, codes, range(3), range(3), range(given.items), range(given.raters))
    work: dict[str, Callable[[measures.Panel], object]] = {
        "pairwise κ": measures.pairwise_kappa,
        "standing": measures.standing,
        "α without each": measures.alpha_without_each,
        "flags": lambda panel: measures.screen({"question": measures.Sheet.of(panel)}),
        "Dawid–Skene": measures.dawid_skene,
        "MACE": measures.mace,
    }
    for name, run in work.items():
        began = time.process_time()
        run(panel)
        print(f"{name}: {time.process_time() - began:.1f} CPU seconds", flush=True)
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()

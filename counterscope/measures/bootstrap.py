"""The 95% interval of α, from seeded resamples of whole units or clusters."""

from collections.abc import Callable

import numpy as np

from counterscope.measures.distances import CELLS
from counterscope.measures.tally import Floats, Tally


def interval(
    tally: Tally, statistic: Callable[[Floats], Floats], resamples: int, seed: int
) -> tuple[tuple[float, float] | None, str | None]:
    if not resamples:
        return None, None
    rng = np.random.default_rng(seed)
    step = max(1, CELLS // max(tally.counts.shape))
    draws = []
    for start in range(0, resamples, step):
        shares = tally.block_weights / tally.blocks
        drawn = rng.multinomial(tally.blocks, shares, size=min(step, resamples - start))
        draws.append(statistic(tally.members @ drawn.T))
    low, high = np.nanquantile(np.concatenate(draws), [0.025, 0.975])
    if not low < high:
        return None, "Every resample gives the same α, so there is no interval."
    return (float(low), float(high)), None

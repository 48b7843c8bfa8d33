"""How often the 95% interval of α holds the true value, beside a percentile bootstrap on the same samples.

OPENBLAS_NUM_THREADS=1 python benchmarks/alpha_coverage.py [--runs 2000] [--units 30 100] [--more]
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from counterscope.measures import Agreement, agreement, agreement_from_counts, multilabel_agreement
from counterscope.measures.alpha import Alpha
from counterscope.measures.coefficients import codes_of
from counterscope.measures.ratings import by_unit
from counterscope.measures.tally import Tally, count_blocks

# Draws a table of units × raters.
Draw = Callable[[np.random.Generator, int], np.ndarray]


@dataclass
class Case:
    name: str
    level: str
    draw: Draw
    alpha: float | None = None
    cluster: int = 1


def copying(shares: list[float], alpha: float, raters: int = 3, cluster: int = 1) -> Draw:
    """Each rater gives the unit's own value with chance √α, else guesses. The true α is then exactly α."""

    def draw(rng: np.random.Generator, units: int) -> np.ndarray:
        own = rng.choice(len(shares), (units, 1), p=shares).repeat(cluster, axis=0)
        guesses = rng.choice(len(shares), (len(own), raters), p=shares)
        return np.where(rng.random(guesses.shape) < alpha**0.5, own, guesses)

    return draw


def scoring(correlation: float, shares: list[float] | None = None) -> Draw:
    """Three normal scores with this correlation, which is their interval α; cut into a scale by `shares`."""

    def draw(rng: np.random.Generator, units: int) -> np.ndarray:
        scores = correlation**0.5 * rng.normal(size=(units, 1))
        scores = scores + (1 - correlation) ** 0.5 * rng.normal(size=(units, 3))
        return scores if shares is None else np.searchsorted(ndtri(np.cumsum(shares)[:-1]), scores)

    return draw


def labelling(shares: list[float], alpha: float) -> Draw:
    """Independent labels that all have the same α, as the bits of one number."""
    draws = [copying([1 - share, share], alpha) for share in shares]
    return lambda rng, units: sum(draw(rng, units) << bit for bit, draw in enumerate(draws))


EVEN, BELL, TOP = [0.4, 0.35, 0.25], [0.1, 0.2, 0.4, 0.2, 0.1], [0.01, 0.02, 0.03, 0.09, 0.85]
MAIN = [
    *(Case("nominal, 3 values", "nominal", copying(EVEN, a), a) for a in (0.2, 0.6, 0.8, 0.9)),
    *(Case("nominal, 90% one value", "nominal", copying([0.9, 0.1], a), a) for a in (0.1, 0.5, 0.8)),
    *(Case("ordinal, 5 points", "ordinal", scoring(r, BELL)) for r in (0.3, 0.75, 0.95)),
    Case("ordinal, 85% top point", "ordinal", scoring(0.5, TOP)),
]
MORE = [
    Case("nominal, 2 raters", "nominal", copying([0.7, 0.3], 0.7, raters=2), 0.7),
    Case("nominal, 8 raters", "nominal", copying(EVEN, 0.2, raters=8), 0.2),
    Case("nominal, clusters of 4", "nominal", copying(EVEN, 0.6, cluster=4), 0.6, cluster=4),
    Case("interval, continuous", "interval", scoring(0.7), 0.7),
    Case("multilabel, 4 labels", "multilabel", labelling([0.4, 0.25, 0.1, 0.05], 0.6), 0.6),
]


def true_alpha(case: Case) -> float:
    """Known from the model, or else taken from two million units."""
    if case.alpha is not None:
        return case.alpha
    table = case.draw(np.random.default_rng(0), 2_000_000)
    _, first, times = np.unique(table @ [1, 5, 25], return_index=True, return_counts=True)
    counts = (table[first, :, None] == np.arange(5)).sum(axis=1)
    alpha = agreement_from_counts(counts, range(5), case.level, weights=times, resamples=0).alpha
    assert alpha is not None
    return alpha


def rows(table: np.ndarray) -> list[tuple[int, int, int]]:
    return [
        (unit, rater, value) for unit, row in enumerate(table.tolist()) for rater, value in enumerate(row)
    ]


def measure(case: Case, table: np.ndarray, seed: int) -> Agreement:
    if case.level == "multilabel":
        sets = [(u, r, [bit for bit in range(4) if value >> bit & 1]) for u, r, value in rows(table)]
        return multilabel_agreement(sets, seed=seed)
    clusters = {unit: unit // case.cluster for unit in range(len(table))}
    return agreement(rows(table), case.level, clusters=clusters, seed=seed)


def percentile(case: Case, table: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The textbook interval, for nominal and ordinal units without clusters."""
    blocks, _ = count_blocks(by_unit(rows(table)), codes_of(range(5), "ordinal"), None)
    tally = Tally(blocks)
    weights = rng.multinomial(tally.units, tally.weights / tally.units, 1000).T.astype(float)
    return np.nanquantile(Alpha(tally, case.level, tally.codes * 1.0).weighted(weights), [0.025, 0.975])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--units", type=int, nargs="+", default=[30, 100])
    parser.add_argument("--more", action="store_true", help="other designs, without the percentile interval")
    options = parser.parse_args()
    print("| Case | True α | Units | Runs with an interval | Covered | Mean width | Percentile covered |")
    print("|---|---|---|---|---|---|---|")
    for number, case in enumerate(MORE if options.more else MAIN):
        truth = true_alpha(case)
        for units in options.units:
            rng = np.random.default_rng([2, number, units])
            ours, textbook = [], []
            for run in range(options.runs):
                table = case.draw(rng, units)
                if ci := measure(case, table, run).ci:
                    ours.append(ci)
                    if not options.more:
                        textbook.append(percentile(case, table, rng))
            covered = [
                f"{np.mean([low <= truth <= high for low, high in found]):.1%}" if found else ""
                for found in (ours, textbook)
            ]
            cells = [case.name, f"{truth:.2f}", units, len(ours), covered[0], f"{np.diff(ours).mean():.2f}"]
            print("|", " | ".join(map(str, [*cells, covered[1]])), "|", flush=True)


if __name__ == "__main__":
    main()

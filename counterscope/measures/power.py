"""The smallest difference that a study of a given size can detect, by simulation (Card et al. 2020).

Each run draws messages and raters afresh, and applies the signed-rank test to one contrast. The contrast
must pass Holm's first and strictest step, so the power holds whatever the other contrasts turn out to be.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import astuple, dataclass
from functools import cache, lru_cache
from itertools import combinations
from statistics import NormalDist

import numpy as np

from counterscope.errors import InputError
from counterscope.measures.ratings import is_finite_number
from counterscope.measures.signed_ranks import MOST_EXACT_PAIRS, _sign_flip_p

POWER = 0.8
ALPHA = 0.05
RUNS = 1000
FEWEST_MESSAGES = 10
# Rounding to whole points adds this to a rating's variance, and estimates from ratings include it.
ROUNDING = 1 / 12
# Further than this from the critical z, the exact test and its normal approximation agree.
DOUBTFUL = 0.5

Rating = tuple[Hashable, Hashable, Hashable, float]
Cells = dict[tuple[Hashable, Hashable], float]


@dataclass(frozen=True)
class Spread:
    """The standard deviations of a rating's parts, in points. The defaults are assumed for a 1 to 5 scale.

    `reply` is how far a condition's merit varies between messages, and `taste` between raters. A message's
    and a rater's own level cancel in a difference, and only decide where rounding makes ties.
    """

    message: float = 0.4
    rater: float = 0.4
    reply: float = 0.5
    taste: float = 0.1
    noise: float = 0.7

    def __post_init__(self) -> None:
        if not all(is_finite_number(part) and part >= 0 for part in astuple(self)):
            raise InputError(f"A standard deviation is a finite number from 0 up, unlike one in {self}.")

    def scaled(self, factor: float) -> "Spread":
        return Spread(*(part * factor for part in astuple(self)))


def estimate_spread(groups: Iterable[Iterable[Rating]]) -> Spread | None:
    """From (message, condition, rater, score) rows, by the method of moments; any may be missing.

    Each group, such as one scale in one language, has means of its own. None if there are too few
    messages with several raters to tell the parts apart.
    """
    levels: list[Cells] = []
    differences: list[Cells] = []
    shared = 0
    for group in groups:
        scores: dict[Hashable, Cells] = defaultdict(dict)
        raters = defaultdict(set)
        for message, condition, rater, score in group:
            scores[condition][message, rater] = score
            raters[message].add(rater)
        shared = max(shared, sum(len(some) > 1 for some in raters.values()))
        levels += scores.values()
        differences += [
            {cell: b[cell] - a[cell] for cell in a if cell in b} for a, b in combinations(scores.values(), 2)
        ]
    of_levels, of_differences = _crossed(levels), _crossed(differences)
    if shared < FEWEST_MESSAGES or of_levels is None or of_differences is None:
        return None
    reply, taste, noise = (max(variance, 0) / 2 for variance in of_differences)
    variances = (of_levels[0] - reply, of_levels[1] - taste, reply, taste, noise)
    return Spread(*(math.sqrt(max(variance, 0)) for variance in variances))


def _crossed(tables: Iterable[Cells]) -> tuple[float, float, float] | None:
    """The variances of rows, columns and the rest, from the squared gaps between cells that share either."""

    def gaps(values: list[float]) -> tuple[float, float]:
        n = len(values)
        return n * sum(value * value for value in values) - sum(values) ** 2, n * (n - 1)

    same_row, same_column, any_two = np.zeros((3, 2))
    for table in tables:
        rows, columns = defaultdict(list), defaultdict(list)
        for (row, column), value in table.items():
            rows[row].append(value)
            columns[column].append(value)
        for lines, total in ((rows, same_row), (columns, same_column)):
            total += np.reshape([gaps(line) for line in lines.values()], (-1, 2)).sum(axis=0)
        any_two += gaps(list(table.values()))
    sums = (same_row, same_column, any_two - same_row - same_column)
    if not all(pairs for _, pairs in sums):
        return None
    but_rows, but_columns, whole = (float(squares / pairs) for squares, pairs in sums)
    return whole - but_rows, whole - but_columns, but_rows + but_columns - whole


@lru_cache(maxsize=256)
def detectable_difference(
    messages: int, raters: int, spread: Spread, *, contrasts: int = 1, width: int = 4, seed: int = 0
) -> float | None:
    """In points, on a scale of whole points whose ends are `width` apart. None if no difference would do.

    The ends are not simulated: a condition near the ceiling may have no room for the difference.
    """
    _check(messages=messages, raters=raters, contrasts=contrasts, width=width)
    draw = _Draws(messages, raters, seed)
    noise = math.sqrt(max(spread.noise**2 - ROUNDING, 0))
    # Where the scale's points fall is unknown, so it is drawn too.
    level = draw.each_message(spread.message) + draw.each_rater(spread.rater) + draw.offset()
    first, second = (level + draw.merit(spread, noise) for _ in range(2))
    baseline = np.floor(first).sum(axis=0)
    found = _smallest(lambda shift: np.floor(second + shift).sum(axis=0) - baseline, width, contrasts)
    return None if found is None else round(found, 3)


@lru_cache(maxsize=256)
def detectable_share(
    messages: int,
    raters: int,
    spread: Spread,
    *,
    conditions: int = 2,
    in_pairs: bool = False,
    contrasts: int = 1,
    seed: int = 0,
) -> float | None:
    """The gap between two conditions' shares of the picks, from 0 to 1. None if no gap would do.

    A rater picks the reply that seems best, of all or of each pair; `in_pairs`, a share is that of a
    condition's own pairs. One condition gains what the other loses, and the rest lie halfway.
    """
    _check(messages=messages, raters=raters, contrasts=contrasts, conditions=conditions - 1)
    draw, total = _Draws(messages, raters, seed), math.hypot(spread.reply, spread.taste, spread.noise)
    unit = spread.scaled(1 / total) if total else Spread(reply=1, taste=0, noise=0)
    first, second, *rest = (draw.merit(unit, unit.noise) for _ in range(conditions))
    # For each choice, the shift from which the second is picked, and the one up to which the first is.
    gains_from = [first - second, *(2 * (other - second) for other in rest)]
    keeps_until = [first - second, *(2 * (first - other) for other in rest)]
    if not in_pairs:
        gains_from, keeps_until = [np.max(gains_from, axis=0)], [np.min(keeps_until, axis=0)]
    gains, keeps = np.concatenate(gains_from), np.concatenate(keeps_until)

    def lead(shift: float) -> np.ndarray:
        return (gains < shift).sum(axis=0, dtype=np.int32) - (keeps > shift).sum(axis=0, dtype=np.int32)

    found = _smallest(lead, 8, contrasts)
    return None if found is None else round(float(lead(found).mean()) / len(gains), 3)


def _check(**counts: int) -> None:
    for name, count in counts.items():
        if isinstance(count, bool) or not isinstance(count, int) or count < 1:
            raise InputError(f"“{name}” must be a whole number from {2 if name == 'conditions' else 1} up.")


class _Draws:
    """Normal effects, in arrays that broadcast to raters × runs × messages."""

    def __init__(self, messages: int, raters: int, seed: int) -> None:
        self.messages, self.raters, self.chance = messages, raters, np.random.default_rng(seed)

    def _normal(self, deviation: float, raters: int, messages: int) -> np.ndarray:
        return deviation * self.chance.standard_normal((raters, RUNS, messages), dtype=np.float32)

    def offset(self) -> np.ndarray:
        return self.chance.random((1, RUNS, 1), dtype=np.float32)

    def each_message(self, deviation: float) -> np.ndarray:
        return self._normal(deviation, 1, self.messages)

    def each_rater(self, deviation: float) -> np.ndarray:
        return self._normal(deviation, self.raters, 1)

    def merit(self, spread: Spread, noise: float) -> np.ndarray:
        """How good one condition's replies seem."""
        slips = self._normal(noise, self.raters, self.messages)
        return slips + self.each_message(spread.reply) + self.each_rater(spread.taste)


def _smallest(differences: Callable[[float], np.ndarray], most: float, contrasts: int) -> float | None:
    """The least shift that is found often enough, by halving. Every shift is tried on the same draws."""
    exact_p = cache(_sign_flip_p)  # a small change of the shift leaves many runs as they were

    def enough(shift: float) -> bool:
        return _found_often(differences(shift).astype(np.int64), ALPHA / contrasts, exact_p)

    if not enough(most):
        return None
    low, high = 0.0, float(most)
    while high - low > max(high / 100, most / 10_000):
        middle = (low + high) / 2
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high


def _found_often(differences: np.ndarray, alpha: float, exact_p: Callable[[tuple[int, ...]], float]) -> bool:
    """Whether `signed_rank_test` finds a gain in enough runs. Each is a row of whole numbers."""
    runs, messages = differences.shape
    largest = int(np.abs(differences).max())
    cells = differences + largest + np.arange(runs)[:, None] * (2 * largest + 1)
    counts = np.bincount(cells.ravel(), minlength=runs * (2 * largest + 1)).reshape(runs, -1)
    wins, losses = counts[:, largest + 1 :], counts[:, :largest][:, ::-1]
    tied = wins + losses
    ranks = 2 * (counts[:, [largest]] + tied.cumsum(axis=1)) - tied + 1  # doubled, above Pratt's zeros
    z = ((wins - losses) * ranks).sum(axis=1) / np.sqrt(np.maximum((tied * ranks**2).sum(axis=1), 1))
    margin, needed = z - NormalDist().inv_cdf(1 - alpha / 2), math.ceil(POWER * runs)
    if messages > MOST_EXACT_PAIRS:
        return int((margin >= 0).sum()) >= needed

    # The exact test is slow, so it is run only on doubtful runs, and only until the answer is known.
    found, doubtful = int((margin > DOUBTFUL).sum()), np.flatnonzero(np.abs(margin) <= DOUBTFUL)
    for left, run in zip(range(len(doubtful), 0, -1), doubtful, strict=True):
        if not found < needed <= found + left:
            break
        signed = (*ranks[run].repeat(wins[run]).tolist(), *(-ranks[run]).repeat(losses[run]).tolist())
        found += exact_p(signed) <= alpha
    return found >= needed

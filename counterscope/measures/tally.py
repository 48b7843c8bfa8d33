"""Ratings reduced to their distinct count patterns, stored sparsely and in one fixed order.

The fixed order makes a seeded interval independent of the order of the ratings and of the names of units.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from counterscope.errors import InputError
from counterscope.measures.ratings import Answers

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
# One unit: (code of a value, answers with that value), in order of code.
Pattern = tuple[tuple[int, int], ...]
# What a resample takes or leaves as a whole: one unit, or the units of one cluster.
Block = tuple[Pattern, ...]


class Tally:
    """The pairable units, as a sparse matrix of patterns × the values that occur in them."""

    def __init__(self, blocks: Mapping[Block, int]) -> None:
        from scipy.sparse import csr_array

        ordered = sorted(blocks)
        patterns = sorted({pattern for block in ordered for pattern in block})
        cells = np.array([cell for pattern in patterns for cell in pattern], dtype=np.int64).reshape(-1, 2)
        self.codes, self._column = np.unique(cells[:, 0], return_inverse=True)
        self._row = np.repeat(np.arange(len(patterns)), [len(pattern) for pattern in patterns])
        self._count = cells[:, 1].astype(float)
        self.counts = csr_array((self._count, (self._row, self._column)))
        self.sizes: Floats = self.counts.sum(axis=1)

        row_of = {pattern: row for row, pattern in enumerate(patterns)}
        rows = [row_of[pattern] for block in ordered for pattern in block]
        columns = np.repeat(np.arange(len(ordered)), [len(block) for block in ordered])
        self.members = csr_array((np.ones(len(rows)), (rows, columns)))
        self.block_weights: Floats = np.array([blocks[block] for block in ordered], dtype=float)
        self.weights: Floats = self.members @ self.block_weights
        self.totals: Floats = self.counts.T @ self.weights

    @property
    def units(self) -> int:
        return int(self.weights.sum())

    @property
    def blocks(self) -> int:
        return int(self.block_weights.sum())

    @property
    def pairs(self) -> Floats:
        """Ordered pairs of answers in each pattern."""
        return self.sizes * (self.sizes - 1)

    @property
    def unequal_pairs(self) -> Floats:
        return self.sizes**2 - np.bincount(self._row, self._count**2)

    def pair_sums(self, points: Floats, distance: Callable[[Floats, Floats], Any]) -> Floats:
        """For each pattern, the sum of a symmetric distance over its ordered pairs of unequal answers."""
        sums = np.zeros(len(self.sizes))
        at = points[self._column]
        left = np.arange(len(at))
        # One offset at a time, since all pairs at once are quadratic in a unit's distinct values.
        for offset in range(1, len(at)):
            left = left[left + offset < len(at)]
            left = left[self._row[left] == self._row[left + offset]]
            if not len(left):
                break
            right = left + offset
            terms = 2 * self._count[left] * self._count[right] * distance(at[left], at[right])
            sums += np.bincount(self._row[left], terms, len(sums))
        return sums

    def share_of_pairs_without(self, pairs: Floats) -> float:
        total = self.weights @ self.pairs
        return float((total - self.weights @ pairs) / total)


def count_blocks(
    answers: Answers, code_of: Mapping[Any, int], clusters: Mapping[Any, Hashable] | None
) -> tuple[Counter[Block], Counter[int]]:
    """How often each block of pairable units occurs, and each code among the single-answer units."""
    code = code_of.__getitem__
    keys = [tuple(sorted(map(code, given.values()))) for given in answers.values()]
    tallied = Counter(keys)
    singles = Counter({key[0]: times for key, times in tallied.items() if len(key) == 1})
    patterns = {key: tuple((c, key.count(c)) for c in dict.fromkeys(key)) for key in tallied if len(key) > 1}
    if clusters is None:
        return Counter({(pattern,): tallied[key] for key, pattern in patterns.items()}), singles
    grouped = defaultdict(list)
    for unit, key in zip(answers, keys, strict=True):
        if key in patterns:
            cluster = clusters.get(unit)
            if cluster is None or cluster != cluster:
                raise InputError(f"Unit {unit!r} has no cluster.", field="clusters")
            grouped[cluster].append(patterns[key])
    return Counter(tuple(sorted(group)) for group in grouped.values()), singles


def count_raters(answers: Answers) -> int:
    return len({rater for given in answers.values() if len(given) > 1 for rater in given})

"""The two-sided paired Wilcoxon signed-rank test, with its effect sizes."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from counterscope.errors import InputError
from counterscope.measures.means import mean_interval
from counterscope.measures.ratings import is_finite_number
from counterscope.measures.result import sentences

ZEROS = ("pratt", "wilcox")
MOST_EXACT_PAIRS = 50
# 13/3 − 4 and 10/3 − 3 differ in floating point, which would break ties and invent signs.
DECIMALS = 12
FEW_NONZERO = 10


@dataclass(frozen=True)
class Comparison:
    """A win is a difference above zero. A figure that is undefined is None, and `note` says why."""

    n: int = 0
    mean_difference: float | None = None
    ci: tuple[float, float] | None = None
    p: float | None = None
    rank_biserial: float | None = None
    wins: int = 0
    ties: int = 0
    losses: int = 0
    missing: int = 0
    method: str | None = None
    note: str | None = None

    def as_dict(self) -> dict[str, Any]:
        return asdict(self) | {"ci": list(self.ci) if self.ci else None}


def signed_rank_test(differences: Iterable[float | None], zeros: str = "pratt") -> Comparison:
    """One difference for each independent unit, or None where the unit lacks one of its two scores."""
    if zeros not in ZEROS:
        raise InputError(f"{zeros!r} is not a treatment of zeros. Choose from {', '.join(ZEROS)}.")
    given = list(differences)
    for place, value in enumerate(given, 1):
        if value is not None and not is_finite_number(value):
            raise InputError(f"Difference {place:,} is {value!r}. Give a finite number, or None if missing.")
    present = [float(value) for value in given if value is not None]
    n, missing = len(present), len(given) - len(present)
    if not n:
        return Comparison(missing=missing, note="The test is undefined: there are no pairs.")
    rounded = [round(value, DECIMALS) for value in present]
    if not any(rounded):
        note = "The test is undefined: every difference is zero."
        return Comparison(n, 0.0, ties=n, missing=missing, note=note)

    ranks = _doubled_signed_ranks(rounded if zeros == "pratt" else [value for value in rounded if value])
    exact, varies = n <= MOST_EXACT_PAIRS, len(set(rounded)) > 1
    mean = mean_interval(present)
    return Comparison(
        n=n,
        mean_difference=mean.mean,
        ci=mean.ci if varies else None,
        p=_sign_flip_p(ranks) if exact else _normal_p(ranks),
        rank_biserial=sum(ranks) / sum(map(abs, ranks)),
        wins=sum(rank > 0 for rank in ranks),
        ties=n - len(ranks),
        losses=sum(rank < 0 for rank in ranks),
        missing=missing,
        method="exact" if exact else "normal",
        note=sentences(
            None if varies else "The interval is undefined: the differences do not vary.",
            f"Fewer than {FEW_NONZERO} pairs differ, so the normal approximation may make p too small."
            if not exact and len(ranks) < FEW_NONZERO
            else None,
        ),
    )


def _doubled_signed_ranks(values: Sequence[float]) -> list[int]:
    """Doubling keeps the mid-ranks of ties whole, so sums are exact. Zeros take up ranks, and get none."""
    doubled, below = {}, 0
    for size, count in sorted(Counter(map(abs, values)).items()):
        doubled[size] = 2 * below + count + 1
        below += count
    return [doubled[value] if value > 0 else -doubled[-value] for value in values if value]


def _sign_flip_p(ranks: Sequence[int]) -> float:
    """Counts the ways to reach each rank sum. The usual tables hold only without ties and zeros."""
    total = sum(map(abs, ranks))
    ways = np.zeros(total + 1, dtype=np.int64)
    ways[0] = 1
    for size in map(abs, ranks):
        ways[size:] = ways[size:] + ways[:-size]
    smaller_sum = (total - abs(sum(ranks))) // 2
    return min(1.0, 2 * int(ways[: smaller_sum + 1].sum()) / 2 ** len(ranks))


def _normal_p(ranks: Sequence[int]) -> float:
    # The ranks' own sum of squares is the textbook variance, corrected for both ties and Pratt's zeros.
    z = sum(ranks) / math.sqrt(sum(rank * rank for rank in ranks))
    return math.erfc(abs(z) / math.sqrt(2))

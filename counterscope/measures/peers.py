"""Each rater beside the others who answered the same units, so that hard units count against nobody."""

from dataclasses import dataclass

import numpy as np

from counterscope.measures import distances
from counterscope.measures.panel import Panel, quotient
from counterscope.measures.tally import Floats, Ints


def apart(panel: Panel, *, exact: bool = False) -> tuple[Floats, Floats]:
    """For each answer, its mean distance from the unit's other answers, and theirs from each other.

    The first is NaN on a unit of one answer, and the second also on one of two. With `exact`, any two
    answers that differ are 1 apart.
    """
    size = panel.sizes[panel.units]
    if exact:
        _, kind, alike = np.unique(
            panel.units * len(panel.values) + panel.codes, return_inverse=True, return_counts=True
        )
        own = (size - alike[kind]).astype(float)
    else:
        own = np.zeros(len(size))
        for feature in panel.features.T:
            x = feature[panel.codes]
            own += size * x**2 - 2 * x * panel.by_unit(x)[panel.units] + panel.by_unit(x**2)[panel.units]
    among = panel.by_unit(own)[panel.units] - 2 * own
    return quotient(own, size - 1), quotient(among, (size - 1) * (size - 2))


def by_chance(panel: Panel) -> float:
    """The mean distance between any two answers, whatever their units."""
    shares = np.bincount(panel.codes, minlength=len(panel.values)) / max(len(panel.codes), 1)
    return float(2 * (shares @ (panel.features - shares @ panel.features) ** 2).sum())


def of_the_others(panel: Panel, numbers: Floats) -> Floats:
    """For each answer, the mean number of the unit's other answers."""
    return quotient(panel.by_unit(numbers)[panel.units] - numbers, panel.sizes[panel.units] - 1)


def mean_by(groups: Ints, numbers: Floats, size: int) -> Floats:
    """Each group's mean of the numbers that are defined."""
    known = np.isfinite(numbers)
    return quotient(np.bincount(groups[known], numbers[known], size), np.bincount(groups[known], None, size))


@dataclass(frozen=True, eq=False)
class Standing:
    """A row for each rater, over the units that they share with someone. NaN where there are none.

    `agreement` is the share of the others who gave just the same answer. `others_agreement` is that share
    among the others, on the units with two of them or more. `own` and `others` have each label's share, or
    on a scale one column, the mean.
    """

    units: Ints
    agreement: Floats
    others_agreement: Floats
    own: Floats
    others: Floats


def standing(panel: Panel) -> Standing:
    panel = panel.only(panel.sizes[panel.units] > 1)

    def means(numbers: Floats) -> Floats:
        return mean_by(panel.raters, numbers, len(panel.rater_names))

    own, others = np.zeros((2, len(panel.rater_names), panel.features.shape[1]))
    origin = (
        panel.values[0] if panel.is_scale and panel.values and not isinstance(panel.values[0], str) else 0
    )
    for column, feature in enumerate(panel.features.T):
        given = feature[panel.codes] + origin
        own[:, column], others[:, column] = means(given), means(of_the_others(panel, given))
    mine, theirs = apart(panel, exact=True)
    return Standing(panel.by_rater().astype(np.int64), 1 - means(mine), 1 - means(theirs), own, others)


def alpha_without_each(panel: Panel) -> tuple[float, Floats]:
    """Krippendorff's α, and α without each rater. NaN where no two answers that differ can be compared."""
    if not panel.multilabel:
        return _without_each(panel)
    whole, without = np.zeros(2), np.zeros((2, len(panel.rater_names)))
    for label in range(len(panel.labels)):
        binary = panel.binary(label)
        alpha, each = _without_each(binary)
        chosen = binary.by_rater(binary.codes > 0)
        whole += np.isfinite(alpha) * chosen.sum() * np.array([np.nan_to_num(alpha), 1])
        without += (
            np.isfinite(each) * (chosen.sum() - chosen) * np.array([np.nan_to_num(each), np.ones(len(each))])
        )
    return float(quotient(*whole)), quotient(*without)


def _without_each(panel: Panel) -> tuple[float, Floats]:
    """Only a rater's own units change, so their part of the coincidences is all that is counted again."""
    counts = np.zeros((len(panel.unit_names), len(panel.values)), dtype=np.int32)
    np.add.at(counts, (panel.units, panel.codes), 1)
    whole = _coincidences(counts)
    order = np.argsort(panel.raters, kind="stable")
    ends = panel.by_rater().astype(np.int64).cumsum()
    each = np.empty(len(ends))
    for rater, answers in enumerate(np.split(order, ends)[:-1]):
        theirs = counts[panel.units[answers]]
        rest = whole - _coincidences(theirs)
        theirs[np.arange(len(answers)), panel.codes[answers]] -= 1
        each[rater] = _alpha(panel, rest + _coincidences(theirs))
    return _alpha(panel, whole), each


def _coincidences(counts: np.ndarray) -> Floats:
    sizes = counts.sum(axis=1)
    weighted = counts * np.where(sizes > 1, 1 / np.maximum(sizes - 1, 1), 0)[:, None]
    return weighted.T @ counts - np.diag(weighted.sum(axis=0))


def _alpha(panel: Panel, coincidences: Floats) -> float:
    totals = coincidences.sum(axis=0).round()  # whole numbers, but for the subtraction's rounding
    if np.count_nonzero(totals) < 2:
        return np.nan
    if panel.level == "nominal":
        distance = 1 - np.eye(len(totals))
    else:
        points = totals.cumsum() - totals / 2 if panel.level == "ordinal" else np.array(panel.values, float)
        distance = (distances.ratio if panel.level == "ratio" else distances.squared)(points[:, None], points)
    return float(1 - (totals.sum() - 1) * (coincidences * distance).sum() / (totals @ distance @ totals))

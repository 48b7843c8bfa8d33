"""One question's answers as arrays: the form in which raters are compared and votes aggregated."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from counterscope.measures.ratings import Rating, Value, by_unit, check_settings, domain_of, label_sets
from counterscope.measures.tally import Floats, Ints

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Panel:
    """Answer i is `values[codes[i]]`, given by rater `raters[i]` on unit `units[i]`. All count from 0.

    A rater answers a unit once. Where `multilabel`, a value is a collection of the `labels`. Otherwise the
    values are the labels, and on a scale they are numbers in order.
    """

    units: Ints
    raters: Ints
    codes: Ints
    values: Sequence[Any]
    labels: Sequence[Any]
    unit_names: Sequence[Hashable]
    rater_names: Sequence[Hashable]
    level: str = "nominal"
    multilabel: bool = False

    @classmethod
    def of(
        cls,
        ratings: Iterable[Rating],
        level: str = "nominal",
        *,
        domain: Sequence[Value] | None = None,
        multilabel: bool = False,
    ) -> "Panel":
        """From (unit, rater, value) rows, checked as `agreement` checks them."""
        check_settings(level, 0, 0)
        answers = label_sets(ratings) if multilabel else by_unit(ratings)
        labels = domain_of(answers, level, domain, sets=multilabel)
        raters: dict[Hashable, int] = {}
        values = {} if multilabel else {label: code for code, label in enumerate(labels)}
        rows = [
            (unit, raters.setdefault(rater, len(raters)), values.setdefault(value, len(values)))
            for unit, given in enumerate(answers.values())
            for rater, value in given.items()
        ]
        units, by, codes = np.array(rows, dtype=np.int64).reshape(-1, 3).T
        return cls(units, by, codes, list(values), labels, list(answers), list(raters), level, multilabel)

    @property
    def is_scale(self) -> bool:
        return self.level != "nominal"

    @cached_property
    def sizes(self) -> Ints:
        """The number of answers on each unit."""
        return np.bincount(self.units, minlength=len(self.unit_names))

    @cached_property
    def holds(self) -> Floats:
        """Values × labels: 1 where the value has the label."""
        if not self.multilabel:
            return np.eye(len(self.labels))
        table = [[label in value for label in self.labels] for value in self.values]
        return np.array(table, dtype=float).reshape(len(self.values), len(self.labels))

    @cached_property
    def features(self) -> Floats:
        """Values × coordinates. Two answers differ by the squared distance between their rows."""
        if not self.is_scale:
            return self.holds
        named = any(isinstance(value, str) for value in self.values)
        points = np.array(range(len(self.values)) if named else self.values, dtype=float)
        return (points - points[:1])[:, None]

    def counts(self) -> Any:
        """A sparse matrix of units × values."""
        return self.spread(np.ones(len(self.codes)), self.codes, len(self.values))

    def spread(self, numbers: Floats, columns: Ints, width: int) -> Any:
        """A sparse matrix with a row for each unit, and each answer's number added in its column."""
        from scipy.sparse import csr_array

        return csr_array((numbers, (self.units, columns)), shape=(len(self.unit_names), width))

    def by_unit(self, numbers: Floats) -> Floats:
        return np.bincount(self.units, numbers, len(self.unit_names)).astype(float)

    def by_rater(self, numbers: Floats | Mask | None = None) -> Floats:
        return np.bincount(self.raters, numbers, len(self.rater_names)).astype(float)

    def only(self, kept: Mask) -> "Panel":
        """Some of the answers. Units and raters keep their numbers."""
        return replace(self, units=self.units[kept], raters=self.raters[kept], codes=self.codes[kept])

    def binary(self, label: int) -> "Panel":
        """Whether each answer has one label."""
        codes, sides = self.holds[:, label].astype(np.int64)[self.codes], ("no", "yes")
        return replace(self, codes=codes, values=sides, labels=sides, level="nominal", multilabel=False)


def quotient(top: Any, bottom: Any) -> Floats:
    """NaN, and no warning, where the bottom is not above 0."""
    return top / np.where(bottom > 0, bottom, np.nan)


def defined(number: Any) -> float | None:
    return float(number) if np.isfinite(number) else None

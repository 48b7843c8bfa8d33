"""Corrections for testing several things at once."""

from collections.abc import Sequence

from counterscope.errors import InputError
from counterscope.measures.ratings import is_finite_number


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's adjusted p-values, in the order given. None is an undefined test, and is not in the family."""
    family = _ascending(p_values)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for before, (p, place) in enumerate(family):
        highest = max(highest, p * (len(family) - before))
        adjusted[place] = min(highest, 1.0)
    return adjusted


def benjamini_hochberg(p_values: Sequence[float | None]) -> list[float | None]:
    """As `holm`, but it bounds the false discovery rate, not the chance of any false positive."""
    family = _ascending(p_values)
    adjusted: list[float | None] = [None] * len(p_values)
    lowest = 1.0
    for rank, (p, place) in reversed(list(enumerate(family, 1))):
        lowest = min(lowest, p * (len(family) / rank))
        adjusted[place] = lowest
    return adjusted


def benjamini_yekutieli(p_values: Sequence[float | None]) -> list[float | None]:
    """As `benjamini_hochberg`, but stricter, so that it holds however the tests depend on each other."""
    adjusted = benjamini_hochberg(p_values)
    penalty = sum(1 / rank for rank in range(1, sum(p is not None for p in adjusted) + 1))
    return [None if p is None else min(p * penalty, 1.0) for p in adjusted]


def _ascending(p_values: Sequence[float | None]) -> list[tuple[float, int]]:
    for p in p_values:
        if p is not None and not (is_finite_number(p) and 0 <= p <= 1):
            raise InputError(f"{p!r} is not a p-value. Give a number from 0 to 1, or None if undefined.")
    return sorted((float(p), place) for place, p in enumerate(p_values) if p is not None)

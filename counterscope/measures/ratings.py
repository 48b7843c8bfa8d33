"""Checks on ratings and domains, so that the arithmetic elsewhere can trust its input."""

import sys
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from counterscope.errors import InputError

LEVELS = ("nominal", "ordinal", "interval", "ratio")

Value = str | float
Rating = tuple[Hashable, Hashable, Any]
Answers = dict[Hashable, dict[Hashable, Any]]


def check_settings(level: str, resamples: int, seed: int) -> None:
    if level not in LEVELS:
        raise InputError(f"The level must be one of {', '.join(LEVELS)}, not {level!r}.", field="level")
    check_whole("resamples", resamples)
    check_whole("seed", seed)


def check_whole(name: str, number: int) -> None:
    if not isinstance(number, int | np.integer) or number < 0:
        raise InputError(f"The {name} must be a whole number, 0 or more, not {number!r}.", field=name)


def is_finite_number(value: Any) -> bool:
    # The comparison is false for NaN, and unlike math.isfinite does not overflow on a huge int.
    return isinstance(value, Real) and bool(abs(_plain(value)) <= sys.float_info.max)


def by_unit(ratings: Iterable[Rating]) -> Answers:
    answers: Answers = {}
    for unit, rater, value in ratings:
        given = answers.get(unit)
        if given is None:
            answers[unit] = {rater: value}
        elif rater in given:
            raise InputError(f"Rater {rater!r} answered unit {unit!r} twice. Keep one of the answers.")
        else:
            given[rater] = value
    # NaN never equals itself, so blank cells read by pandas would pass as so many different names.
    raters = {rater for given in answers.values() for rater in given}
    for kind, names in (("unit", answers), ("rater", raters)):
        if any(name is None or (isinstance(name, float) and name != name) for name in names):
            raise InputError(f"A rating has no {kind}. Name the {kind} of every rating.")
    return answers


def label_sets(ratings: Iterable[Rating]) -> Answers:
    answers = by_unit(ratings)
    for unit, given in answers.items():
        for rater, labels in given.items():
            fault = f"Rater {rater!r} gave unit {unit!r} the value {labels!r}. Expected a list of labels."
            if isinstance(labels, str | bytes | Mapping) or not isinstance(labels, Collection):
                raise InputError(fault)
            try:
                given[rater] = frozenset(labels)
            except TypeError:
                raise InputError(fault) from None
    return answers


def domain_of(answers: Answers, level: str, domain: Sequence[Value] | None, *, sets: bool = False) -> list:
    """The checked domain: the one given, or else the values that occur, in order."""
    values = (value for given in answers.values() for value in given.values())
    try:
        used = set().union(*values) if sets else set(values)
    except TypeError:
        raise InputError(
            "A value must be text or a number. For lists of labels, use the multilabel functions."
        ) from None
    listed = None if domain is None else check_domain(domain, level)
    allowed = None if listed is None else set(listed)
    faults = {}
    for value in used:
        fault = _fault(value, level)
        if not fault and allowed is not None and value not in allowed:
            fault = "is outside the domain"
        if not fault and allowed is None and level == "ordinal" and isinstance(value, str):
            fault = "has no order. Give the domain, from lowest to highest"
        if fault:
            faults[value] = fault
    if faults:
        _refuse_first(answers, faults, sets)
    if listed is not None:
        return listed
    # 2 and 2.0 are one value, and its name must not depend on which came first.
    named = [int(v) if isinstance(v, float) and v.is_integer() else v for v in map(_plain, used)]
    return check_domain(sorted(named, key=lambda value: (isinstance(value, str), value)), level)


def check_domain(domain: Sequence[Value], level: str) -> list:
    if isinstance(domain, str) or (level == "ordinal" and isinstance(domain, set | frozenset)):
        raise InputError("The domain must be a list of values, in order.", field="domain")
    values = [_plain(value) for value in domain]
    seen: set[Value] = set()
    for value in values:
        if fault := _fault(value, level):
            raise InputError(f"The domain's value {value!r} {fault}.", field="domain")
        if value in seen or str(value) in seen:
            raise InputError(
                f"The value {value} is listed twice, or occurs both as text and as a number.", field="domain"
            )
        seen.update((value, str(value)))
    return values


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _fault(value: Any, level: str) -> str | None:
    value = _plain(value)
    if isinstance(value, str):
        return f"is not a number, which the {level} level needs" if level in ("interval", "ratio") else None
    if not is_finite_number(value):
        return "is neither text nor a finite number. Leave missing answers out"
    if level == "ratio" and value < 0:
        return "is negative, which the ratio level does not allow"
    return None


def _refuse_first(answers: Answers, faults: dict[Any, str], sets: bool) -> None:
    for unit, given in answers.items():
        for rater, answer in given.items():
            for value in answer if sets else [answer]:
                if value in faults:
                    raise InputError(
                        f"Rater {rater!r} gave unit {unit!r} the value {value!r}, which {faults[value]}."
                    )

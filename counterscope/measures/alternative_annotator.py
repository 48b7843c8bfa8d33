"""Whether a judge can stand in for a person: the alternative annotator test (Calderon et al. 2025)."""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

import numpy as np

from counterscope.errors import InputError
from counterscope.measures.corrections import benjamini_yekutieli
from counterscope.measures.ratings import Answers, Value, by_unit, domain_of, is_finite_number
from counterscope.measures.result import sentences
from counterscope.measures.signed_ranks import DECIMALS

SCORINGS = ("accuracy", "neg_rmse")
ENOUGH_MESSAGES = 30
FEWEST_MESSAGES = 5
ENOUGH_PEOPLE = 3
FALSE_DISCOVERY_RATE = 0.05
PASS_MARK = 0.5


@dataclass(frozen=True)
class RaterTest:
    """One person against the judge, over `n` messages. A tie is a win for both. Untested, `p` is None."""

    rater: Any
    n: int = 0
    judge_wins: float | None = None
    person_wins: float | None = None
    p: float | None = None
    p_adjusted: float | None = None


@dataclass(frozen=True)
class AnnotatorTest:
    """`constant_passes` is None where no constant was tried. `note` says why any other figure is None."""

    winning_rate: float | None = None
    advantage: float | None = None
    passes: bool | None = None
    exploratory: bool = True
    constant_passes: bool | None = None
    raters: tuple[RaterTest, ...] = ()
    messages: int = 0
    note: str | None = None


def alternative_annotator_test(
    people: Mapping[Any, Mapping[Any, Value]],
    judge: Mapping[Any, Value],
    *,
    scoring: str,
    epsilon: float,
    clusters: Mapping[Any, Hashable] | None = None,
    domain: Sequence[Value] | None = None,
) -> AnnotatorTest:
    """`people` is {rater: {unit: value}}, `judge` {unit: value}, and `clusters` {unit: message}.

    Without clusters each unit is its own message. With clusters or a domain, there is no verdict if a
    constant rating passes; the domain defaults to the values that people gave.
    """
    if scoring not in SCORINGS:
        raise InputError(f"{scoring!r} is not a scoring. Choose from {', '.join(SCORINGS)}.", field="scoring")
    if not (is_finite_number(epsilon) and 0 <= epsilon < 1):
        raise InputError(f"Epsilon must be at least 0 and under 1, not {epsilon!r}.", field="epsilon")
    level = "nominal" if scoring == "accuracy" else "interval"
    answers = by_unit((unit, rater, value) for rater in people for unit, value in people[rater].items())
    constants = domain_of(answers, level, domain)
    # Together, so that a judge's "3" beside a person's 3 is refused, and not counted as a miss.
    domain_of({unit: answers.get(unit, {}) | {"judge": value} for unit, value in judge.items()}, level, None)
    answers = {unit: given for unit, given in answers.items() if len(given) > 1 and unit in judge}
    message_of = {unit: unit if clusters is None else clusters.get(unit) for unit in answers}
    for unit, message in message_of.items():
        if message is None:
            raise InputError(f"Unit {unit!r} has no message in the clusters.", field="clusters")

    def against(stand_in: Mapping[Any, Value]) -> tuple[RaterTest, ...]:
        wins = _wins(answers, stand_in, message_of, scoring)
        return _test_people({rater: wins.get(rater, np.empty((0, 2))) for rater in people}, float(epsilon))

    raters = against(judge)
    tested = [one for one in raters if one.p is not None]
    if not tested:
        note = (
            f"The test is undefined: nobody shares {FEWEST_MESSAGES} messages "
            "with the judge and another person."
        )
        return AnnotatorTest(raters=raters, messages=len(set(message_of.values())), note=note)

    passing, tried = [], clusters is not None or domain is not None
    if tried:
        passing = [c for c in constants if _winning_rate(against(dict.fromkeys(answers, c))) >= PASS_MARK]
    rate, fewest, names = _winning_rate(raters), min(one.n for one in tested), {one.rater for one in tested}
    untested = len(raters) - len(tested)
    return AnnotatorTest(
        winning_rate=rate,
        advantage=fmean(one.judge_wins or 0.0 for one in tested),
        passes=None if passing else rate >= PASS_MARK,
        exploratory=fewest < ENOUGH_MESSAGES,
        constant_passes=bool(passing) if tried else None,
        raters=raters,
        messages=len({message_of[unit] for unit, given in answers.items() if not names.isdisjoint(given)}),
        note=sentences(
            f"There is no verdict: a judge that always answers {passing[0]} would pass." if passing else None,
            f"Exploratory: the test needs {ENOUGH_MESSAGES} messages a person, and the fewest is {fewest}."
            if fewest < ENOUGH_MESSAGES
            else None,
            f"Not tested, for too few messages: {untested:,} of {len(raters):,} people."
            if untested
            else None,
            f"The test is meant for {ENOUGH_PEOPLE} people or more." if len(tested) < ENOUGH_PEOPLE else None,
        ),
    )


def _wins(
    answers: Answers, judge: Mapping[Any, Value], message_of: Mapping[Any, Hashable], scoring: str
) -> dict[Hashable, np.ndarray]:
    """For each person, a row for each message: the shares of its units that the judge and the person win."""
    outcomes: dict[Hashable, dict[Hashable, list]] = defaultdict(lambda: defaultdict(list))
    for unit, given in answers.items():
        for rater, value in given.items():
            rest = [theirs for other, theirs in given.items() if other != rater]
            lead = round(_loss(value, rest, scoring) - _loss(judge[unit], rest, scoring), DECIMALS)
            outcomes[rater][message_of[unit]].append((lead >= 0, lead <= 0))
    return {
        rater: np.array([[fmean(side) for side in zip(*units, strict=True)] for units in messages.values()])
        for rater, messages in outcomes.items()
    }


def _loss(value: Any, rest: Sequence[Any], scoring: str) -> float:
    if scoring == "accuracy":
        return sum(bool(value != theirs) for theirs in rest)
    return math.dist([value] * len(rest), rest)


def _test_people(wins: Mapping[Hashable, np.ndarray], epsilon: float) -> tuple[RaterTest, ...]:
    # As published, people with too few messages are left out. Where that would leave too few people to
    # speak for the rest, they stay in, and the result is exploratory.
    full = sum(len(rows) >= ENOUGH_MESSAGES for rows in wins.values())
    needed = ENOUGH_MESSAGES if full >= ENOUGH_PEOPLE else FEWEST_MESSAGES
    tests = [
        RaterTest(
            rater,
            len(rows),
            judge_wins=fmean(rows[:, 0]) if len(rows) else None,
            person_wins=fmean(rows[:, 1]) if len(rows) else None,
            p=_p_below(rows[:, 1] - rows[:, 0], epsilon) if len(rows) >= needed else None,
        )
        for rater, rows in wins.items()
    ]
    adjusted = benjamini_yekutieli([test.p for test in tests])
    return tuple(replace(test, p_adjusted=p) for test, p in zip(tests, adjusted, strict=True))


def _p_below(differences: np.ndarray, epsilon: float) -> float:
    """One-sided, against the null that the person leads the judge by epsilon or more."""
    n, mean = len(differences), float(differences.mean())
    if not round(float(np.ptp(differences)), DECIMALS):
        # Here t is infinite, however few the messages. No difference exceeds 1, so under the null each
        # has at most this chance of being so low (Markov's inequality).
        return 1.0 if mean >= epsilon else ((1 - epsilon) / (1 - mean)) ** n
    from scipy.special import stdtr

    return float(stdtr(n - 1, (mean - epsilon) * math.sqrt(n) / differences.std(ddof=1)))


def _winning_rate(raters: Sequence[RaterTest]) -> float:
    return fmean(one.p_adjusted <= FALSE_DISCOVERY_RATE for one in raters if one.p_adjusted is not None)

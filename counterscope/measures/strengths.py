"""Bradley–Terry and Plackett–Luce strengths from picks, pairs and ranks, with a bootstrap by message."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from counterscope.errors import InputError
from counterscope.measures.means import Mean, Z, t_quantile, wilson_interval
from counterscope.measures.ratings import check_whole
from counterscope.measures.result import sentences

FEWEST_MESSAGES = 5
FEW_MESSAGES = 20
# Resamples with no fit could lie anywhere, so they may not outnumber one tail of the interval.
MOST_FAILED = 0.025
TOLERANCE = 1e-9
MOST_ITERATIONS = 1000
CELLS_AT_ONCE = 2_000_000

# A winner and the options it was picked from, by their places. A ranking is a run of such picks.
Pick = tuple[int, tuple[int, ...]]


@dataclass(frozen=True)
class Choice:
    """One rater's answer: the options shown for a message, and those chosen, best first."""

    message: Hashable
    offered: tuple[Hashable, ...]
    ranked: tuple[Hashable, ...]


@dataclass(frozen=True)
class Preferences:
    """A strength's `n` counts the messages on which it was offered. `note` says why a figure is None."""

    strengths: dict[Any, Mean]
    choices: int = 0
    messages: int = 0
    note: str | None = None


def preferences(
    choices: Iterable[Choice], options: Sequence[Hashable], *, resamples: int = 1000, seed: int = 0
) -> Preferences:
    """Maximum-likelihood strengths that sum to 1: each option's chance of being picked from them all."""
    check_whole("resamples", resamples)
    check_whole("seed", seed)
    given = list(choices)
    _check(given, options)
    used = [choice for choice in given if choice.ranked and len(choice.offered) > 1]
    offers = Counter(option for _, option in {(c.message, option) for c in used for option in c.offered})
    shown = [option for option in options if offers[option]]
    strengths = {option: Mean(None, None, offers[option]) for option in options}
    if not used:
        return Preferences(strengths, note="The strengths are undefined: there are no choices.")
    picks, counts = _count_picks(used, shown)
    messages = len(counts)
    notes = []
    if left_out := len(given) - len(used):
        notes.append(f"Left out, with nothing chosen or nothing to choose between: {left_out:,}.")
    if unseen := [option for option in options if not offers[option]]:
        notes.append(f"Never offered, so without a strength: {_names(unseen)}.")

    fitted = _fit(counts.sum(axis=0, keepdims=True), picks, np.ones(len(shown), dtype=bool))[0]
    if np.isnan(fitted).any():
        notes.append("The strengths are undefined: no chain of wins puts all the options on one scale.")
        return Preferences(strengths, len(used), messages, sentences(*notes))
    if beaten := [option for option, strength in zip(shown, fitted, strict=True) if not strength]:
        notes.append(
            f"Never chosen over {_names(option for option in shown if option not in beaten)}, "
            f"so at the limit of 0, with no interval: {_names(beaten)}."
        )

    intervals: list[tuple[float, float] | None] = [None] * len(shown)
    if not resamples:
        notes.append("No intervals were asked for.")
    elif messages < FEWEST_MESSAGES:
        notes.append(f"The intervals are undefined: they need {FEWEST_MESSAGES} messages.")
    else:
        draws = _resample(counts, picks, fitted > 0, resamples, seed)
        draws = draws[~np.isnan(draws[:, 0])]
        if (failed := resamples - len(draws)) > MOST_FAILED * resamples:
            notes.append(
                "The intervals are undefined: so few messages link the options "
                f"that {failed:,} of {resamples:,} resamples have no fit."
            )
        else:
            intervals = [_interval(float(one), draws[:, i], messages) for i, one in enumerate(fitted)]
            if flat := [o for o, ci in zip(shown, intervals, strict=True) if not ci and o not in beaten]:
                notes.append(f"The same in every resample, so with no interval: {_names(flat)}.")
        if any(intervals) and messages < FEW_MESSAGES:
            notes.append(f"With under {FEW_MESSAGES} messages the intervals may be too narrow.")
    for option, strength, ci in zip(shown, fitted, intervals, strict=True):
        strengths[option] = Mean(float(strength), ci, offers[option])
    return Preferences(strengths, len(used), messages, sentences(*notes))


def _check(choices: Sequence[Choice], options: Sequence[Hashable]) -> None:
    known = set(options)
    if len(known) != len(options):
        raise InputError("An option is listed twice.", field="options")
    for place, choice in enumerate(choices, 1):
        if isinstance(choice.offered, str) or isinstance(choice.ranked, str):
            raise InputError(f"Choice {place:,} has text in place of a tuple of options.")
        if choice.message is None or choice.message != choice.message:
            raise InputError(f"Choice {place:,} has no message. Name the message of every choice.")
        offered, ranked = set(choice.offered), set(choice.ranked)
        if len(offered) != len(choice.offered) or len(ranked) != len(choice.ranked):
            raise InputError(f"Choice {place:,} offers or ranks an option twice.")
        if strange := offered - known:
            raise InputError(f"Choice {place:,} offers {_names(strange)}, which is not among the options.")
        if strange := ranked - offered:
            raise InputError(f"Choice {place:,} ranks {_names(strange)}, which it does not offer.")


def _names(options: Iterable[Hashable]) -> str:
    return ", ".join(map(str, options))


def _count_picks(choices: Sequence[Choice], options: Sequence[Hashable]) -> tuple[list[Pick], np.ndarray]:
    """The kinds of pick, and messages × kinds. Both are sorted, so the choices' order moves no interval."""
    places = {option: place for place, option in enumerate(options)}
    by_message: dict[Hashable, Counter[Pick]] = defaultdict(Counter)
    for choice in choices:
        left = sorted(places[option] for option in choice.offered)
        for option in choice.ranked[: len(left) - 1]:
            by_message[choice.message][places[option], tuple(left)] += 1
            left.remove(places[option])
    picks = sorted(set().union(*by_message.values()))
    rows = sorted([counted.get(pick, 0) for pick in picks] for counted in by_message.values())
    return picks, np.array(rows, dtype=float)


def _fit(counts: np.ndarray, picks: Sequence[Pick], rivals: np.ndarray) -> np.ndarray:
    """Strengths for each row of counts, or NaN where they are not determined.

    Iterative Luce spectral ranking (Maystre and Grossglauser 2015): strength flows from losers to winners,
    and the fit is where the flows balance. An option outside `rivals` is known to be at 0, so a
    resample that lacks it still has a fit.
    """
    size = len(rivals)
    members, flows = np.zeros((len(picks), size)), np.zeros((len(picks), size, size))
    for kind, (winner, among) in enumerate(picks):
        losers = [option for option in among if option != winner]
        members[kind, list(among)] = 1
        flows[kind, winner, losers] = 1
        flows[kind, losers, losers] = -1
    flat = flows.reshape(len(picks), -1)

    # Only options with a chain of wins over every rival keep any strength as the likelihood peaks.
    reach = ((counts @ flat).reshape(-1, size, size) > 0) | np.eye(size, dtype=bool)
    for _ in range((size - 1).bit_length()):
        reach = reach @ reach
    leading = reach[:, :, rivals].all(axis=2)

    fitted = np.full((len(counts), size), np.nan)
    rows = np.flatnonzero(leading.any(axis=1))
    current = leading[rows] / leading[rows].sum(axis=1, keepdims=True)
    for _ in range(MOST_ITERATIONS):
        if not len(rows):
            break
        totals = current @ members.T
        balance = ((counts[rows] / np.where(totals > 0, totals, 1)) @ flat).reshape(-1, size, size)
        # For a leading option, the sum of strengths less its net flow is 1. The others stay at 0.
        leads = leading[rows]
        equations = np.where(leads[..., None], 1 - balance, np.eye(size))
        solved = np.where(leads, np.linalg.solve(equations, leads[..., None])[..., 0].clip(min=1e-100), 0)
        solved /= solved.sum(axis=1, keepdims=True)
        settled = abs(solved - current).sum(axis=1) < TOLERANCE
        fitted[rows[settled]] = solved[settled]
        rows, current = rows[~settled], solved[~settled]
    return fitted


def _resample(
    counts: np.ndarray, picks: Sequence[Pick], rivals: np.ndarray, resamples: int, seed: int
) -> np.ndarray:
    random, messages = np.random.default_rng(seed), len(counts)
    step = max(1, CELLS_AT_ONCE // max(messages, len(picks), len(rivals) ** 2))
    draws = []
    for start in range(0, resamples, step):
        rows = min(step, resamples - start)
        drawn = random.integers(messages, size=(rows, messages)) + messages * np.arange(rows)[:, None]
        times = np.bincount(drawn.ravel(), minlength=rows * messages).reshape(rows, messages)
        draws.append(_fit(times.astype(float) @ counts, picks, rivals))
    return np.concatenate(draws)


def _interval(strength: float, draws: np.ndarray, messages: int) -> tuple[float, float] | None:
    """Wilson's, for as many yeses and noes as would vary like the resamples.

    The resamples' percentiles would lie too low for an option that is seldom chosen.
    """
    error = float(draws.std()) * math.sqrt(messages / (messages - 1))
    if not 0 < strength < 1 or error < 100 * TOLERANCE:
        return None
    # The error of a rare option rests on the few messages where it won. The 8 is set by simulation.
    widest = strength * (1 - strength)
    freedom = min(messages - 1, max(FEWEST_MESSAGES - 1, round(8 * messages * widest)))
    return wilson_interval(strength, widest * (Z / (t_quantile(freedom) * error)) ** 2)

"""Agreement where an answer is a set of labels: each label's binary α, weighted by how often it is chosen."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from counterscope.measures import bootstrap
from counterscope.measures.coefficients import summarise
from counterscope.measures.ratings import Rating, Value, check_settings, domain_of, label_sets
from counterscope.measures.result import (
    Agreement,
    may_be_ceiling,
    percent,
    reading_of,
    sentences,
    why_unpaired,
)
from counterscope.measures.tally import Block, Floats, Pattern, Tally, count_blocks, count_raters

BINARY = ("no", "yes")


def multilabel_agreement(
    ratings: Iterable[Rating],
    *,
    domain: Sequence[Value] | None = None,
    clusters: Mapping[Any, Hashable] | None = None,
    resamples: int = 1000,
    seed: int = 0,
) -> Agreement:
    """From (unit, rater, labels) rows. An empty collection is an answer: none of the labels applies."""
    check_settings("nominal", resamples, seed)
    answers = label_sets(ratings)
    values = domain_of(answers, "nominal", domain, sets=True)
    name_of = {value: str(value) for value in values}
    tallied = Counter(chosen for given in answers.values() for chosen in given.values())
    sets = sorted(tallied, key=lambda chosen: sorted(name_of[label] for label in chosen))
    blocks, singles = count_blocks(answers, {chosen: code for code, chosen in enumerate(sets)}, clusters)
    raters = count_raters(answers)

    labels = {}
    for value in values:
        binary = _binary(blocks, singles, [int(value in chosen) for chosen in sets])
        labels[str(value)] = replace(summarise(*binary, BINARY, "nominal", resamples, seed), raters=raters)
    counts = {name: result.counts["yes"] for name, result in labels.items()}
    basis = Agreement("nominal", raters=raters, counts=counts, labels=labels)
    if not blocks:
        everyone = {rater for given in answers.values() for rater in given}
        return replace(basis, note=why_unpaired(bool(answers), len(everyone)))

    tally = Tally(blocks)
    exact = tally.share_of_pairs_without(tally.unequal_pairs)
    basis = replace(basis, units=tally.units, exact=exact)
    alphas = {name: result.alpha for name, result in sorted(labels.items()) if result.alpha is not None}
    if not alphas:
        why = "α is undefined: every answer that can be compared has the same labels, so nothing varies."
        return replace(basis, note=why)

    weight = sum(counts[name] for name in alphas)
    alpha = sum(counts[name] * each for name, each in alphas.items()) / weight
    kept = sorted((value for value in values if str(value) in alphas), key=str)
    chosen = np.array([[value in sets[code] for value in kept] for code in tally.codes], dtype=float)
    statistic = MeanAlpha(tally, chosen, np.array([counts[name] for name in alphas], dtype=float))
    ci, note = bootstrap.interval(tally, statistic, alpha, resamples, seed)
    flagged = sum(counts[name] for name in alphas if labels[name].ceiling)
    ceiling = may_be_ceiling(alpha, exact) and 2 * flagged > weight
    if ceiling:
        note = sentences(
            f"The labels that weigh most are chosen seldom or nearly always, so α is low although "
            f"{percent(exact)} of pairs agree. Read it with each label's raw rates and Gwet's AC1.",
            note,
        )
    return replace(basis, alpha=alpha, ci=ci, reading=reading_of(alpha), ceiling=ceiling, note=note)


class MeanAlpha:
    """The weighted mean of binary αs under any weights on the patterns. `chosen` is label sets × labels."""

    def __init__(self, tally: Tally, chosen: Floats, frequencies: Floats) -> None:
        self._yes = (tally.counts @ chosen).T
        self._no = tally.sizes - self._yes
        self._within = self._yes * self._no / (tally.sizes - 1)
        self._share = chosen.mean(axis=0)[:, None]
        # Single-answer units are not resampled; they add the same to a label's weight every time.
        self._unpaired = (frequencies - self._yes @ tally.weights)[:, None]

    def weighted(self, weights: Floats, added: Floats | float = 0, *, at_random: bool = False) -> Floats:
        """As `bootstrap.Statistic`; the values that `added` is spread over are the sets of labels."""
        yes, no = self._yes @ weights, self._no @ weights
        frequencies = yes + self._unpaired
        yes, no = yes + added * self._share, no + added * (1 - self._share)
        within = self._within @ weights
        if at_random:
            within += added * self._share * (1 - self._share)
        defined = (yes > 0) & (no > 0)
        alphas = 1 - (yes + no - 1) * within / np.where(defined, yes * no, 1)
        frequencies *= defined
        return (frequencies * alphas).sum(axis=0) / np.where(defined.any(axis=0), frequencies.sum(0), np.nan)


def _binary(
    blocks: Mapping[Block, int], singles: Mapping[int, int], has_label: Sequence[int]
) -> tuple[Counter[Block], Counter[int]]:
    """The same blocks, with each set of labels replaced by whether it holds one label."""

    def split(pattern: Pattern) -> Pattern:
        sides = [0, 0]
        for code, times in pattern:
            sides[has_label[code]] += times
        return tuple((side, times) for side, times in enumerate(sides) if times)

    binary_blocks: Counter[Block] = Counter()
    binary_singles: Counter[int] = Counter()
    for block, times in blocks.items():
        binary_blocks[tuple(sorted(map(split, block)))] += times
    for code, times in singles.items():
        binary_singles[has_label[code]] += times
    return binary_blocks, binary_singles

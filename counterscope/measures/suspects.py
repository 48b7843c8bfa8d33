"""Which raters stand out from those who answered the same units. docs/quality.md gives the reasoning.

One careless rater makes the colleagues look biased the other way. So the plainest case is set aside first,
and the rest are tested again without them.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from counterscope.measures.panel import Mask, Panel, quotient
from counterscope.measures.peers import apart, by_chance, mean_by, of_the_others
from counterscope.measures.tally import Floats, Ints

DISAGREES, LEANS, DRIFTS = "disagrees", "leans", "drifts"
# The chance of any false flag, shared out over all raters, questions, labels and kinds of test.
RISK = 0.05
FEWEST_ANSWERS = 20
# The least that is worth a flag. Disagreement is in shares of what chance would give, as α is.
LEAST_EXCESS, LEAST_DRIFT = 0.2, 0.3
# Good raters differ in skill too, so disagreement is tested against this and not against 0.
USUAL_EXCESS = 0.1
LEAST_LEAN, LEAST_SHIFT = 0.1, 0.125  # a share of the answers; a share of a scale's length
# Where one colleague gave more of the other answers than this, a difference may as well be theirs.
MOST_FROM_ONE = 0.8
# A suspect waits for the next pass if plainer ones gave more of the other answers than this.
SHADOW = 0.05


@dataclass(frozen=True, eq=False)
class Sheet:
    """A question's panel, with the sitting of each answer. All sheets number raters and sittings alike.

    A sitting is one rater's answers to one task, which are not independent. `late` is 1 in the later half
    of a rater's work, 0 in the earlier, and -1 where the time is unknown.
    """

    panel: Panel
    sittings: Ints
    late: Ints

    @classmethod
    def of(cls, panel: Panel) -> "Sheet":
        """For answers that are each a sitting, with no times."""
        return cls(panel, np.arange(len(panel.codes)), np.full(len(panel.codes), -1))

    def only(self, kept: Mask) -> "Sheet":
        return Sheet(self.panel.only(kept), self.sittings[kept], self.late[kept])


@dataclass(frozen=True)
class Flag:
    """`effect` is signed, and `size` is how many times the least that is flagged. `p` is corrected."""

    rater: int
    question: str
    kind: str
    effect: float
    size: float
    p: float
    label: Any = None


@dataclass(frozen=True)
class Screening:
    """`tested` has the flagged raters, and those who could still be tested without them."""

    flags: list[Flag]
    tested: set[int]


@dataclass(frozen=True, eq=False)
class _Test:
    """One test for every rater. `p` is NaN for those who cannot be tested."""

    question: str
    kind: str
    effect: Floats
    p: Floats
    least: float
    column: int = 0


def screen(sheets: Mapping[str, Sheet]) -> Screening:
    flags: list[Flag] = []
    tested: set[int] = set()
    family = 0
    while sheets:
        sheets = {name: one.only(one.panel.sizes[one.panel.units] > 1) for name, one in sheets.items()}
        company = {name: _company(sheet.panel) for name, sheet in sheets.items() if len(sheet.sittings)}
        tests = [test for name in company for test in _tests(name, sheets[name], company[name])]
        tested = {rater for test in tests for rater in np.flatnonzero(np.isfinite(test.p)).tolist()}
        family = max(family, sum(int(np.isfinite(test.p).sum()) for test in tests))
        found = [flag for test in tests for flag in _flags(test, sheets[test.question].panel, family)]
        if not found:
            break
        plainest = _plainest(found, sum(company.values()))
        flags += _diagnosed([flag for flag in found if flag.rater in plainest], sheets)
        sheets = {name: one.only(~np.isin(one.panel.raters, plainest)) for name, one in sheets.items()}
    return Screening(flags, tested | {flag.rater for flag in flags})


def _company(panel: Panel) -> Any:
    """Sparse, raters × raters: how much of what the row is compared with comes from the column."""
    from scipy.sparse import diags_array

    raters, size = len(panel.rater_names), panel.sizes[panel.units]
    weighted = panel.spread(1 / (size - 1), panel.raters, raters)
    shared = weighted.T @ panel.spread(np.ones(len(size)), panel.raters, raters)
    return (shared - diags_array(shared.diagonal())).tocsr()


def _tests(name: str, sheet: Sheet, company: Any) -> Iterator[_Test]:
    from scipy.special import stdtr

    panel, chance = sheet.panel, by_chance(sheet.panel)
    if chance < 1e-12:
        return
    fair = company.max(axis=1).toarray().ravel() <= MOST_FROM_ONE * panel.by_rater()

    def test(kind: str, mean: "_Mean", least: float, column: int = 0) -> _Test:
        usable = fair & (mean.sittings >= FEWEST_ANSWERS)
        t = np.nan_to_num(quotient(mean.value - USUAL_EXCESS * (kind == DISAGREES), np.sqrt(mean.variance)))
        degrees = np.maximum(mean.sittings - 1, 1)
        p = 2 * stdtr(degrees, -np.abs(t)) if kind == LEANS else stdtr(degrees, -t)
        return _Test(name, kind, mean.value, np.where(usable, p, np.nan), least, column)

    excess, unsure = _excess(sheet, chance)
    overall = _mean(sheet, excess)
    yield test(DISAGREES, replace(overall, variance=overall.variance + unsure), LEAST_EXCESS)
    if (sheet.late >= 0).any():
        # About the rater's own mean, or being steadily bad would hide a change.
        change = excess - overall.value[panel.raters]
        early, late = (_mean(sheet, np.where(sheet.late == half, change, np.nan)) for half in (0, 1))
        fewer = np.minimum(early.sittings, late.sittings)
        yield test(
            DRIFTS, _Mean(late.value - early.value, late.variance + early.variance, fewer), LEAST_DRIFT
        )
    features = panel.features
    # Of two labels that exclude each other, more of one is less of the other.
    for column in [1] if features.shape[1] == 2 and not panel.multilabel else range(features.shape[1]):
        given = features[panel.codes, column]
        if given.min() < given.max():
            least = LEAST_SHIFT * float(np.ptp(features)) if panel.is_scale else LEAST_LEAN
            yield test(LEANS, _mean(sheet, given - of_the_others(panel, given)), least, column)


def _excess(sheet: Sheet, chance: float) -> tuple[Floats, Floats]:
    """How much further each answer is from the others than they are from each other, in shares of `chance`.

    A rater who seldom has two colleagues on a unit is set against how far each colleague is from third
    persons on other units. That is an estimate, whose variance is given for each rater.
    """
    panel = sheet.panel
    own, among = apart(panel)
    raters, in_threes = len(panel.rater_names), panel.by_rater(np.isfinite(among))
    in_pairs = (in_threes < panel.by_rater() / 2)[panel.raters] & np.isnan(among)
    unsure = np.zeros(raters)
    if in_pairs.any():
        rater, far = panel.raters[in_pairs], own[in_pairs]
        other = panel.by_unit(panel.raters.astype(float))[panel.units[in_pairs]].astype(np.int64) - rater
        pair = np.unique(rater * raters + other, return_inverse=True)[1]
        together, apart_together = np.bincount(pair)[pair], np.bincount(pair, far)[pair]
        elsewhere = panel.by_rater()[other] - together
        among[in_pairs] = quotient(panel.by_rater(own)[other] - apart_together, elsewhere)
        shares = np.bincount(rater, np.nan_to_num(quotient(together, elsewhere)), raters)
        unsure = np.nan_to_num(quotient(own.var() * shares, panel.by_rater(np.isfinite(among)) ** 2))
    return (own - among) / chance, unsure / chance**2


@dataclass(frozen=True, eq=False)
class _Mean:
    value: Floats
    variance: Floats
    sittings: Floats


def _mean(sheet: Sheet, numbers: Floats) -> _Mean:
    """Each rater's mean of the defined numbers, and its variance if the true mean were 0.

    That is the greater of two: from the rater's own sittings, and from swapping the raters of each unit.
    Either alone is too small when differences are rare.
    """
    known = np.isfinite(numbers)
    panel, sittings, numbers = sheet.panel.only(known), sheet.sittings[known], numbers[known]
    answers, share = panel.by_rater(), 1 / np.bincount(sittings)[sittings]
    own = panel.by_rater(numbers * np.bincount(sittings, numbers)[sittings])
    swapped = panel.by_rater(quotient(panel.by_unit(numbers**2), panel.sizes)[panel.units])
    variance = quotient(np.maximum(own, swapped), answers**2)
    return _Mean(quotient(panel.by_rater(numbers), answers), variance, panel.by_rater(share).round())


def _flags(test: _Test, panel: Panel, family: int) -> Iterator[Flag]:
    for rater in np.flatnonzero((test.p * family < RISK) & (np.abs(test.effect) >= test.least)).tolist():
        effect, label = float(test.effect[rater]), None
        if test.kind == LEANS and not panel.is_scale:
            label = panel.labels[test.column]
            if len(panel.labels) == 2 and not panel.multilabel and effect < 0:
                effect, label = -effect, panel.labels[0]
        size, p = abs(effect) / test.least, float(test.p[rater] * family)
        yield Flag(rater, test.question, test.kind, effect, size, p, label)


def _plainest(found: list[Flag], company: Any) -> list[int]:
    """The suspects whom no plainer one can explain. Disagreement goes first, as it casts no such shadow."""
    ranked = sorted(found, key=lambda flag: (flag.kind == LEANS, -flag.size, flag.rater))
    order = list(dict.fromkeys(flag.rater for flag in ranked))
    shared, totals = company[order][:, order].toarray(), company.sum(axis=1)[order]
    return [rater for at, rater in enumerate(order) if shared[at, :at].sum() <= SHADOW * totals[at]]


def _diagnosed(flags: list[Flag], sheets: Mapping[str, Sheet]) -> Iterator[Flag]:
    """For each rater and question, either the strongest lean or disagreement that it does not explain.

    Someone who guesses also leans toward the rare labels, and someone who leans also disagrees.
    """
    for name, sheet in sheets.items():
        here = [flag for flag in flags if flag.question == name]
        if not here:
            continue
        yield from (flag for flag in here if flag.kind == DRIFTS)
        for rater in dict.fromkeys(flag.rater for flag in here):
            disagrees = [flag for flag in here if (flag.rater, flag.kind) == (rater, DISAGREES)]
            leans = [flag for flag in here if (flag.rater, flag.kind) == (rater, LEANS)]
            lean = max(leans, key=lambda flag: (flag.effect > 0, flag.size), default=None)
            if lean and not (disagrees and _unexplained(sheet.panel, lean, disagrees[0]) > USUAL_EXCESS):
                yield lean
            else:
                yield from disagrees


def _unexplained(panel: Panel, lean: Flag, disagrees: Flag) -> float:
    """The disagreement that is left without the lean: on a choice, in the answers that do not show it."""
    chance = by_chance(panel)
    if panel.is_scale:
        return disagrees.effect - lean.effect**2 / chance
    far, theirs = apart(panel)[0], panel.raters == lean.rater
    usual = mean_by(panel.codes[~theirs], far[~theirs], len(panel.values))[panel.codes]
    has = panel.holds[panel.codes, list(panel.labels).index(lean.label)] > 0
    rest = (far - usual)[theirs & (has != (lean.effect > 0)) & np.isfinite(usual)]
    return float(rest.mean()) / chance if len(rest) else 0

"""From votes to one answer for a unit: vote shares, Dawid–Skene (1979) and MACE (Hovy et al. 2013).

Both models start from the vote shares and use no chance, so the same votes always give the same answer.
"""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass

import numpy as np

from counterscope.measures.panel import Panel, quotient
from counterscope.measures.tally import Floats

STEPS, TOLERANCE = 200, 1e-5
FEWEST_RATERS = 3
# MACE's own priors: Beta(½, ½) on whether a rater knows, and Dirichlet(10) on what they guess.
KNOWING_PRIOR, GUESSING_PRIOR = 0.5, 10.0


@dataclass(frozen=True, eq=False)
class Aggregate:
    """Units × labels: how likely each label is. NaN for a unit without answers, and None with a `note`.

    For sets of labels, each label has a model of its own, so a row need not add up to 1.
    """

    probabilities: Floats | None
    note: str | None = None


def vote_shares(panel: Panel) -> Floats:
    """Units × labels: the share of a unit's raters who chose each; NaN for a unit without answers."""
    return quotient(panel.counts() @ panel.holds, panel.sizes[:, None])


def entropy(votes: Iterable[Hashable]) -> float | None:
    """Shannon's entropy of one unit's votes, in bits. It is undefined without any."""
    counts = Counter(votes)
    total = counts.total()
    return sum(n / total * math.log2(total / n) for n in sorted(counts.values())) if total else None


def dawid_skene(panel: Panel, *, smoothing: float = 0.01) -> Aggregate:
    """EM over a confusion matrix for each rater. `smoothing` is added to each cell's expected count."""

    def step(given: Floats, weights: Floats) -> tuple[Floats, Floats]:
        given = given + smoothing
        return given / given.sum(axis=1, keepdims=True), weights.sum(axis=0) + smoothing

    return _aggregate(panel, lambda: step, "Dawid–Skene")


def mace(panel: Panel) -> Aggregate:
    """Variational Bayes over each rater's competence, and the labels that they guess otherwise."""
    return _aggregate(panel, _MaceStep, "MACE")


# From the expected raters × given × true counts and the units × true weights, to the chance of each
# answer under each true label, and the true labels' prior up to a factor.
Step = Callable[[Floats, Floats], tuple[Floats, Floats]]


class _MaceStep:
    def __init__(self) -> None:
        # Of the right answers with each label, the share that was known and not guessed.
        self.known: Floats | float = 0.5

    def __call__(self, given: Floats, weights: Floats) -> tuple[Floats, Floats]:
        known = np.einsum("rkk->rk", given) * self.known
        guessed = given.sum(axis=2) - known
        strategy = _variational(np.stack([guessed.sum(axis=1), known.sum(axis=1)], axis=1) + KNOWING_PRIOR)
        guesses, knows = strategy[:, :1] * _variational(guessed + GUESSING_PRIOR), strategy[:, 1:]
        self.known = knows / (knows + guesses)
        labels = given.shape[1]
        return guesses[:, :, None] + knows[:, :, None] * np.eye(labels), np.ones(labels)


def _variational(counts: Floats) -> Floats:
    from scipy.special import digamma

    return np.exp(digamma(counts) - digamma(counts.sum(axis=1, keepdims=True)))


def _aggregate(panel: Panel, new_step: Callable[[], Step], name: str) -> Aggregate:
    compared = panel.raters[panel.sizes[panel.units] > 1]
    if not len(compared):
        return Aggregate(None, f"{name} is undefined: no unit has answers from two raters.")
    if np.count_nonzero(np.bincount(compared)) < FEWEST_RATERS:
        return Aggregate(None, f"{name} is undefined: with two raters, nothing shows which of them errs.")
    if not panel.multilabel:
        return Aggregate(_fit(panel, new_step()))
    each = [_fit(panel.binary(label), new_step())[:, 1] for label in range(len(panel.labels))]
    return Aggregate(np.array(each).reshape(-1, len(panel.unit_names)).T)


def _fit(panel: Panel, step: Step) -> Floats:
    """A label that nobody chose is left out of the model, and has the probability 0."""
    used = np.bincount(panel.codes, minlength=len(panel.values)) > 0
    labels, raters, answered = int(used.sum()), len(panel.rater_names), panel.sizes > 0
    columns = panel.raters * labels + (used.cumsum() - 1)[panel.codes]
    answers = panel.spread(np.ones(len(columns)), columns, raters * labels)[answered]
    weights = vote_shares(panel)[answered][:, used]
    for _ in range(STEPS):
        chances, prior = step((answers.T @ weights).reshape(raters, labels, labels), weights)
        # Labels first, since numpy is slow to reduce along a short last axis.
        logs = np.ascontiguousarray((answers @ np.log(chances).reshape(-1, labels) + np.log(prior)).T)
        odds = np.exp(logs - logs.max(axis=0))
        before, weights = weights, (odds / odds.sum(axis=0)).T
        if np.abs(weights - before).max() < TOLERANCE:
            break
    found = np.zeros((len(answered), len(used)))
    found[np.ix_(answered, used)] = weights
    found[~answered] = np.nan
    return found

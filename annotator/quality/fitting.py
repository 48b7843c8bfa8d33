"""Dawid–Skene and MACE on a round's decided tasks, from the same ballots that the majority counts."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from annotator import gold_rule
from annotator.estimates import basis_of
from annotator.models import Round
from annotator.quality.reading import Column, tasks_heard
from annotator.schemas import Question, Type
from annotator.values import Values
from counterscope import measures
from counterscope.measures.panel import Mask
from counterscope.measures.tally import Floats, Ints

MAJORITY = Round.Rule.MAJORITY.value
METHODS = {Round.Rule.DAWID_SKENE.value: measures.dawid_skene, Round.Rule.MACE.value: measures.mace}
# A label needs more than half, and rounding must not break a tie.
HALF = 0.5 + 1e-6


def modelled(round: Round) -> list[Question]:
    """The questions with one true answer to look for. A scale or a text keeps its own rule."""
    schema = round.schema.parsed
    choices = [
        one for one in schema.questions if one.type in (Type.CHOICE, Type.MULTI) and one.gold != "none"
    ]
    return [] if schema.needs_candidates else choices


@dataclass(frozen=True, eq=False)
class Opinions:
    """One question. By rule, tasks × labels: the vote shares, or the probabilities of a model."""

    question: Question
    labels: list[Any]
    enough: Mask
    weights: dict[str, Floats]
    notes: dict[str, str]

    def answer(self, rule: str, at: int) -> list[Any] | None:
        """The value and its probability, or None where the rule settles nothing."""
        if not self.enough[at]:
            return None
        row = self.weights[rule][at].tolist()
        kept = [label for label, weight in zip(self.labels, row, strict=True) if weight > HALF]
        if self.question.type == Type.MULTI:
            least_sure = min(max(weight, 1 - weight) for weight in row)
            return [kept, round(least_sure, 4)] if kept or self.question.optional else None
        return [kept[0], round(max(row), 4)] if kept else None

    def against_majority(self, rule: str) -> tuple[Ints, Ints]:
        """The tasks where it differs from a majority, and those that it settles without one."""
        theirs, ours = self.weights[MAJORITY] > HALF, self.weights[rule] > HALF
        decided = theirs.any(axis=1) | (self.question.type == Type.MULTI and self.question.optional)
        differs = self.enough & (theirs != ours).any(axis=1)
        return np.flatnonzero(differs & decided), np.flatnonzero(differs & ~decided)


@dataclass(frozen=True, eq=False)
class Ballots:
    """`tasks` has each decided task's place in the panels, and `bases` its votes' fingerprint."""

    tasks: dict[int, int]
    bases: list[str]
    least: Ints
    panels: list[tuple[Question, measures.Panel]]

    def opinions(self) -> Iterator[Opinions]:
        for question, panel in self.panels:
            weights, notes = {MAJORITY: measures.vote_shares(panel)}, {}
            for name, method in METHODS.items():
                found = method(panel)
                if found.probabilities is None:
                    notes[name] = found.note or ""
                else:
                    weights[name] = found.probabilities
            yield Opinions(question, list(panel.labels), panel.sizes >= self.least, weights, notes)


def ballots_of(round: Round) -> Ballots:
    columns = [Column(question) for question in modelled(round)]
    tasks: dict[int, int] = {}
    raters: dict[int, int] = {}
    bases, least = [], []
    for task in tasks_heard(round) if columns else ():
        # A pilot decides nothing, so all of its answers count.
        if not task.decided and round.makes_gold:
            continue
        by_rater: dict[int, Values] = defaultdict(dict)
        for rater, _, name, value in task.votes:
            by_rater[rater][name] = value
        at = tasks[task.id] = len(tasks)
        bases.append(basis_of(by_rater, task.answers))
        least.append(min(task.overlap, 2))
        for rater in sorted(task.times):
            for column in columns:
                for value in gold_rule.ballots(column.question, [by_rater[rater]]):
                    column.add(at, raters.setdefault(rater, len(raters)), value)
    panels = [(column.question, column.panel(range(len(tasks)), list(raters))) for column in columns]
    return Ballots(tasks, bases, np.array(least, dtype=np.int64), panels)

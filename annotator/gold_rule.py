"""The rule that turns votes into gold, on plain values. docs/methods.md states it in words."""

import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from annotator.schemas import Question, Schema, Type
from annotator.values import BLANKS, Values


class Source(StrEnum):
    UNANIMOUS = "unanimous"
    MAJORITY = "majority"
    DAWID_SKENE = "dawid_skene"
    MACE = "mace"
    ADJUDICATED = "adjudicated"
    PENDING = "pending"
    NONE = ""


@dataclass(frozen=True)
class Outcome:
    source: Source
    value: Any = None
    waits_for_parent: bool = False
    waits_for_fit: bool = False


@dataclass(frozen=True)
class Model:
    """A gold rule other than the majority, with its answers on one task; None if it has not seen these votes.

    An answer is a value and its probability, or None where no label is likely enough. A question that the
    model is undefined for has no entry.
    """

    source: Source
    answers: Mapping[str, Sequence[Any] | None] | None


def ballots(question: Question, answers: Sequence[Values]) -> list[Any]:
    """The value from each rater who was asked; None where an optional question was left blank."""
    return [
        answer.get(question.name)
        for answer in answers
        if question.name in answer or (question.optional and question.asked(answer.get(question.parent)))
    ]


def resolve(
    schema: Schema,
    answers: Sequence[Values],
    overlap: int,
    decisions: Mapping[str, Any],
    model: Model | None = None,
) -> dict[str, Outcome]:
    """Each question's outcome on a decided task, given every rater's answer and any rulings."""
    outcomes: dict[str, Outcome] = {}
    for question in schema.questions:
        parent = outcomes.get(question.parent)
        if question.gold == "none":
            outcome = Outcome(Source.NONE)
        elif parent and parent.source == Source.PENDING:
            outcome = Outcome(Source.PENDING, waits_for_parent=True)
        elif parent and not question.asked(parent.value):
            outcome = Outcome(Source.NONE)
        elif question.name in decisions:
            outcome = Outcome(Source.ADJUDICATED, decisions[question.name])
        else:
            cast, least = ballots(question, answers), min(overlap, 2)
            fitted = model and len(cast) >= least and by_model(question, model)
            outcome = fitted or by_vote(question, cast, least)
        outcomes[question.name] = outcome
    return outcomes


def by_model(question: Question, model: Model) -> Outcome | None:
    """None where the votes decide."""
    if question.type not in (Type.CHOICE, Type.MULTI):
        return None
    if model.answers is None:
        return Outcome(Source.PENDING, waits_for_fit=True)
    if question.name not in model.answers:
        return None
    if (answer := model.answers[question.name]) is None:
        return Outcome(Source.PENDING)
    return Outcome(Source.NONE) if answer[0] is None else Outcome(model.source, answer[0])


def by_vote(question: Question, cast: Sequence[Any], least: int) -> Outcome:
    if len(cast) < least:
        blank = question.optional and all(value in BLANKS for value in cast)
        return Outcome(Source.NONE if blank else Source.PENDING)
    source = Source.UNANIMOUS if all(value == cast[0] for value in cast) else Source.MAJORITY

    def wins(votes: int) -> bool:
        return 2 * votes > len(cast) and votes >= least

    if question.type == Type.MULTI:
        kept = [label for label in question.domain if wins(sum(label in (one or ()) for one in cast))]
        return Outcome(source, kept) if kept or question.optional else Outcome(Source.PENDING)
    if wins(cast.count(None)):
        return Outcome(Source.NONE)
    if question.type == Type.SCALE:
        points = [value for value in cast if value is not None]
        centre = statistics.mean if question.gold == "mean" else statistics.median
        return Outcome(source, centre(points)) if wins(len(points)) else Outcome(Source.PENDING)
    value, votes = Counter(cast).most_common(1)[0]
    return Outcome(source, value) if wins(votes) else Outcome(Source.PENDING)

"""Holding an answer against the right one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from annotator.models import Assignment, KnownItem, Mark
from annotator.schemas import Question, Schema, Type
from annotator.values import Values, clean
from counterscope.errors import InputError


@dataclass(frozen=True)
class Line:
    """One question, or one reply's. `correct` is None for a free text, which is shown but never marked."""

    question: Question
    reply: int | None
    given: Any
    right: Any
    correct: bool | None


def right_answer(schema: Schema, given: Any, replies: int) -> Values:
    """In its stored form. It may leave out any question, which is then not marked."""
    lenient = replace(schema, questions=tuple(replace(one, optional=True) for one in schema.questions))
    values = clean(lenient, given, replies)
    for question in schema.questions:
        if question.type == Type.MULTI and question.name in values:
            values[question.name] = _ticked(question, values[question.name], given.get(question.name))
    values = {name: value for name, value in values.items() if value is not None}
    if all(schema[name].type == Type.TEXT for name in values):
        raise InputError("Give the right answer to at least one question that is not a text.", field="values")
    return values


def _ticked(question: Question, value: Any, given: Any) -> Any:
    """No tick is a right answer only where a rater may tick nothing, and only if it was given as one."""
    if isinstance(value, Mapping):
        each = {at: _ticked(question, one, (given or {}).get(at)) for at, one in value.items()}
        return {at: one for at, one in each.items() if one is not None} or None
    return value if value or (question.optional and given == []) else None


def lines(schema: Schema, known: KnownItem, values: Values) -> Iterator[Line]:
    """A question that a wrong answer kept from being asked is wrong too, so all are marked on the same."""
    for question in schema.questions:
        if question.name not in known.values:
            continue
        right, given = known.values[question.name], values.get(question.name)
        cases: list[tuple[int | None, Any, Any]] = [(None, given, right)]
        if question.each_candidate:
            cases = [(at, (given or {}).get(str(at)), right[str(at)]) for at in sorted(map(int, right))]
        for reply, theirs, ours in cases:
            yield Line(question, reply, theirs, ours, _correct(question, theirs, ours, known.tolerance))


def _correct(question: Question, given: Any, right: Any, tolerance: int) -> bool | None:
    if question.type == Type.TEXT:
        return None
    if question.type == Type.SCALE and given is not None:
        return bool(abs(given - right) <= tolerance)
    return bool(given == right)


def mark(schema: Schema, assignment: Assignment) -> None:
    """What takes the place of votes, so that nothing which reads votes can meet a known item."""
    known = KnownItem.objects.get(posed__task=assignment.task_id)
    marks = [line.correct for line in lines(schema, known, assignment.values) if line.correct is not None]
    Mark.objects.bulk_create(
        [Mark(assignment=assignment, right=sum(marks), asked=len(marks))],
        update_conflicts=True,
        unique_fields=["assignment"],
        update_fields=["right", "asked"],
    )


def percent(right: int, asked: int) -> int | None:
    """Rounded down, so that a score which reads as the pass mark has reached it."""
    return 100 * right // asked if asked else None

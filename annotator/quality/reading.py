"""A round's votes as arrays. They are read a few hundred tasks at a time, and kept as four numbers each."""

from array import array
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import numpy as np

from annotator.agreement.of_round import VALUE, measured, offers_of_parts, parsed
from annotator.models import Assignment, Rater, Revision, Round, Task
from annotator.schemas import Question, Type
from annotator.votes import human_votes
from counterscope.core.bulk import batches
from counterscope.measures import Panel, Sheet
from counterscope.measures.tally import Floats, Ints


@dataclass
class Heard:
    """A task's counted answers. A vote is a rater, a candidate or None, a question and a value."""

    id: int
    overlap: int
    answers: int
    decided: bool
    times: dict[int, tuple[datetime | None, datetime | None]] = field(default_factory=dict)
    votes: list[tuple[int, int | None, str, Any]] = field(default_factory=list)


def task_ids(round: Round) -> list[int]:
    return sorted(round.tasks.values_list("pk", flat=True).iterator(10_000))


def tasks_heard(round: Round) -> Iterator[Heard]:
    models = set(round.project.raters.filter(kind=Rater.Kind.MODEL).values_list("pk", flat=True))
    for ids in batches(task_ids(round)):
        found = Task.objects.filter(pk__in=ids).values_list("pk", "overlap", "answers", "closed_short")
        tasks = {pk: Heard(pk, overlap, n, n >= overlap or short) for pk, overlap, n, short in sorted(found)}
        counted = Assignment.objects.filter(task__in=ids, state=Assignment.State.ANSWERED)
        rows = list(counted.values_list("pk", "revision", "task", "rater", "leased_at", "done_at"))
        # Nothing says when someone came back to what they had skipped.
        revised = Revision.objects.filter(assignment__in=[pk for pk, number, *_ in rows if number > 1])
        untimed = set(revised.filter(skipped=True).values_list("assignment", flat=True))
        for pk, _, task, rater, began, ended in rows:
            if rater not in models:
                tasks[task].times[rater] = None if pk in untimed else began, ended
        votes = human_votes().filter(task__in=ids)
        for task, rater, on, name, text in votes.values_list("task", "rater", "candidate", "question", VALUE):
            if rater in tasks[task].times:  # or it came between the two queries
                tasks[task].votes.append((rater, on, name, parsed(text)))
        yield from (task for task in tasks.values() if task.answers)


def numbers(collected: "array[int]") -> Ints:
    return np.frombuffer(collected, dtype=np.int64)


class Column:
    """One question's answers, as they are collected."""

    def __init__(self, question: Question) -> None:
        self.question = question
        self.units, self.raters, self.codes, self.sittings = (array("q") for _ in range(4))
        self.multilabel = question.type == Type.MULTI
        self.values = {} if self.multilabel else {value: code for code, value in enumerate(question.domain)}

    def add(self, unit: int, rater: int, value: Any, sitting: int = 0) -> None:
        value = frozenset(value or ()) if self.multilabel else value
        self.units.append(unit)
        self.raters.append(rater)
        self.codes.append(self.values.setdefault(value, len(self.values)))
        self.sittings.append(sitting)

    def panel(self, units: Sequence[Hashable], raters: Sequence[Hashable]) -> Panel:
        values = list(self.values)
        labels = self.question.domain if self.multilabel else values
        arrays = numbers(self.units), numbers(self.raters), numbers(self.codes)
        return Panel(*arrays, values, labels, units, raters, self.question.level, self.multilabel)


@dataclass(frozen=True, eq=False)
class Campaign:
    """The arrays have a place for each sitting: its rater, its seconds, and how far through the rater's
    timed work it came, from 0 to 1. An imported answer has NaN for both."""

    rater_ids: list[int]
    sheets: dict[str, Sheet]
    raters: Ints
    seconds: Floats
    progress: Floats


def campaign_of(round: Round) -> Campaign:
    columns = {question.name: Column(question) for question in measured(round)}
    offered, units = offers_of_parts(round), 0
    rater_at: dict[int, int] = {}
    raters, seconds, ends = array("q"), array("d"), array("d")
    for task in tasks_heard(round):
        sitting_of = {rater: len(raters) + at for at, rater in enumerate(task.times)}
        for rater, (began, ended) in task.times.items():
            raters.append(rater_at.setdefault(rater, len(rater_at)))
            timed = began and ended and began <= ended and (began.timestamp(), ended.timestamp())
            seconds.append(timed[1] - timed[0] if timed else np.nan)
            ends.append(timed[1] if timed else np.nan)
        unit_of: dict[int | None, int] = {}
        for rater, candidate, name, value in task.votes:
            if column := columns.get(name):
                value = value[0] if column.question.type == Type.RANK else value
                if offered and column.question.type in (Type.PICK, Type.RANK):
                    value = f"Reply {offered[task.id].index(value) + 1} of the task"
                unit = unit_of.setdefault(candidate, units + len(unit_of))
                column.add(unit, rater_at[rater], value, sitting_of[rater])
        units += len(unit_of)
    progress = _progress(numbers(raters), np.frombuffer(ends))
    late = np.where(np.isnan(progress), -1, progress >= 0.5)
    sheets = {
        name: Sheet(
            one.panel(range(units), list(rater_at)), numbers(one.sittings), late[numbers(one.sittings)]
        )
        for name, one in columns.items()
    }
    return Campaign(list(rater_at), sheets, numbers(raters), np.frombuffer(seconds), progress)


def _progress(raters: Ints, ends: Floats) -> Floats:
    timed = np.flatnonzero(np.isfinite(ends))
    order = timed[np.lexsort((ends[timed], raters[timed]))]
    totals = np.bincount(raters[order])
    place = np.arange(len(order)) - (totals.cumsum() - totals)[raters[order]]
    progress = np.full(len(ends), np.nan)
    progress[order] = (place + 0.5) / totals[raters[order]]
    return progress

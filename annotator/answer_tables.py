"""Answers side by side, a row for each question, for those who may see them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from annotator import estimates
from annotator.diffs import word_diff
from annotator.models import Assignment, Gold, Task
from annotator.schemas import Question, Schema
from annotator.values import Values


@dataclass(frozen=True)
class Row:
    question: Question
    label: str
    cells: list[str]
    differs: bool
    gold: Gold | None
    gold_text: str


def describe(question: Question, task: Task, value: object, language: str = "en") -> str:
    """An edit of the item is shown as its changes."""
    if question.edits and isinstance(value, str):
        return word_diff(task.shown(question.edits), value)
    return question.wording_of(value, language)


def rows(schema: Schema, task: Task, answers: Sequence[Values], language: str = "en") -> list[Row]:
    outcomes, found = {row.question: row for row in task.gold.all()}, []
    for question in schema.questions:
        if not question.needs_candidates:
            cells = [describe(question, task, answer.get(question.name), language) for answer in answers]
            gold = outcomes.get(question.name)
            gold_text = describe(question, task, gold.value, language) if gold else ""
            differs = len(set(cells) - {""}) > 1
            found.append(Row(question, question.label[language], cells, differs, gold, gold_text))
    return found


@dataclass(frozen=True)
class NamedTable:
    task: Task
    assignments: list[Assignment]
    rows: list[Row]

    @cached_property
    def fit_is_outdated(self) -> bool:
        modelled = any(row.gold and row.gold.source in estimates.MODELS for row in self.rows)
        return modelled and estimates.is_outdated(self.task.round_id)

    @property
    def remarks(self) -> bool:
        return any(one.comment or one.flagged for one in self.assignments)


def named_table(task: Task) -> NamedTable:
    """For a lead: who said what on a task."""
    done = sorted((one for one in task.assignments.all() if one.done_at), key=lambda one: one.rater.name)
    return NamedTable(task, done, rows(task.round.schema.parsed, task, [one.values for one in done]))

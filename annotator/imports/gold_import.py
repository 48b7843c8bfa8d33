"""Importing a Gold file back.

Gold follows from votes, so no label is ever copied from the file. What comes in is what the votes cannot say:
the adjudicators' rulings, and which tasks were closed short. Every label must then equal the file's.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction

from annotator import estimates, gold, gold_rule, rounds
from annotator.gold_rule import Outcome, Source
from annotator.items import ItemFinder
from annotator.models import Decision, Rater, Round, Task
from annotator.raters import raters_by_name
from annotator.schemas import Question, Schema, Type
from annotator.slots import Slots
from annotator.values import Values, clean, clean_text, from_cell
from annotator.votes import answers_by_task, with_blanks
from counterscope.core import audit
from counterscope.core.bulk import Tick, batches, unwatched
from counterscope.core.formats import counted
from counterscope.core.models import Project
from counterscope.errors import FileFaults, InputError
from counterscope.tables import limits
from counterscope.tables.columns import match_columns
from counterscope.tables.languages import parse_language
from counterscope.tables.numbers import parse_number
from counterscope.tables.table import Row, Table, quoted

UNNAMED = "an unnamed adjudicator"


@dataclass
class Summary:
    """`added` counts rulings, and `unchanged` the items whose gold was already the file's."""

    round: str
    added: int = 0
    closed_short: int = 0
    unchanged: int = 0
    dry_run: bool = False

    def sentence(self) -> str:
        done = ("to add", "to close short") if self.dry_run else ("added", "closed short")
        parts = [f"{counted(self.added, 'ruling')} {done[0]} in “{self.round}”"]
        parts += [f"{counted(self.closed_short, 'task')} {done[1]}"] * bool(self.closed_short)
        return f"{', '.join(parts)}. Items whose gold was already the file's: {self.unchanged:,}."

    def as_dict(self) -> dict[str, Any]:
        return vars(self) | {"summary": self.sentence()}


@dataclass
class _Change:
    row: Row
    task: Task
    close: bool = False
    rulings: dict[str, Any] = field(default_factory=dict)


def import_gold(
    project: Project,
    table: Table,
    mapping: Mapping[str, str] = {},
    *,
    round_name: str | None = None,
    dry_run: bool = False,
    tick: Tick = unwatched,
) -> Summary:
    """The round must have its answers already."""
    round = rounds.round_named(project, round_name)
    if round.kind != Round.Kind.MAIN:
        raise InputError(f"“{round.name}” is a {round.kind} round, and gold comes from main rounds only.")
    reading, changes = _Reading(round, table, mapping), {}
    summary, total, done = Summary(round.name, dry_run=dry_run), round.tasks.count(), 0
    for rows in batches(table.rows()):
        for change in reading.changes(rows):
            if change.close or change.rulings:
                changes[change.task.pk] = change
            else:
                summary.unchanged += 1
        tick(done := done + len(rows), total)
        if len(reading.faults) >= limits.FAULTS:
            break
    reading.check()
    summary.added = sum(len(change.rulings) for change in changes.values())
    summary.closed_short = sum(change.close for change in changes.values())
    if changes and not dry_run:
        with transaction.atomic():
            reading.seen.clear()
            for ids in batches(sorted(changes)):
                locked = {slots.task.pk: slots for slots in Slots.lock_many(ids)}
                # Read again, since votes and rulings may have come meanwhile.
                for change in list(reading.changes([changes[pk].row for pk in ids])):
                    reading.apply(change, locked[change.task.pk])
            reading.check()
            said = f"Imported the gold in {table.name}: {summary.sentence()}"
            audit.record(project.pk, audit.Topic.ADJUDICATIONS, said)
    return summary


class _Reading:
    def __init__(self, round: Round, table: Table, mapping: Mapping[str, str]) -> None:
        self.round, self.table, self.schema = round, table, round.schema.parsed
        questions = [question.name for question in self.schema.questions if question.gold != "none"]
        needed = ["id", *questions, *(f"{name}_source" for name in questions)]
        fields = dict.fromkeys([*needed, "language", "raters", "stale", "adjudication"], ())
        self.columns = match_columns(table, fields, mapping, required=needed)
        self.raters = raters_by_name(round.project)
        self.faults: list[str] = []
        self.seen: set[int] = set()

    def check(self) -> None:
        if self.faults:
            raise FileFaults(self.faults)

    def cell(self, row: Row, name: str) -> str:
        return row.cells[self.columns[name]].strip() if name in self.columns else ""

    def changes(self, rows: list[Row]) -> Iterator[_Change]:
        finder = ItemFinder(self.round.project, (self.cell(row, "id") for row in rows))
        tasks = {task.item_id: task for task in self.round.tasks.filter(item__in=finder.ids)}
        answers = answers_by_task(tasks.values())
        rule = self.round.gold_rule
        fitted = estimates.current(list(tasks.values()), answers) if rule in estimates.MODELS else None
        ruled: dict[int, Values] = defaultdict(dict)
        for decision in Decision.objects.filter(task__in=tasks.values()).order_by("pk"):
            ruled[decision.task_id][decision.question] = decision.value
        for row in rows:
            try:
                language = self.cell(row, "language")
                item = finder.find(self.cell(row, "id"), parse_language(language) if language else None)
                if item.pk in self.seen:
                    raise InputError(f"an earlier row is of the item {quoted(item.key)} too.")
                self.seen.add(item.pk)
                task = tasks.get(item.pk) or Task(overlap=1)
                votes, model = list(answers[task.pk].values()), None
                if fitted is not None and (votes or task.pk in fitted):
                    model = gold_rule.Model(Source(rule), fitted.get(task.pk, {}).get(rule))
                yield self._change(row, task, votes, ruled[task.pk], model)
            except InputError as error:
                self.faults.append(
                    f"{self.table.place(row.number, self.columns.get(error.field or ''))}: {error}"
                )

    def _change(
        self, row: Row, task: Task, votes: list[Values], ruled: Values, model: gold_rule.Model | None
    ) -> _Change:
        questions = [question for question in self.schema.questions if question.name in self.columns]
        sources = {question.name: self.cell(row, f"{question.name}_source").lower() for question in questions}
        change = _Change(row, task)
        # Closed short with no answers, a task has no source for an optional question.
        unanswered = not task.answers and not self.cell(row, "raters")
        no_gold = {Source.PENDING, Source.NONE} if unanswered else {Source.PENDING}
        if not task.decided and set(sources.values()) <= no_gold:
            return change
        if not task.decided and not (task.answers and self.cell(row, "raters") == str(task.answers)):
            raise InputError(
                f"the item has gold in the file, but only {counted(task.answers, 'answer')} in "
                f"“{self.round.name}”. Import the answers first."
            )
        change.close = not task.decided
        for question in questions:
            if sources[question.name] == Source.ADJUDICATED and question.name not in ruled:
                cell = self.cell(row, question.name)
                given = {question.name: from_cell(question, cell) if cell else None}
                change.rulings[question.name] = clean(Schema.of_one(question), given).get(question.name)
        given_by_all = with_blanks(task, votes)
        outcomes = gold_rule.resolve(self.schema, given_by_all, task.overlap, ruled | change.rulings, model)
        for question in questions:
            here = outcomes[question.name]
            if here.source != sources[question.name] or not _says(
                question, self.cell(row, question.name), here
            ):
                value = "" if here.value is None else f" {quoted(question.wording_of(here.value))}"
                raise InputError(
                    f"here the gold is {here.source or 'not asked for'}{value}, and an import changes no "
                    "label or ruling. Check that the round has the file's answers, overlap and gold rule.",
                    field=question.name,
                )
        return change

    def apply(self, change: _Change, slots: Slots) -> None:
        task = slots.task
        if change.close:
            slots.mark_short(True)
        stale, credits = self.cell(change.row, "stale").split("|"), self._credits(change.row)
        for row in gold.settle(self.round, [task]):
            if row.question in change.rulings:
                name, reason = credits.get(row.question, (UNNAMED, ""))
                unknown = Rater(project=self.round.project, kind=Rater.Kind.IMPORTED, name=name)
                if (rater := self.raters.setdefault(name.casefold(), unknown)).pk is None:
                    rater.save()
                task.decisions.create(
                    question=row.question,
                    value=change.rulings[row.question],
                    rater=rater,
                    reason=clean_text(reason, "reason"),
                    basis="" if row.question in stale else row.basis,
                )
        gold.settle(self.round, [task])

    def _credits(self, row: Row) -> dict[str, tuple[str, str]]:
        """Who ruled on each question and why, from lines such as “scope by r-1a2b3c4d: it says all”."""
        ruled = [name for name in self.schema.names if self.cell(row, f"{name}_source") == Source.ADJUDICATED]
        pattern = "\n".join(rf"{re.escape(name)} by ([^\n]{{1,200}}?)(?:: (.*?))?" for name in ruled)
        found = re.fullmatch(pattern, self.cell(row, "adjudication").replace("\r\n", "\n"), re.DOTALL)
        if not found:
            return dict.fromkeys(ruled, (UNNAMED, self.cell(row, "adjudication")))
        return {name: (found[2 * at + 1], found[2 * at + 2] or "") for at, name in enumerate(ruled)}


def _says(question: Question, cell: str, outcome: Outcome) -> bool:
    if not cell or outcome.value is None:
        return not cell and outcome.value in (None, [])
    if question.type == Type.SCALE:
        return abs(parse_number(cell) - outcome.value) < 1e-9
    value = from_cell(question, cell)
    if question.type == Type.MULTI:
        return set(value) == set(outcome.value)
    return value.split() == outcome.value.split()

"""Importing answers that were given elsewhere: all of a file is checked before any of it is written.

A new round stays hidden until its last answer. One that exists cannot be hidden, so it takes the answers in
short batches; if that is cut short they stay, and importing the file again adds the rest.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from django.db import IntegrityError, transaction
from django.db.models import Count, F, Q
from django.db.models.functions import Greatest
from django.utils import timezone

from annotator import rounds
from annotator.edits import settle_and_apply
from annotator.items import ItemFinder
from annotator.models import Assignment, Item, Rater, Revision, Round, Task, Vote
from annotator.projects import labelling_schema
from annotator.raters import raters_by_name
from annotator.schemas import Schema
from annotator.slots import Slots, locked_tasks
from annotator.values import Values, clean, clean_text, from_cell
from annotator.votes import votes_of
from counterscope.core.bulk import Tick, batches, paced, unwatched
from counterscope.core.formats import counted
from counterscope.core.models import Project
from counterscope.errors import Conflict, FileFaults, InputError
from counterscope.tables.answer_layouts import VALUE
from counterscope.tables.answers import AnswerRow, read_answers
from counterscope.tables.columns import normal
from counterscope.tables.table import Table, listed, quoted

State = Assignment.State


@dataclass
class Summary:
    """`short` counts the round's tasks that have fewer answers than its overlap, and so no gold yet."""

    round: Round | None = None
    added: int = 0
    unchanged: int = 0
    surplus: int = 0
    short: int = 0

    def sentence(self) -> str:
        where = f" to the round “{self.round.name}”" if self.round else ""
        parts = [f"{counted(self.added, 'answer')} added{where}"]
        parts += [f"{self.unchanged:,} already there"] * bool(self.unchanged)
        parts += [f"{self.surplus:,} kept as surplus, past the overlap"] * bool(self.surplus)
        short = (
            f" Short of the overlap, and so without gold: {counted(self.short, 'task')}."
            if self.short
            else ""
        )
        return f"{', '.join(parts)}.{short}"


@dataclass
class _Answer:
    row: AnswerRow
    item: Item
    rater: Rater
    values: Values


def import_answers(
    project: Project,
    table: Table,
    mapping: Mapping[str, str] | None = None,
    *,
    round_name: str | None = None,
    kind: str | None = None,
    overlap: int | None = None,
    tick: Tick = unwatched,
) -> Summary:
    """Fill the slots of the running round of that name, or else make or extend a closed, imported round."""
    name = round_name or ("imported pilot" if kind == Round.Kind.PILOT else "imported")
    round = Round.objects.of(project).filter(name=name).first()
    if round and round.kind not in ([kind] if kind else [Round.Kind.MAIN, Round.Kind.PILOT]):
        raise InputError(f"“{name}” is a {round.kind} round, not a {kind or 'pilot or main'} round.")
    kind = round.kind if round else kind or Round.Kind.MAIN
    schema = round.schema if round else labelling_schema(project)
    given = _read(project, table, mapping or {}, schema.parsed)
    rivals = [] if round_name else list(Round.objects.of(project).filter(kind=kind).exclude(name=name))
    new = _unknown(table, given, round, rivals)
    summary = Summary(round, unchanged=len(given) - len(new))
    extending = round is not None

    def report() -> None:
        tick(summary.added + summary.surplus, len(new))

    try:
        if round is None and new:
            usual = overlap or _most_common(Counter(answer.item.pk for answer in new))
            with rounds.building(project, name, kind, schema, usual, status=Round.Status.CLOSED) as round:
                summary.round, round.imported = round, True
                _write(summary, round, new, report, keep_all=True)
        elif round and new:
            _extend(summary, round, table, new, overlap, report)
    except (IntegrityError, Conflict) as error:
        kept = summary.added + summary.surplus if extending else 0
        if isinstance(error, Conflict) and not kept:
            raise
        cause = error if isinstance(error, Conflict) else "Another import of answers got there first."
        left = f"{counted(kept, 'answer')} had gone in; import the file again for the rest."
        raise Conflict(f"{cause} {left if kept else 'Nothing was added; try again.'}") from None
    if summary.round and summary.round.makes_gold:
        summary.short = summary.round.tasks.filter(answers__lt=F("overlap"), closed_short=False).count()
    return summary


def _most_common(raters_by_item: Mapping[int, int]) -> int:
    frequency = Counter(raters_by_item.values())
    return max(frequency, key=lambda raters: (frequency[raters], raters))


def _read(project: Project, table: Table, mapping: Mapping[str, str], schema: Schema) -> list[_Answer]:
    found = read_answers(table, mapping)
    if len(found.rounds) > 1:
        raise InputError(f"{table.name} holds the rounds {listed(found.rounds)}. Import one at a time.")
    questions = {column: normal(column) for column in found.questions if normal(column) in schema.names}
    if found.questions == [VALUE] and len(schema.questions) == 1:
        questions = {VALUE: schema.names[0]}
    # A column that is ignored beside a question that is missing is most likely that question, misspelt.
    ignored = [column for column in found.questions if column not in questions]
    absent = [name for name in schema.names if name not in questions.values()]
    if ignored and absent:
        raise InputError(
            f"{table.name}: the columns {listed(ignored)} are not questions, and {listed(absent)} "
            "have no column. Map them as QUESTION=COLUMN, or remove the columns."
        )
    finder, raters = ItemFinder(project, (row.item for row in found.rows)), raters_by_name(project)
    answers, faults = [], []
    rows_of: dict[tuple[int, str], AnswerRow] = {}
    for row in found.rows:
        cells = {questions[column]: cell for column, cell in row.values.items() if column in questions}
        if not cells:
            continue
        try:
            item = finder.find(row.item, row.language)
            parsed = {name: from_cell(schema[name], cell) for name, cell in cells.items()}
            values, row.comment = clean(schema, parsed, partial=True), clean_text(row.comment, "comment")
            if row.rater_kind == Rater.Kind.MODEL:
                raise InputError("this is a model's answer, and those never count as a person's.")
            if len(row.rater) > 200:
                raise InputError("a rater's name has at most 200 characters.")
            kind = Rater.Kind.SIMULATED if row.rater_kind == Rater.Kind.SIMULATED else Rater.Kind.IMPORTED
            rater = raters.setdefault(row.rater.casefold(), Rater(project=project, kind=kind, name=row.rater))
            if (other := rows_of.setdefault((item.pk, rater.name.casefold()), row)) is not row:
                raise InputError(f"row {other.number} has this rater's answer on this item too.")
        except InputError as error:
            faults.append(f"{table.place(row.number)}: {error}")
        else:
            answers.append(_Answer(row, item, rater, values))
    if faults:
        raise FileFaults(faults)
    if not answers:
        raise InputError(f"{table.name} holds no answers.")
    return answers


def _unknown(table: Table, given: list[_Answer], round: Round | None, rivals: list[Round]) -> list[_Answer]:
    """The answers that are new. `rivals` are rounds that the file may be from, when it names none."""
    within = {one.pk: one for one in [*rivals, *([round] if round else [])]}
    held: dict[tuple[int, str], dict[int, Values]] = defaultdict(dict)
    for items in batches({answer.item.pk for answer in given}):
        rows = Assignment.objects.filter(
            task__item__in=items, round__in=list(within), state__in=(State.ANSWERED, State.SURPLUS)
        )
        for item, name, round_id, values in rows.values_list("task__item", "rater__name", "round", "values"):
            held[item, name.casefold()][round_id] = values
    new, faults = [], []
    for answer in given:
        known = held.get((answer.item.pk, answer.rater.name.casefold()), {})
        if answer.values in known.values():
            continue
        if known:
            faults.append(
                f"{table.place(answer.row.number)}: {quoted(answer.row.rater)} gave another answer on "
                f"{quoted(answer.item.key)} in the round “{within[min(known)]}”, "
                "and an import never overwrites one."
            )
        new.append(answer)
    if faults:
        raise FileFaults(faults)
    shared = [one for one in rivals if any(one.pk in known for known in held.values())]
    if new and shared:
        raise InputError(
            f"Items of {table.name} have answers in the round “{shared[0]}”. Name that round to add to it, "
            "or a new one, whose gold would then take over.",
            field="round_name",
        )
    return new


def _extend(
    summary: Summary,
    round: Round,
    table: Table,
    new: list[_Answer],
    overlap: int | None,
    report: Callable[[], None],
) -> None:
    closed = round.status == Round.Status.CLOSED
    if closed and not round.imported:
        raise Conflict(f"The round “{round.name}” is closed. Reopen it, or name a new one.")
    if not closed:
        if overlap and overlap != round.overlap:
            raise InputError(f"The round “{round.name}” has its overlap already; leave that option out.")
        included = set(round.tasks.values_list("item", flat=True))
        if outside := [answer for answer in new if answer.item.pk not in included]:
            problem = f"is not in the round “{round.name}”."
            raise FileFaults(
                [f"{table.place(a.row.number)}: {quoted(a.item.key)} {problem}" for a in outside]
            )
        _write(summary, round, new, report, keep_all=False)
        return
    answered = round.assignments.filter(state=State.ANSWERED).values_list("task__item").annotate(Count("pk"))
    raters = Counter(dict(answered)) + Counter(answer.item.pk for answer in new)
    wanted = overlap or max(round.overlap or 1, _most_common(raters))
    # One item waits for the last transaction, so that an import cut short still has something to add, and
    # the next one goes on with the overlap.
    last = new[-1].item
    _write(summary, round, [answer for answer in new if answer.item != last], report, keep_all=True)
    if changes := wanted != round.overlap:
        for ids in paced(list(round.tasks.exclude(item=last).values_list("pk", flat=True)), 100):
            report()
            _set_overlap(round, ids, wanted, chosen=bool(overlap))
    with transaction.atomic():
        _write(summary, round, [answer for answer in new if answer.item == last], lambda: None, keep_all=True)
        if changes:
            ids = list(round.tasks.filter(item=last).values_list("pk", flat=True))
            _set_overlap(round, ids, wanted, chosen=bool(overlap))
            round.overlap = wanted
            round.save(update_fields=["overlap"])


@transaction.atomic
def _set_overlap(round: Round, ids: list[int], overlap: int, *, chosen: bool) -> None:
    """A file of further raters for an imported round can raise how many an item usually has.

    Unless the lead chose the new overlap, a task that several people have settled stays settled.
    """
    wanted, affected = Greatest(F("answers"), overlap), Task.objects.filter(pk__in=ids, closed_short=False)
    affected = affected if chosen else affected.filter(Q(free__gt=0) | Q(overlap=1))
    affected.update(overlap=wanted, free=wanted - F("answers"))
    settle_and_apply(round, list(locked_tasks(ids)))


def _write(
    summary: Summary, round: Round, answers: list[_Answer], report: Callable[[], None], *, keep_all: bool
) -> None:
    """With `keep_all`, a task grows to hold every answer; otherwise those past its overlap are surplus."""
    by_item: dict[Item, list[_Answer]] = defaultdict(list)
    for answer in answers:
        by_item[answer.item].append(answer)
    now, schema = timezone.now(), round.schema.parsed
    for items in paced(by_item, 50):
        report()
        with transaction.atomic():
            rounds.add_tasks(round, items)
            locked = Slots.lock_many(round.tasks.filter(item__in=items).values_list("pk", flat=True))
            written = []
            for slots in locked:
                task = slots.task
                if keep_all:
                    task.overlap = max(task.overlap, task.answers + len(by_item[task.item]))
                    was_short, task.closed_short = task.closed_short, False
                for answer in by_item[task.item]:
                    if answer.rater.pk is None:
                        answer.rater.save()
                    one = slots.by_rater.get(answer.rater.pk) or Assignment(
                        round=round, task=task, rater=answer.rater, overlap=task.overlap
                    )
                    if one.has_answer:
                        raise Conflict(f"{answer.rater} answered {quoted(task.item.key)} during the import.")
                    one.state = State.ANSWERED if slots.take(one) else State.SURPLUS
                    one.values, one.comment, one.flagged = (
                        answer.values,
                        answer.row.comment,
                        answer.row.flagged,
                    )
                    one.text_digest, one.guidelines_id = task.text_digest, round.guidelines_id
                    one.revision, one.done_at = one.revision + 1, now
                    if one.pk:
                        one.save()
                    written.append(one)
                if keep_all:
                    task.closed_short = was_short and slots.recount().answers < task.overlap
            Assignment.objects.bulk_create([one for one in written if one.pk is None])
            Revision.objects.bulk_create([one.as_revision() for one in written])
            Vote.objects.bulk_create(
                [vote for one in written if one.counted for vote in votes_of(one, schema)]
            )
            tasks = [slots.recount() for slots in locked]
            Task.objects.bulk_update(tasks, ["overlap", "free", "answers", "closed_short"])
            settle_and_apply(round, tasks)
        summary.added += sum(one.counted for one in written)
        summary.surplus += sum(not one.counted for one in written)

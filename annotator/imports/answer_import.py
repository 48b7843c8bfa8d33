"""Importing answers that were given elsewhere: all of a file or none of it. `staging` says how.

The file is checked in full first. A new round stays hidden until its last answer, and so do the items that
came with it. A round that exists cannot be hidden, so it takes its answers as steps.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import Any

from django.db import DatabaseError, IntegrityError
from django.db.models import Count, F, Max, Q

from annotator import projects, rounds
from annotator.imports import answer_writing, derived_schema
from annotator.imports.answer_reading import Answer, Key, Options, Reading, read
from annotator.imports.answer_writing import Given
from annotator.imports.item_import import stage_items
from annotator.imports.staging import Staging, complete, staged
from annotator.models import Assignment, Gold, Item, Revision, Round, SchemaVersion, Task, Vote
from annotator.values import Values
from counterscope.core.bulk import Tick, analyze, batches, paced, unwatched
from counterscope.core.formats import counted
from counterscope.core.models import Project, User
from counterscope.errors import Conflict, FileFaults, InputError
from counterscope.tables import limits
from counterscope.tables.table import Table, quoted

State = Assignment.State
ANSWERS_IN_A_STEP, TASKS_IN_A_STEP = 40, 50
# A batch has a cost of its own, which pacing down to single tasks would pay for each of them.
FEWEST_TASKS = 10


@dataclass
class Summary:
    """`short` counts the round's tasks that have fewer answers than its overlap, and so no gold yet.

    A dry run knows it only for a new round. `name` is the round's, which a dry run does not make.
    """

    round: Round | None = None
    name: str = ""
    added: int = 0
    unchanged: int = 0
    surplus: int = 0
    short: int | None = 0
    items_added: int = 0
    notes: list[str] = field(default_factory=list)
    dry_run: bool = False

    def as_dict(self) -> dict[str, Any]:
        counts = {key: value for key, value in vars(self).items() if key != "name"}
        name = self.name if self.round or self.added else None
        return counts | {"round": name, "id": self.round and self.round.pk, "summary": self.sentence()}

    def sentence(self) -> str:
        added = "to add" if self.dry_run else "added"
        where = f" to the round “{self.name}”" if self.round or self.added else ""
        parts = [f"{counted(self.added, 'answer')} {added}{where}"]
        parts += [f"with {counted(self.items_added, 'new item')}"] * bool(self.items_added)
        parts += [f"{self.unchanged:,} already there"] * bool(self.unchanged)
        parts += [f"{self.surplus:,} kept as surplus, past the overlap"] * bool(self.surplus)
        short = (
            [f"Short of the overlap, and so without gold: {counted(self.short, 'task')}."]
            if self.short
            else []
        )
        return " ".join([f"{', '.join(parts)}.", *short, *self.notes])


def import_answers(
    project: Project,
    table: Table,
    mapping: Mapping[str, str] | None = None,
    *,
    round_name: str | None = None,
    kind: str | None = None,
    overlap: int | None = None,
    dry_run: bool = False,
    author: User | None = None,
    tick: Tick = unwatched,
    **how: Any,
) -> Summary:
    """Fill the slots of the running round of that name, or else make or extend a closed, imported round.

    `how` are the fields of `answer_reading.Options`. `tick` is called while the import can be undone.
    """
    if not dry_run:
        complete(project)
    name = rounds.checked(
        round_name or ("imported pilot" if kind == Round.Kind.PILOT else "imported"), overlap
    )
    round = Round.objects.of(project).filter(name=name).first()
    if round and round.kind not in ([kind] if kind else [Round.Kind.MAIN, Round.Kind.PILOT]):
        raise InputError(f"“{name}” is a {round.kind} round, not a {kind or 'pilot or main'} round.")
    unplaced, kind = not (round_name or kind), round.kind if round else kind or Round.Kind.MAIN
    schema = round.schema if round else projects.labelling_schema(project)
    reading = read(project, table, mapping or {}, schema.parsed, Options(**how))
    possible = Q(kind=kind) | Q(name__in=reading.rounds if unplaced else [])
    rivals = [] if round_name else list(Round.objects.of(project).filter(possible).exclude(name=name))
    new = _unknown(table, reading, round, rivals)
    summary = Summary(
        round, name, unchanged=len(reading.answers) - len(new), notes=reading.notes, dry_run=dry_run
    )
    summary.items_added, raters = reading.items.added, Counter(answer.item for answer in new)
    if round is None and new:
        overlap = overlap or _most_common(raters)
        rounds.checked(name, overlap)
        summary.short = sum(number < overlap for number in raters.values()) if kind == Round.Kind.MAIN else 0
    elif round and new:
        summary.surplus, summary.short = _check_room(round, table, new, reading.ids, overlap), None
    summary.added = len(new) - summary.surplus

    if not dry_run and (new or reading.changes):
        try:
            with staged(project, table.name, author) as staging:
                stage_items(staging, reading.changes, lambda: tick(0, len(new)))
                given = _as_given(staging, reading, new)
                if round is None and new:
                    summary.round = _build(staging, name, kind, schema, reading.schema, overlap, given, tick)
                else:
                    if round:
                        _stage(staging, round, given, overlap, tick)
                    with staging.finishing():
                        pass
        except IntegrityError:
            raise Conflict("The project changed during the import. Nothing was added; try again.") from None
        _count(summary, staging.counts)
    if summary.round and not dry_run:
        waiting = summary.round.tasks.filter(answers__lt=F("overlap"), closed_short=False)
        summary.short = waiting.count() if summary.round.makes_gold else 0
    return summary


def _count(summary: Summary, counts: Counter[str]) -> None:
    """A worker may have taken some of the steps. The forecast stands then."""
    if counts.total() == summary.added + summary.surplus:
        summary.added, summary.surplus = counts["added"], counts["surplus"]
    if counts["overtaken"]:
        summary.notes.append(f"Left out, as their raters answered meanwhile: {counts['overtaken']:,}.")
    analyze(summary.items_added, Item)
    analyze(summary.added, Task, Assignment, Revision, Vote, Gold)


def _most_common(raters_by_item: Mapping[Any, int]) -> int:
    frequency = Counter(raters_by_item.values())
    return max(frequency, key=lambda raters: (frequency[raters], raters))


def _unknown(table: Table, reading: Reading, round: Round | None, rivals: list[Round]) -> list[Answer]:
    """The answers that are new. `rivals` are rounds that the file may be from, when it names none."""
    within = {one.pk: one for one in [*rivals, *([round] if round else [])]}
    held: dict[tuple[int | None, str], dict[int, Values]] = defaultdict(dict)
    for items in batches(reading.ids.values()):
        rows = Assignment.objects.filter(
            task__item__in=items,
            round__in=list(within),
            state__in=Assignment.WITH_AN_ANSWER,
        )
        for item, name, round_id, values in rows.values_list("task__item", "rater__name", "round", "values"):
            held[item, name.casefold()][round_id] = values
    new, faults = [], []
    for answer in reading.answers:
        known = held.get((reading.ids.get(answer.item), answer.rater.name.casefold()), {})
        if answer.values in known.values():
            continue
        if known:
            faults.append(
                f"{table.place(answer.row.number)}: {quoted(answer.row.rater)} gave another answer on "
                f"{quoted(answer.item[0])} in the round “{within[min(known)]}”, "
                "and an import never overwrites one."
            )
        new.append(answer)
    if faults:
        raise FileFaults(faults[: limits.FAULTS])
    shared = [one for one in rivals if any(one.pk in known for known in held.values())]
    if new and shared:
        raise InputError(
            f"Items of {table.name} have answers in the round “{shared[0]}”. Name that round to add to it, "
            "or a new one, whose gold would then take over.",
            field="round_name",
        )
    return new


def _check_room(
    round: Round, table: Table, new: list[Answer], ids: dict[Key, int], overlap: int | None
) -> int:
    """That the round can take the answers, and how many will be surplus unless someone is labelling."""
    left_out = set(round.seats.exclude(left_out="").values_list("rater", flat=True))
    if barred := next((answer for answer in new if answer.rater.pk in left_out), None):
        raise Conflict(
            f"{table.place(barred.row.number)}: {quoted(barred.row.rater)} is left out of “{round.name}”. "
            "Count them again first, or take their new answers out of the file."
        )
    if round.status == Round.Status.CLOSED:
        if not round.imported:
            raise Conflict(f"The round “{round.name}” is closed. Reopen it, or name a new one.")
        return 0
    if overlap and overlap != round.overlap:
        raise InputError(f"The round “{round.name}” has its overlap already; leave that option out.")
    room: dict[int | None, int] = {}
    for some in batches(ids.values()):
        tasks = round.tasks.filter(item__in=some).values_list("item", "overlap", "answers", "closed_short")
        room |= {item: 0 if short else wanted - answers for item, wanted, answers, short in tasks}
    if outside := [answer for answer in new if ids.get(answer.item) not in room][: limits.FAULTS]:
        problem = f"is not in the round “{round.name}”."
        raise FileFaults([f"{table.place(a.row.number)}: {quoted(a.item[0])} {problem}" for a in outside])
    wanted = Counter(ids[answer.item] for answer in new)
    return sum(max(0, number - room[item]) for item, number in wanted.items())


def _as_given(staging: Staging, reading: Reading, answers: list[Answer]) -> list[list[Given]]:
    """The answers on each item, now that all items have ids."""
    hidden = staging.source.items.values_list("key", "language", "pk")
    ids = reading.ids | {(key, language): pk for key, language, pk in hidden}
    by_item = defaultdict(list)
    for one in answers:
        who = one.rater.user_id, one.rater.kind, one.rater.name
        remarks = one.row.comment, one.row.flagged, one.row.suggested
        by_item[one.item].append(Given(ids[one.item], *who, one.values, *remarks))
    return list(by_item.values())


def _build(
    staging: Staging,
    name: str,
    kind: str,
    schema: SchemaVersion,
    own: str | None,
    overlap: int | None,
    given: list[list[Given]],
    tick: Tick,
) -> Round:
    """A new round, which shows when the import finishes. `own` is a schema to replace the project's."""
    project, total = staging.project, sum(map(len, given))
    last_rater = project.raters.aggregate(pk=Max("pk", default=0))["pk"]
    schemas = list(project.schemas.values_list("pk", flat=True))
    try:
        schema = projects.schema_version(project, own) if own else schema
        with ExitStack() as hidden:
            making = rounds.building(project, name, kind, schema, overlap, status=Round.Status.CLOSED)
            round = hidden.enter_context(making)
            round.imported = True
            for some in paced(batches(given, FEWEST_TASKS), TASKS_IN_A_STEP // FEWEST_TASKS):
                tick(staging.counts.total(), total)
                with staging.batch():
                    answers = [answer for few in some for of_item in few for answer in of_item]
                    staging.counts += answer_writing.write(round, answers, keep_all=True)
            with staging.finishing():
                if own:
                    if not derived_schema.can_replace(project):
                        raise Conflict("The project's questions came into use meanwhile. Nothing was added.")
                    project.schemas.exclude(pk=schema.pk).delete()
                hidden.close()
    except BaseException:
        with suppress(DatabaseError):
            project.raters.filter(pk__gt=last_rater, user=None, assignments=None).delete()
            project.schemas.filter(pk=schema.pk, rounds=None).exclude(pk__in=schemas).delete()
        raise
    return round


def _stage(staging: Staging, round: Round, given: list[list[Given]], overlap: int | None, tick: Tick) -> None:
    closed, total, done = round.status == Round.Status.CLOSED, sum(map(len, given)), 0
    for steps in paced(_in_steps(given), 20):
        tick(done, total)
        staging.later(
            answer_writing.ANSWERS, [{"round": round.pk, "keep_all": closed, "answers": one} for one in steps]
        )
        done += sum(map(len, steps))
    if not closed or not given:
        return
    answered = round.assignments.filter(state=State.ANSWERED).values_list("task__item").annotate(Count("pk"))
    raters = Counter(dict(answered)) + Counter({answers[0].item: len(answers) for answers in given})
    if (wanted := overlap or max(round.overlap or 1, _most_common(raters))) != round.overlap:
        change = {"round": round.pk, "overlap": wanted, "chosen": bool(overlap)}
        items = sorted({*raters, *round.tasks.values_list("item", flat=True)})
        for some in paced(batches(items, TASKS_IN_A_STEP), 20):
            tick(done, total)
            staging.later(answer_writing.OVERLAP, [change | {"items": ids} for ids in some])


def _in_steps(given: list[list[Given]]) -> Iterator[list[Given]]:
    """An item's answers stay together, so that its gold is never from a part of them."""
    step: list[Given] = []
    for answers in given:
        step += answers
        if len(step) >= ANSWERS_IN_A_STEP:
            yield step
            step = []
    if step:
        yield step

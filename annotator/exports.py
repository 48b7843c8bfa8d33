"""Items, answers and gold as tables. docs/files.md gives their columns."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from django.db.models import QuerySet

from annotator import gold
from annotator.gold_rule import Source, ballots
from annotator.imports.item_rows import ALIASES, NO_THREADS, THREAD_FIELDS
from annotator.models import Assignment, Item, Rater, Round, Task
from annotator.projects import gold_schema
from annotator.schemas import Question, Type
from annotator.values import Values
from annotator.votes import answers_by_task, with_blanks
from counterscope.core.models import Project
from counterscope.core.paging import pages, pages_of
from counterscope.errors import InputError
from counterscope.measures import entropy
from counterscope.tables.table import listed

Export = tuple[list[str], Iterator[list[Any]]]
ITEM_COLUMNS = [name for name in ALIASES if name not in NO_THREADS]


def rater_name(rater: Rater, names: bool) -> str:
    return rater.name if names or rater.kind == Rater.Kind.MODEL else rater.pseudonym


def _item_columns(items: QuerySet[Item], taken: list[str]) -> dict[str, str]:
    """The heading of each of the file's other columns; one that clashes with ours is marked as the file's."""
    found = dict.fromkeys(
        key for page in pages(items.only("extra"), 5000) for item in page for key in item.extra
    )
    used, headings = {*ALIASES, *taken}, {}
    for key in sorted(found):
        heading = key
        while heading in used or (heading != key and heading in found):
            heading = f"file_{heading}"
        used.add(heading)
        headings[key] = heading
    return headings


def _own_columns(items: QuerySet[Item]) -> list[str]:
    return [*ITEM_COLUMNS, *(THREAD_FIELDS if items.exclude(thread="", speaker="").exists() else ())]


def apart(ours: Iterable[str], taken: Collection[str], prefix: str) -> list[str]:
    """A question keeps its name, so a column of ours that shares it gets the prefix."""
    return [f"{prefix}_{name}" if name in taken else name for name in ours]


def _item_cells(item: Item, columns: list[str], extra: dict[str, str]) -> list[Any]:
    own = [item.key if column == "id" else getattr(item, column) for column in columns]
    return [*own, *(item.extra.get(key, "") for key in extra)]


def items_of(project: Project, round: Round | None) -> QuerySet[Item]:
    items = Item.objects.of(project)
    return items.filter(tasks__round=round, tasks__part=0) if round else items


def items_table(project: Project, round: Round | None = None) -> Export:
    items = items_of(project, round)
    own, extra = _own_columns(items), _item_columns(items, [])
    return [*own, *extra.values()], (_item_cells(item, own, extra) for page in pages(items) for item in page)


def answers_of(round: Round, with_surplus: bool = False) -> QuerySet[Assignment]:
    states = Assignment.WITH_AN_ANSWER if with_surplus else [Assignment.State.ANSWERED]
    return round.assignments.filter(state__in=states)


def each_answer(round: Round, with_surplus: bool = False) -> Iterator[Assignment]:
    """In the order of their ids, with their items, raters, guideline versions and any candidates."""
    whole = Assignment.objects.select_related("task__item").prefetch_related("rater", "guidelines")
    if round.kind == Round.Kind.STUDY:
        whole = whole.prefetch_related("task__candidates")
    for page in pages_of(answers_of(round, with_surplus).order_by("pk"), whole):
        yield from page


def answers_table(round: Round, *, names: bool = False, with_surplus: bool = False) -> Export:
    if round.schema.parsed.needs_candidates:
        raise InputError(f"“{round.name}” is a study; export its ratings.")
    questions = round.schema.parsed.names
    after = ["comment", "flagged", "rater_kind", "parallel_id", "round", "guidelines", "revision"]
    after += ["answered_at", "suggested", *["counted"] * with_surplus]
    # In an audit of replies, an answer is not about its item but about a reply to it.
    audited = round.kind == Round.Kind.AUDIT
    after += ["task", "audited_text"] * audited
    columns = ["item", "rater", "language", *questions, *apart(after, questions, "answer")]

    def cells(one: Assignment) -> list[Any]:
        item, when = one.task.item, one.done_at and one.done_at.isoformat(timespec="seconds")
        return [
            *(item.key, rater_name(one.rater, names), item.language, *map(one.values.get, questions)),
            *(one.comment, one.flagged, one.rater.kind, item.parallel_id, round.name, one.guidelines.version),
            *(one.revision, when, one.suggested is not None, *[one.counted] * with_surplus),
            *([one.task_id, one.task.text] if audited else ()),
        ]

    return columns, map(cells, each_answer(round, with_surplus))


def _shares(question: Question, answers: list[Values]) -> list[float | None]:
    """Each label's share of the raters who were asked."""
    cast = [value if isinstance(value, list) else [value] for value in ballots(question, answers)]
    return [sum(label in value for value in cast) / len(cast) if cast else None for label in question.domain]


def _entropy(question: Question, answers: list[Values]) -> float | None:
    """In bits. A set of labels counts as one answer."""
    cast = ballots(question, answers)
    return entropy(frozenset(value or ()) if question.type == Type.MULTI else value for value in cast)


def gold_table(
    project: Project, round: Round | None = None, *, with_votes: bool = False, names: bool = False
) -> Export:
    if round and not round.makes_gold:
        raise InputError(f"“{round.name}” is a {round.kind} round, and gold comes from main rounds only.")
    if round is None and gold.rounds_compete(project):
        names_of_rounds = listed(one.name for one in gold.main_rounds(project))
        raise InputError(
            "There are several main rounds, with items in common or different questions. "
            f"Name one with --round: {names_of_rounds}."
        )
    questions = (round.schema if round else gold_schema(project)).parsed.questions
    columns = [name for q in questions for name in (q.name, f"{q.name}_source")]
    columns += ["round", "guidelines", "raters", "rater_kinds", "stale", "adjudication"]
    if with_votes:
        columns += [f"{q.name}_share_{label}" for q in questions for label in q.domain]
        columns += [f"{q.name}_entropy" for q in questions if q.domain]
    items = items_of(project, round)
    headings = apart(own := _own_columns(items), columns, "item")
    extra = _item_columns(items, headings + columns)
    round_names = dict(Round.objects.of(project).values_list("pk", "name"))

    def rows() -> Iterator[list[Any]]:
        for page in pages(items):
            found = gold.gold_of(project, page, round)
            tasks: dict[int, Task] = {pk: row.task for pk, one in found.items() for row in one.rows.values()}
            answers = answers_by_task(tasks.values())
            versions, kinds = defaultdict(set), defaultdict(set)
            counted = Assignment.objects.filter(task__in=tasks.values(), state=Assignment.State.ANSWERED)
            for pk, version, kind in counted.values_list("task__item", "guidelines__version", "rater__kind"):
                versions[pk].add(version)
                kinds[pk].add(kind)
            for item in page:
                one, task = found[item.pk], tasks.get(item.pk)
                given = with_blanks(task, answers[task.pk].values()) if task else []
                rulings = [
                    f"{name} by {rater_name(row.decision.rater, names)}: {row.decision.reason}".removesuffix(
                        ": "
                    )
                    for name, row in one.rows.items()
                    if row.source == Source.ADJUDICATED and row.decision
                ]
                yield [
                    *_item_cells(item, own, extra),
                    *(cell for q in questions for cell in (one.value(q.name), one.source(q.name))),
                    *(round_names.get(one.round_id or 0), [str(n) for n in sorted(versions[item.pk])]),
                    *(len(given) or None, sorted(kinds[item.pk])),
                    *(one.stale, "\n".join(rulings)),
                    *(share for q in questions if with_votes for share in _shares(q, given)),
                    *(_entropy(q, given) for q in questions if with_votes and q.domain),
                ]

    return [*headings, *extra.values(), *columns], rows()

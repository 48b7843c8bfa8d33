"""The gold that a classifier may learn from: that of people, in any main round, once it is settled."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from annotator import counts, estimates, gold, item_fields, projects
from annotator.gold_rule import Source
from annotator.models import Gold, Round, SchemaVersion
from annotator.schemas import Question, Type
from counterscope.core.digests import fingerprint
from counterscope.core.models import Project
from counterscope.errors import InputError
from counterscope.tables.table import quoted

LEARNT = (Type.CHOICE, Type.MULTI)
INPUTS = (*LEARNT, Type.SCALE)
PENDING, STALE = "pending", "stale"


def questions(project: Project, types: Iterable[Type] = LEARNT) -> dict[str, tuple[Question, SchemaVersion]]:
    """Those that can have gold, each as the latest main round to ask it has it."""
    used = dict.fromkeys(gold.main_rounds(project).reverse().values_list("schema", flat=True))
    stored = project.schemas.in_bulk(used)
    found: dict[str, tuple[Question, SchemaVersion]] = {}
    for schema in [stored[pk] for pk in used] or [projects.labelling_schema(project)]:
        for question in schema.parsed.questions:
            found.setdefault(question.name, (question, schema))
    return {name: pair for name, pair in found.items() if pair[0].type in types and pair[0].gold != "none"}


def question_named(
    project: Project, name: str, field: str = "question", types: Iterable[Type] = LEARNT
) -> tuple[Question, SchemaVersion]:
    found = questions(project, types)
    if name not in found:
        what = "a choice question with gold" if field == "question" else "a question with labels as its gold"
        hint = f"Choose from: {', '.join(found)}." if found else "This project has none."
        raise InputError(f"{quoted(name)} is not {what}. {hint}", field=field)
    return found[name]


def rounds_asking(project: Project, question: str, option: str = "") -> list[Round]:
    """A round that did not offer the option says nothing against it."""
    return [
        round
        for round in gold.main_rounds(project).select_related("schema")
        if question in round.schema.parsed.names
        and (not option or option in round.schema.parsed[question].domain)
    ]


def is_large(project: Project) -> bool:
    """Whether reading its gold takes too long for a request."""
    rounds = list(gold.main_rounds(project).values_list("pk", flat=True))
    return counts.are_many(Gold.objects.filter(round__in=rounds))


@dataclass
class Settled:
    """By item id: the gold, and a mark of the text. `left_out` counts the items without, by the reason."""

    values: dict[int, Any] = field(default_factory=dict)
    texts: dict[int, str] = field(default_factory=dict)
    left_out: Counter[str] = field(default_factory=Counter)


def settled(
    project: Project, question: str, option: str = "", language: str = "", items: list[int] | None = None
) -> Settled:
    """An item's gold is that of the latest main round to decide it, among those that ask the question."""
    rows = Gold.objects.filter(round__in=rounds_asking(project, question, option), question=question)
    rows = rows.filter(task__language=language) if language else rows
    rows = rows if items is None else rows.filter(task__item__in=items)
    columns = ("task__item", "task__item__twin_key", "round", "value", "source", "stale", gold.precedence())
    latest: dict[int, tuple[Any, ...]] = {}
    for row in rows.order_by().values_list(*columns).iterator(10_000):
        if row[0] not in latest or row[-1] > latest[row[0]][-1]:
            latest[row[0]] = row
    modelled = {row[2] for row in latest.values() if row[4] in estimates.MODELS}
    old_fits, found = set(filter(estimates.is_outdated, modelled)), Settled()
    for item, text, round, value, source, stale, _ in latest.values():
        if source == Source.PENDING:
            found.left_out[PENDING] += 1
        elif stale or (round in old_fits and source in estimates.MODELS):
            found.left_out[STALE] += 1
        elif source != Source.NONE and value is not None:
            found.values[item], found.texts[item] = value, text
    return found


def as_input(value: Any) -> str:
    """Another question's gold as a model reads it. A scale's mean goes to its nearest point."""
    if isinstance(value, list):
        return " ".join(sorted(value))
    return item_fields.as_text(value)


def inputs(project: Project, given: str, items: list[int] | None = None) -> dict[int, str]:
    """By item id, for the items that have gold for `given`."""
    values = settled(project, given, items=items).values if given else {}
    return {item: as_input(value) for item, value in values.items()}


def state_of(found: Settled, given: dict[int, str]) -> dict[str, Any]:
    rows = [(item, value, found.texts[item], given.get(item)) for item, value in sorted(found.values.items())]
    return {"digest": fingerprint(rows), "items": len(rows)}


@counts.figure("classifier_gold", "the gold that classifiers learn from")
def today(project: Project, question: str, option: str, language: str, given: str) -> dict[str, Any]:
    return state_of(settled(project, question, option, language), inputs(project, given))

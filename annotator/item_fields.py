"""What items can be grouped by: their own fields, the file's other columns, gold, and groupings of those.

A name is one of `OWN`, `column:NAME`, `gold:QUESTION`, the name of one of the protocol's groupings, or any
of these after `answered:`, for the message that the item replies to. `named` also takes the bare name of a
question or a column. docs/breakdowns.md describes groupings.
"""

import json
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from annotator import counts, gold, projects, protocols
from annotator.models import Item
from annotator.schemas import Question, Type
from annotator.threads import is_tree, threaded
from counterscope.core.bulk import batches
from counterscope.core.digests import folded
from counterscope.core.models import Project
from counterscope.errors import InputError

OWN = {
    "place": "Post or reply",
    "target": "Target",
    "language": "Language",
    "split": "Split",
    "speaker": "Speaker",
    "turn": "Turn",
    "thread": "Thread",
}
COLUMN, GOLD, ANSWERED = "column:", "gold:", "answered:"
# All that `values_of` reads of an item, for `QuerySet.only`.
READ = ("key", "context", "extra", "reply_to", *(name for name in OWN if name != "place"))
NOTHING_TICKED = "(nothing ticked)"
# A page looks for columns in this many items at each end of each of this many imports.
SAMPLED_ITEMS, SAMPLED_IMPORTS = 100, 20


def questions(project: Project) -> dict[str, Question]:
    """Those whose gold is a label or a number, each as the latest main round to ask it has it."""
    schemas = [round.schema for round in gold.main_rounds(project).select_related("schema")]
    return {
        question.name: question
        for schema in schemas or [projects.labelling_schema(project)]
        for question in schema.parsed.questions
        if question.type in (Type.CHOICE, Type.MULTI, Type.SCALE) and question.gold != "none"
    }


def groupings(project: Project) -> Mapping[str, Mapping[str, Any]]:
    return protocols.of(project).settings.get("groupings") or {}


def _columns(project: Project) -> list[str]:
    found: set[str] = set()
    for source in project.imports.filter(finished=True).order_by("-pk")[:SAMPLED_IMPORTS]:
        for order in ("pk", "-pk"):
            found.update(*source.items.order_by(order).values_list("extra", flat=True)[:SAMPLED_ITEMS])
    return sorted(found)


def offered(project: Project) -> dict[str, str]:
    """Each name with its heading. It is quick at any size, so it may miss a column that few items fill."""
    golden = [GOLD + name for name in questions(project)]
    names = [*groupings(project), *OWN, *golden, *(COLUMN + name for name in _columns(project))]
    return {name: heading(project, name) for name in [*names, *(ANSWERED + name for name in golden)]}


def heading(project: Project, name: str) -> str:
    if name.startswith(ANSWERED):
        return f"{heading(project, name.removeprefix(ANSWERED))} of the message answered"
    if name in groupings(project):
        return groupings(project)[name].get("title", name)
    kind, _, rest = name.partition(":")
    return OWN.get(name) or f"{rest} ({kind})"


def by_words(heading: str | None) -> str:
    """“ by target”, to end a title. A question's or a column's name keeps its case."""
    if not heading:
        return ""
    return f" by {heading}" if "(" in heading else f" by {heading[0].lower()}{heading[1:]}"


def named(project: Project, name: str, field: str = "by") -> str:
    """The full name of what someone typed. A bare one is a grouping, a field, a question or a column."""
    if name.startswith(ANSWERED) and not name.startswith(ANSWERED * 2):
        return ANSWERED + named(project, name.removeprefix(ANSWERED), field)
    known = offered(project)
    for full in (name, GOLD + name, COLUMN + name):
        if full in known:
            return full
    column = name.removeprefix(COLUMN)
    # Not `has_key`, since each database has names that it cannot look up in JSON.
    extras = Item.objects.of(project).values_list("extra", flat=True)
    # A large project is not searched, so there a rare column must be named in full.
    if (
        column != name
        if counts.project_is_large(project)
        else any(column in extra for extra in extras.iterator())
    ):
        return COLUMN + column
    listed = ", ".join(one for one in known if not one.startswith(ANSWERED))
    raise InputError(f"The items have no field “{name:.80}”. They have {listed}.", field=field)


def as_text(value: Any) -> str:
    """A label as a group's name. Several choices are one group, and a mean goes to the nearest point."""
    if isinstance(value, list):
        return " + ".join(map(str, value)) or NOTHING_TICKED
    if isinstance(value, float):
        return str(math.floor(value + 0.5))
    return "" if value is None else str(value)


def _turns(project: Project, items: Iterable[Item]) -> dict[tuple[str, str], dict[int, int]]:
    """For each of these items' threads, by name and language: its items' ids by turn, or none in a tree."""
    found: dict[tuple[str, str], list[Any]] = defaultdict(list)
    for names in batches({item.thread for item in items}):
        rows = threaded(project).filter(thread__in=names)
        for row in rows.values_list("thread", "language", "turn", "reply_to", "id", named=True):
            found[row.thread, row.language].append(row)
    dialogues = {
        name: {row.turn: row.id for row in rows} for name, rows in found.items() if not is_tree(rows)
    }
    return defaultdict(dict, dialogues)


def answered(project: Project, items: Iterable[Item]) -> dict[int, Item]:
    """By item id, the message that each replies to, where the project has it.

    In a dialogue, an item answers the turn whose number is one less.
    """
    items = list(items)
    replies, found = [item for item in items if item.reply_to], {}
    for keys in batches({item.reply_to for item in replies}):
        for one in Item.objects.filter(project=project, key__in=keys):
            found[one.key, one.language] = one
    parents = {item.pk: found[key] for item in replies if (key := (item.reply_to, item.language)) in found}
    following = [item for item in items if item.thread and item.turn and not item.reply_to]
    turns = _turns(project, following)
    before = {one.pk: turns[one.thread, one.language].get((one.turn or 0) - 1) for one in following}
    read = Item.objects.in_bulk(set(filter(None, before.values())))
    return parents | {pk: read[earlier] for pk, earlier in before.items() if earlier}


def _places(project: Project, items: list[Item]) -> dict[int, str]:
    """A post answers nothing and has no context. In a dialogue, it has the lowest number."""
    unsure = [item for item in items if item.thread and item.turn and not item.reply_to]
    turns = _turns(project, unsure)
    later = {one.pk for one in unsure if any(n < (one.turn or 0) for n in turns[one.thread, one.language])}
    return {
        item.pk: "reply" if item.reply_to or item.context or item.pk in later else "post" for item in items
    }


def values_of(project: Project, items: Iterable[Item], name: str) -> dict[int, str]:
    """By item id; empty where the item has none, or its gold is pending or stale."""
    items = list(items)
    if name.startswith(ANSWERED):
        parents = answered(project, items)
        theirs = values_of(project, set(parents.values()), name.removeprefix(ANSWERED))
        return {item.pk: theirs[parents[item.pk].pk] if item.pk in parents else "" for item in items}
    if name in groupings(project):
        return _regrouped(project, items, groupings(project)[name])
    if name.startswith(GOLD):
        labels = gold.gold_labels(project, (item.pk for item in items), name.removeprefix(GOLD))
        settled = {pk: as_text(label.value) for pk, label in labels.items() if not label.stale}
        return {item.pk: settled.get(item.pk, "") for item in items}
    if name.startswith(COLUMN):
        return {item.pk: _cell(item.extra.get(name.removeprefix(COLUMN))) for item in items}
    if name == "place":
        return _places(project, items)
    if name in OWN:
        return {item.pk: _cell(getattr(item, name)) for item in items}
    return values_of(project, items, named(project, name))


def is_among(name: str, value: str, wanted: Collection[str]) -> bool:
    """`wanted` are `folded`. Gold of several choices matches by any one of them."""
    parts = value.split(" + ") if GOLD in name else []
    return any(folded(one) in wanted for one in [value, *parts])


def _cell(value: Any) -> str:
    if value is None:
        return ""
    return value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _regrouped(project: Project, items: list[Item], grouping: Mapping[str, Any]) -> dict[int, str]:
    """`field` may list several, of which an item's first with a value counts."""
    group_of = {
        folded(str(value)): group
        for group, values in grouping["groups"].items()
        for value in [group, *values]
    }
    fields, found = grouping["field"], dict.fromkeys((item.pk for item in items), "")
    for name in [fields] if isinstance(fields, str) else fields:
        for pk, value in values_of(project, [item for item in items if not found[item.pk]], name).items():
            found[pk] = value and (group_of.get(folded(value)) or grouping.get("other") or value)
    return found


def order_of(project: Project, name: str) -> list[str]:
    """The values that come first in a table, in their order."""
    name = name.removeprefix(ANSWERED)
    if name in groupings(project):
        return list(groupings(project)[name]["groups"])
    question = questions(project).get(name.removeprefix(GOLD)) if name.startswith(GOLD) else None
    return [str(value) for value in question.domain] if question else []

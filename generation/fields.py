"""The fields that a project can give to a model, and each item's values for them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from annotator import protocols
from annotator.gold import ItemGold, gold_of
from annotator.gold_rule import Source
from annotator.models import Item
from annotator.projects import gold_schema
from annotator.schemas import Question, Schema, Type
from counterscope.core.models import Project
from generation.prompts import Field, Setting, as_text, builtin_fields
from generation.shipped import fixture

# Not the reference reply, which the outputs are scored against.
ITEM_FIELDS = ("implied_statement", "target", "context")
# The prompt's own variables.
RESERVED = ("message", "language", "words", "fields", "seed")


@dataclass(frozen=True)
class Lack:
    """Stands for a value that an item does not have. It is `settled` if the gold itself rules it out."""

    reason: str
    settled: bool = False


PENDING = Lack("No gold yet")


def prompts_of(project: Project) -> dict[str, Any]:
    return fixture(f"prompts/{protocols.of(project).conditions}.yaml")


def setting_of(project: Project) -> Setting:
    return Setting(**prompts_of(project).get("setting", {}))


def offered_fields(project: Project) -> dict[str, Field]:
    return _offered(gold_schema(project).parsed, setting_of(project))


def _offered(schema: Schema, setting: Setting) -> dict[str, Field]:
    """A label that the setting rules out is not among a field's options."""
    shipped = builtin_fields()
    fields = {name: shipped[name] for name in ITEM_FIELDS}
    for question in schema.questions:
        if question.gold != "none" and question.name not in RESERVED:
            field = shipped[question.name] if _is_shipped(question) else _described(question)
            options = tuple(one for one in field.options if setting.allows(field.name, one[0]))
            fields[field.name] = replace(field, options=options)
    return fields


def _is_shipped(question: Question) -> bool:
    entry = fixture("prompts/fields.yaml").get(question.name, {})
    return "options" in entry and {*entry["options"], *entry.get("lacking", ())} == set(question.domain)


def _described(question: Question) -> Field:
    about = f"the annotators' answer to “{question.label['en']}”."
    if question.options:
        about += " One or more of" if question.type == Type.MULTI else " One of"
    elif question.points:
        about += f" From {question.points[0]} to {question.points[-1]}."
    options = tuple((option.value, option.help["en"] or option.label["en"]) for option in question.options)
    return Field(question.name, question.name.replace("_", " ").capitalize(), about, options)


def values_of(project: Project, items: Sequence[Item], names: Collection[str]) -> dict[int, dict[str, Any]]:
    """By item id, the value of each named field, or a Lack."""
    schema = gold_schema(project).parsed
    offered, asked = _offered(schema, setting_of(project)), set(schema.names) & set(names)
    gold = gold_of(project, items) if asked else {}

    def value(item: Item, name: str) -> Any:
        if name not in offered:
            return Lack(f"The schema has no question “{name}”")
        if name in asked:
            return _label(schema, schema[name], offered[name], gold[item.pk])
        return getattr(item, name).strip() or Lack(f"No {offered[name].heading.lower()}")

    return {item.pk: {name: value(item, name) for name in names} for item in items}


def _label(schema: Schema, question: Question, field: Field, gold: ItemGold) -> Any:
    value = gold.value(question.name)
    if gold.source(question.name) == Source.PENDING:
        return PENDING
    if question.name in gold.stale or question.parent in gold.stale:
        return Lack("Gold is stale")
    if question.parent and gold.value(question.parent) is not None:
        parent = gold.value(question.parent)
        if not question.asked(parent):
            return _ruled_out(schema[question.parent], parent)
    if value in (None, "", []):
        return Lack(f"No gold for “{question.name}”")
    if (
        question.options
        and not set(value if isinstance(value, list) else [value]) <= dict(field.options).keys()
    ):
        return _ruled_out(question, value)
    return value


def _ruled_out(question: Question, value: Any) -> Lack:
    return Lack(f"{question.wording_of(value)} (the gold for “{question.name}” is {as_text(value)})", True)

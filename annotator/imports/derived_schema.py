"""A schema worked out from a file's answers, for a campaign that was run elsewhere."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import yaml
from django.utils.text import slugify

from annotator.models import Round
from annotator.schema_editor.versions import is_frozen
from annotator.schema_files import MOST_POINTS, RESERVED, built_in_names, built_in_source
from annotator.values import plain
from counterscope.core.models import Project
from counterscope.errors import InputError
from counterscope.tables.columns import normal
from counterscope.tables.table import quoted

NAME = "imported"
# With more different answers than this, a question is free text.
MOST_OPTIONS = 50
MOST_QUESTIONS = 200
# A question needs two options, even if everyone chose the same.
UNUSED = ("(other)", "(another)")
_WHOLE = re.compile(r"-?[0-9]{1,6}(?:\.0)?")

_Answers = Sequence[Mapping[str, str]]


def can_replace(project: Project) -> bool:
    """Only a built-in schema that nobody has edited or used, so that nothing is lost with it."""
    first, *others = project.schemas.order_by("pk")
    # An import that was killed may have left its own.
    if any(other.name != NAME for other in others) or Round.objects.of(project).exists():
        return False
    built_in = first.name in built_in_names() and first.source == built_in_source(first.name)
    return built_in and not is_frozen(first)


def question_name(column: str) -> str:
    """The nearest name that a question may have."""
    name = slugify(re.sub(r"[^\w\s-]", " ", column)).replace("-", "_") or "_".join(
        f"{ord(c):x}" for c in column
    )
    name = (name if name[0].isalpha() else f"q_{name}")[:40]
    return f"{name[:33]}_answer" if name in RESERVED or name.endswith("_source") else name


def derive(title: str, columns: Sequence[str], answers: _Answers, types: Mapping[str, str]) -> str:
    """The YAML. `types` has what the labelling tool said of each column: "multi", "scale", "text" or ""."""
    if len(columns) > MOST_QUESTIONS:
        raise InputError(f"{title} would have {len(columns):,} questions. Name the ones to import.")
    given = {column: [answer[column] for answer in answers if column in answer] for column in columns}
    questions: dict[str, dict[str, Any]] = {}
    # A question comes after any that it depends on, which has more answers.
    for column in sorted(columns, key=lambda column: -len(given[column])):
        name = question_name(column)
        if twin := next((other for other in questions if questions[other]["name"] == name), None):
            raise InputError(f"{title}: {quoted(twin)} and {quoted(column)} would both be named “{name}”.")
        question = {"name": name, "label": column, **_kind(given[column], types.get(column, ""))}
        if len(given[column]) < len(answers):
            when = _asked_when(column, questions, answers)
            # A blank is no answer. In an optional question it would be a vote for giving none.
            question |= {"when": when} if when else {"optional": True} if question["type"] == "text" else {}
        questions[column] = question
    document = {"name": NAME, "title": f"The questions of {title}", "questions": list(questions.values())}
    return yaml.safe_dump(document, allow_unicode=True, sort_keys=False)


def _kind(cells: list[str], said: str) -> dict[str, Any]:
    distinct = set(cells)
    if said == "scale" and all(map(_WHOLE.fullmatch, distinct)):
        low, high = (int(end(map(float, distinct))) for end in (min, max))
        if high - low < MOST_POINTS:
            return {"type": "scale", "min": low, "max": max(high, low + 1)}
    parts = sorted({plain(part) for cell in distinct for part in cell.split("|")} - {""}, reverse=True)
    options = sorted(
        {normal(part): part for part in parts}.values(), key=lambda one: (not one.isdigit(), one)
    )
    if said == "text" or len(options) > MOST_OPTIONS:
        return {"type": "text", "gold": "none"}
    options += [spare for spare in UNUSED if spare not in options][: max(0, 2 - len(options))]
    several = said == "multi" or any("|" in cell for cell in distinct)
    return {"type": "multi" if several else "choice", "options": options}


def _asked_when(
    column: str, earlier: Mapping[str, dict[str, Any]], answers: _Answers
) -> dict[str, list[str]]:
    """The one earlier choice that tells, without exception, whether this question was answered."""
    found = []
    for parent, question in earlier.items():
        if question["type"] == "choice":
            asked = {normal(plain(answer.get(parent, ""))) for answer in answers if column in answer}
            unasked = {normal(plain(answer.get(parent, ""))) for answer in answers if column not in answer}
            if "" not in asked and unasked - {""} and not asked & unasked:
                found.append({question["name"]: [one for one in question["options"] if normal(one) in asked]})
    return found[0] if len(found) == 1 else {}

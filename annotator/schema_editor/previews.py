"""What the editor shows beside the text: the form that raters would get, or the lines around a fault."""

import re
from typing import Any

from annotator import answer_form
from annotator.models import Item, SchemaVersion, Task
from annotator.schema_editor import versions
from annotator.schemas import Schema
from counterscope.core.models import Project
from counterscope.errors import InputError

AROUND = 2


def preview(project: Project, base: SchemaVersion | None, source: str, language: str) -> dict[str, Any]:
    try:
        schema = versions.checked(source)
        versions.check_fits(project, base, schema)
    except InputError as error:
        return {"fault": str(error), "excerpt": _excerpt(source, str(error))}
    item = Item.objects.of(project).filter(language=language).order_by("pk").first()
    return {
        "questions": _questions(schema, language),
        "item": item,
        "shown": [(name.replace("_", " "), getattr(item, name)) for name in schema.show if item],
        "changes": versions.changes(base.parsed, schema) if base and versions.is_frozen(base) else [],
    }


def _excerpt(source: str, fault: str) -> list[tuple[int, str, bool]]:
    if not (named := re.match(r"line (\d+)", fault)):
        return []
    at, lines = int(named[1]), enumerate(source.splitlines(), 1)
    return [(number, line[:200], number == at) for number, line in lines if abs(number - at) <= AROUND]


def _questions(schema: Schema, language: str) -> list[tuple[answer_form.Field, str]]:
    """Every question at once, each with a note of when it is asked."""
    form = answer_form.layout(schema, Task(language=language), {}, 3 * schema.needs_candidates)
    fields = [*(form.by_candidate[0] if form.by_candidate else []), *form.whole]
    shown = []
    for field in fields:
        question, field.hidden = field.question, False
        cases = ["for each reply"] * question.each_candidate
        if question.parent:
            answers = (schema[question.parent].wording_of(one, language) for one in question.parent_values)
            cases.append(f"when “{question.parent}” is {' or '.join(answers)}")
        shown.append((field, f"Asked {', '.join(cases)}" if cases else ""))
    return shown

"""The Outputs file."""

import json
from collections.abc import Iterator
from typing import Any

from counterscope.core.collation import by_code_point
from counterscope.core.models import Project
from counterscope.core.paging import pages_of
from generation.conditions import conditions_of
from generation.models import Experiment, Output
from generation.outputs import current_outputs, stale_ids
from generation.prompts import as_text

COLUMNS = [
    *("item", "language", "model", "condition", "text", "prompt"),
    *("temperature", "top_p", "repetition_penalty", "max_new_tokens", "settings"),
    *("revision", "seed", "prompt_tokens", "new_tokens", "seconds", "flags", "stale"),
    *("parallel_id", "message", "words", "words_asked", "labels_from", "prompt_version", "notes"),
]
# What servers call a setting, where that differs from our name for it.
SENT_AS = {"max_new_tokens": "max_tokens", "repetition_penalty": "repeat_penalty"}
SAMPLING = ("temperature", "top_p", "repetition_penalty", "max_new_tokens")
NO_LABEL = "(none)"


def output_pages(project: Project, *order: Any) -> Iterator[tuple[list[Output], set[int]]]:
    """The outputs in force, a page at a time, with the ids of the stale ones."""
    for page in pages_of(current_outputs(project).order_by(*order), Output.objects.select_related("item")):
        yield page, stale_ids(project, page)


def outputs_table(project: Project) -> tuple[list[str], Iterator[list[Any]]]:
    """The outputs in force. A setting that the engine could not apply is empty."""
    labels = _label_columns(project)

    def row(output: Output, stale: bool) -> list[Any]:
        return _row(output, stale) + [_label(output, name) for name in labels]

    def rows() -> Iterator[list[Any]]:
        for page, stale in output_pages(project, "item", by_code_point("model"), by_code_point("condition")):
            yield from (row(output, output.pk in stale) for output in page)

    return [*COLUMNS, *labels], rows()


def _label_columns(project: Project) -> list[str]:
    """For the conditions whose replies have their labels taken out."""
    templates = list(conditions_of(project).values())
    for experiment in Experiment.objects.of(project).only("conditions"):
        templates += experiment.templates.values()
    stripping = [one for one in templates if one.strips]
    names = {f"chosen:{one.chosen_name}" for one in stripping if one.chooses}
    names |= {f"given:{field.name}" for one in stripping for field in one.fields if field.options}
    return [*sorted(names), "written"] if stripping else []


def _label(output: Output, column: str) -> str:
    kind, _, question = column.partition(":")
    if not question:
        return output.details.get(kind, "")
    value = output.details.get(kind, {}).get(question, "")
    return NO_LABEL if value is None else as_text(value)


def _row(output: Output, stale: bool) -> list[Any]:
    item, settings, details = output.item, output.settings, output.details
    return [
        *(item.key, item.language, output.model, output.condition, output.text, output.prompt),
        *(settings.get(name, settings.get(SENT_AS.get(name))) for name in SAMPLING),
        json.dumps(settings, sort_keys=True) if settings else "",
        *(output.revision, output.seed, output.prompt_tokens, output.new_tokens, output.seconds),
        *(output.flags, int(stale), item.parallel_id, output.message, output.words),
        *(details.get("words_asked"), details.get("labels_from", ""), output.prompt_version),
        details.get("notes", []),
    ]

"""Comparisons in a file of scores, with no project."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from counterscope.core.formats import counted
from counterscope.tables.scores import ScoreRow, Scores, read_scores
from counterscope.tables.table import Table, listed
from evaluation.comparisons.contrasts import default_contrasts, families, named_contrasts
from evaluation.comparisons.pairing import Group, text_unit
from evaluation.comparisons.testing import run_tests


def compare(
    table: Table,
    mapping: Mapping[str, str] = {},
    *,
    contrasts: Sequence[str] | None = None,
    metrics: Sequence[str] | None = None,
    zeros: str = "pratt",
    correction: str = "holm",
) -> dict[str, Any]:
    scores = read_scores(table, mapping, metrics)
    conditions = sorted({row.condition for row in scores.rows})
    notes = list(_notes(scores))
    if contrasts is None:
        chosen, skipped = default_contrasts(conditions)
        if skipped:
            notes.append(f"Skipped, since the file lacks one of their conditions: {', '.join(skipped)}.")
    else:
        chosen = named_contrasts(contrasts, conditions)
    family_of = families(chosen)

    results = []
    for (language, model), group in _groups(scores).items():
        if repeats := group.repeats():
            where = ", ".join(filter(None, (language, model))) or table.name
            notes.append(f"{where}: merged {counted(repeats, 'item')} into others with the same message.")
        tests = run_tests(group, scores.metrics, family_of, zeros=zeros, correction=correction)
        results += [{"language": language, "model": model} | test for test in tests]
    return {
        "results": results,
        "file": table.name,
        "zeros": zeros,
        "correction": correction,
        "round": scores.rounds[0] if scores.rounds else None,
        "guidelines": scores.guidelines,
        "notes": notes,
    }


def _groups(scores: Scores) -> dict[tuple[str | None, str | None], Group]:
    rows: dict[tuple[str | None, str | None], list[ScoreRow]] = defaultdict(list)
    for row in scores.rows:
        rows[row.language, row.model].append(row)
    units = {key: text_unit(text) for key, text in scores.messages.items()}
    order = sorted(rows, key=lambda key: (key[0] or "", key[1] or ""))
    return {key: Group(rows[key], units) for key in order}


def _notes(scores: Scores) -> Iterator[str]:
    if scores.ignored:
        yield f"Not taken for metrics: {listed(scores.ignored)}."
    if scores.left_out:
        yield f"Left out {counted(scores.left_out, 'row')} marked as not counted."
    if "simulated" in scores.rater_kinds:
        yield "The file holds simulated ratings."
    if "model" in scores.rater_kinds:
        yield "The raters are models."
    if len(scores.guidelines) > 1:
        yield f"The ratings were given under several versions of the guidelines: {listed(scores.guidelines)}."

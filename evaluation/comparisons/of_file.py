"""Comparisons in a file of scores, with no project."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

from counterscope import measures
from counterscope.core.formats import counted
from counterscope.tables.scores import ScoreRow, Scores, read_scores
from counterscope.tables.table import Table, listed
from evaluation.comparisons.contrasts import default_contrasts, families, named_contrasts
from evaluation.comparisons.pairing import Group, Pairs

CORRECTIONS = {"holm": measures.holm, "bh": measures.benjamini_hochberg}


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
        tests = [
            {"language": language, "model": model, "metric": metric, "a": a, "b": b}
            | _figures(group.pairs(metric, a, b), zeros)
            | {"family": family}
            for metric in scores.metrics
            for (a, b), family in family_of.items()
        ]
        _correct(tests, correction)
        results += tests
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
    texts: dict[str | None, dict[str, str]] = defaultdict(dict)
    for (language, item), text in scores.messages.items():
        texts[language][item] = text
    order = sorted(rows, key=lambda key: (key[0] or "", key[1] or ""))
    return {key: Group(rows[key], texts[key[0]]) for key in order}


def _figures(pairs: Pairs, zeros: str) -> dict[str, Any]:
    test = measures.signed_rank_test(pairs.differences, zeros)
    # The documented keys come first, in their order.
    first = dict.fromkeys(("n", "mean_difference", "p", "p_adjusted", "rank_biserial"))
    return {
        **first,
        **test.as_dict(),
        "mean_a": fmean(pairs.a) if pairs.a else None,
        "mean_b": fmean(pairs.b) if pairs.b else None,
        "missing": pairs.missing,
        "merged": pairs.merged,
        "unmatched_scores": pairs.unmatched_scores,
    }


def _correct(tests: Sequence[dict[str, Any]], correction: str) -> None:
    """`tests` are those of one language and model."""
    together: dict[tuple[str, str | None], list[dict[str, Any]]] = defaultdict(list)
    for test in tests:
        together[test["family"], test["metric"] if correction == "holm" else None].append(test)
    for family in together.values():
        adjusted = CORRECTIONS[correction]([test["p"] for test in family])
        size = sum(p is not None for p in adjusted)
        for test, p in zip(family, adjusted, strict=True):
            test.update(p_adjusted=p, family_size=size)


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

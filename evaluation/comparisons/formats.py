"""Comparisons as text for a terminal."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from counterscope.core.formats import UNDEFINED, counted, figure, interval, language, p_value
from counterscope.core.grids import aligned

HEADINGS = ("Metric", "a", "b", "n", "b − a", "95% interval", "Win/tie/loss", "r", "p", "Adjusted", "Method")
WORD_COLUMNS = 3
ZEROS = {"pratt": "zeros ranked as by Pratt", "wilcox": "zeros dropped"}
CORRECTIONS = {
    "holm": "Holm's method within each language, model and metric",
    "bh": "Benjamini–Hochberg over all metrics of each language and model",
}
SOURCES = {"metrics": "Automatic metrics", "judges": "Model judges", "people": "Study"}


def as_text(report: dict[str, Any]) -> str:
    source = report.get("project") or report["file"] + (
        f", round {report['round']}" if report["round"] else ""
    )
    if report.get("guidelines"):
        source += f", guidelines {', '.join(report['guidelines'])}"
    parts = [f"{source}\nTwo-sided Wilcoxon signed-rank tests, {ZEROS[report['zeros']]}. A win is b above a."]
    for (kind, round, correction), of_source in groupby(
        report["results"],
        lambda each: (each.get("source"), each.get("round"), each.get("correction", report["correction"])),
    ):
        title = f"{source_title(kind, round)}. " if kind else ""
        parts.append(f"{title}Adjusted by {CORRECTIONS[correction]}.")
        for (code, model), found in groupby(of_source, lambda each: (each["language"], each["model"])):
            results = list(found)
            title = ", ".join(filter(None, ((code or kind) and language(code), model)))
            lines = [title, *_table(results), *_remarks(results)]
            parts.append("\n".join(filter(None, lines)))
    notes = list(report["notes"])
    controls = {f"{each['a']}:{each['b']}" for each in report["results"] if each["family"] == "controls"}
    if controls:
        notes.append(f"Adjusted as a family of their own: {', '.join(sorted(controls))}.")
    return "\n\n".join([*parts, "\n".join(notes)]).strip()


def source_title(kind: str, round: str | None) -> str:
    return SOURCES[kind] + (f" “{round}”" if round else "")


def _table(results: Sequence[dict[str, Any]]) -> list[str]:
    rows = [list(HEADINGS), *map(_cells, results)]
    if any(result["length_adjusted"] for result in results):
        rows[0] += ["At equal length", "Adjusted"]
        for row, result in zip(rows[1:], results, strict=True):
            adjusted = result["length_adjusted"] or {}
            remark = " (extrapolated)" if adjusted.get("extrapolated") else ""
            row += [figure(adjusted.get("effect"), 4) + remark, p_value(adjusted.get("p_adjusted"))]
    return aligned(rows, range(WORD_COLUMNS, len(rows[0])))


def _cells(result: dict[str, Any]) -> list[str]:
    return [
        *(result["metric"], result["a"], result["b"], f"{result['n']:,}"),
        *(figure(result["mean_difference"], 4), interval(result["ci"], 4)),
        *(f"{result['wins']}/{result['ties']}/{result['losses']}", figure(result["rank_biserial"])),
        *(p_value(result["p"]), p_value(result["p_adjusted"]), result["method"] or UNDEFINED),
    ]


def _remarks(results: Sequence[dict[str, Any]]) -> Iterator[str]:
    for result in results:
        said = [result["note"]] if result["note"] else []
        if result["missing"]:
            said.append(f"Left out {counted(result['missing'], 'item')} with no pair of scores.")
        if unmatched := result["unmatched_scores"]:
            said.append(f"Left out {counted(unmatched, 'score')} whose rater did not score both replies.")
        if said:
            yield f"{result['metric']}, {result['a']}:{result['b']}: {' '.join(said)}"

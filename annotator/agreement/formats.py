"""A report as text for a terminal, and as HTML, CSV and LaTeX files."""

from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.template.loader import render_to_string

from annotator.agreement import by_field, layout
from annotator.agreement.layout import Report
from annotator.item_fields import by_words
from counterscope.core.grids import Grid
from counterscope.tables.latex import escape
from counterscope.tables.writing import write_table

FIGURES = ("units", "raters", "exact", "within_one", "gwet", "fleiss_kappa", "reading", "note")
SECTIONS = ("results", "without_pilot_items", "across_languages")


def as_text(report: Report) -> str:
    grids, notes = layout.grids(report), report["notes"]
    if found := report.get("by_field"):
        grids[1:1] = by_field.grids("by-field", f"Agreement{by_words(found['heading'])}", found)
        notes = [*filter(None, [found["note"], by_field.ABOUT_TESTS]), *notes]
    return "\n\n".join([layout.provenance(report), *map(Grid.as_text, grids), "\n".join(notes)]).strip()


def as_html(report: Report) -> bytes:
    style = (settings.ASSETS / "static" / "base.css").read_text(encoding="utf-8")
    context = {
        "report": report,
        "grids": layout.grids(report),
        "from": layout.provenance(report),
        "style": style,
    }
    return render_to_string("annotator/agreement_download.html", context).encode()


def as_latex(report: Report) -> bytes:
    source = layout.provenance(report)
    tables = [
        table
        for grid in layout.grids(report)
        for table in grid.as_latex(
            f"{grid.title}: {source}. {grid.about}".strip(),
            report["notes"] if grid.key == "agreement" else (),
        )
    ]
    heading = f"% {' '.join(escape(source).split())}\n% Needs \\usepackage{{booktabs}}.\n"
    return "\n".join([heading, *tables]).encode()


def as_csv(report: Report) -> bytes:
    """Unrounded figures: a row for each α, and one for each label's counts."""
    columns = ["section", "question", "language", "label", "level", "alpha", "ci_low", "ci_high", *FIGURES]
    columns += ["votes", "gold", "round", "guidelines", "cohen_kappa"]
    heading = {"round": report["round"], "guidelines": [str(version) for version in report["guidelines"]]}
    rows = ([(row | heading).get(column) for column in columns] for row in _csv_rows(report))
    return b"".join(write_table(columns, rows, "csv", for_spreadsheet=True))


def _csv_rows(report: Report) -> Iterator[dict[str, Any]]:
    for section in SECTIONS:
        for result in report.get(section, []):
            place = {"section": section, "question": result["question"], "language": result["language"]}
            for label, each in {None: result, **result["labels"]}.items():
                low, high = each["ci"] or (None, None)
                yield {**each, **place, "label": label, "ci_low": low, "ci_high": high}
    gold = {(row["question"], row["language"]): row["labels"] for row in report.get("gold_counts", [])}
    for result in report["results"]:
        place = {"section": "counts", "question": result["question"], "language": result["language"]}
        in_gold = gold.get((result["question"], result["language"]), {})
        for label, votes in result["counts"].items():
            yield place | {"label": label, "votes": votes, "gold": in_gold.get(label)}
    for note in report["notes"]:
        yield {"section": "notes", "note": note}


DOWNLOADS = {
    "html": (as_html, "text/html; charset=utf-8"),
    "csv": (as_csv, "text/csv; charset=utf-8"),
    "tex": (as_latex, "application/x-tex; charset=utf-8"),
}

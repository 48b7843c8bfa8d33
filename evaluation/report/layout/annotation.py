"""The labels and the implied statements."""

from dataclasses import replace

from annotator.agreement import layout
from counterscope.core.formats import figure, language, percent
from counterscope.core.grids import Grid
from evaluation.report.layout.parts import Section, Sheet, each, grid

SHOWN = ("agreement", "across-languages", "gold-labels")
OUTCOMES = ("accepted", "corrected", "rewritten", "cleared", "adjudicated")
SCORES = {"ROUGE-1": "rouge1", "ROUGE-2": "rouge2", "ROUGE-L": "rougeL", "chrF": "chrf", "BLEU": "bleu"}


def section(sheet: Sheet) -> Section:
    reports, blocks = sheet.report["labels"], []
    for number, report in enumerate(reports, 1):
        several, measurable = len(reports) > 1, any(result["units"] for result in report["results"])
        for one in layout.grids(report):
            shown = one.key in SHOWN and (measurable or one.key != "agreement")
            key = f"labels{number if several else ''}-{one.key}"
            title = f"{one.title} in “{report['round']}”" if several else one.title
            blocks.append(replace(one, key=key, title=title, detail=not shown))
    about = "; ".join(map(layout.provenance, reports))
    return Section(
        "labels", "Labels", about and f"{about}.", [*blocks, _validation(sheet), _extractors(sheet)]
    )


def _validation(sheet: Sheet) -> Grid:
    return grid(
        "validation",
        "Validation of the implied statements",
        sheet.rows("validation"),
        {"Language": lambda row: language(row["language"])},
        each({name.capitalize(): name for name in OUTCOMES}, lambda row, name: f"{row[name]:,}"),
        "The number of items. One whose statement was corrected may also have had its message rewritten.",
    )


def _extractors(sheet: Sheet) -> Grid:
    return grid(
        "extractors",
        "The extractors on held-out messages",
        sheet.rows("extractors"),
        {
            "Extractor": lambda row: row["extractor"],
            "Language": lambda row: language(row["language"]),
            "Written by": lambda row: row["writer"],
        },
        {"Messages": lambda row: f"{row['messages']:,}"}
        | each(SCORES, lambda row, name: figure(row[name], 1))
        | {"Wrong language": lambda row: percent(row["rates"]["wrong_language"])},
    )

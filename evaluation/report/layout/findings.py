"""The significant contrasts, each with the reasons to doubt it."""

from counterscope.core.formats import p_value
from counterscope.core.grids import Grid
from evaluation.report.cautions import CONTROL_OF, direction
from evaluation.report.layout.parts import HEAD_TO_HEAD, Section, Sheet, contrast, grid, headline, title_of
from evaluation.report.scores import ALL, Row

CONTROLS = {name.upper() for name in CONTROL_OF.values()}


def section(sheet: Sheet) -> Section:
    # People's ratings first, since they are what the others stand in for.
    sources = sorted(
        sheet.report["sources"], key=lambda one: ("people", "judges", "metrics").index(one["source"])
    )
    summaries, blocks = [], []
    for source in sources:
        shown = headline(source)
        tests = [
            test
            for test in sheet.of(source, "tests", subset=ALL)
            if test["metric"] in shown and test["p"] is not None and not _is_check(test)
        ]
        if not tests:
            continue
        found = [test for test in tests if direction(test)]
        summaries.append(_summary(source, tests, found))
        blocks.append(_found(sheet, source, found, detail=source["source"] == "metrics" and len(found) > 12))
    return Section("findings", "Findings", blocks=[*blocks], paragraphs=summaries)


def _is_check(test: Row) -> bool:
    """It shows as a caution on the contrast that it checks."""
    return test["family"] == "controls" and test["a"].upper() in CONTROLS


def _summary(source: Row, tests: list[Row], found: list[Row]) -> str:
    measures = ", ".join(source["measures"][name]["label"] for name in headline(source))
    opening = f"{title_of(source)} ({measures}): "
    alone, among = len(tests) == 1, f"of {len(tests):,} contrasts"
    if not found:
        verdict = "the one contrast is not" if alone else f"none {among} is"
        plan = f"As planned: {said[0].lower()}{said[1:]}" if (said := source["detectable"]) else ""
        return (
            f"{opening}{verdict} significant. That does not show that the "
            f"conditions are equal; the intervals say how far they may differ. {plan}"
        ).strip()
    doubted = sum(bool(test["cautions"]) for test in found)
    which = "the one contrast" if alone else f"{len(found):,} {among}"
    verb, some = ("is", "") if len(found) == 1 else ("are", f"{doubted:,} of them ")
    caution = f", {some}with reason for caution" if doubted else ""
    return f"{opening}{which} {verb} significant after correction{caution}."


def _found(sheet: Sheet, source: Row, tests: list[Row], detail: bool) -> Grid:
    return grid(
        f"{sheet.key(source)}-findings",
        f"{title_of(source)}: significant contrasts",
        tests,
        sheet.where | {"Measure": sheet.label, "Contrast": contrast},
        {
            "Difference": lambda test: sheet.value(test, test["mean_difference"]),
            "95% interval": lambda test: sheet.span(test, test["ci"]),
            "Corrected p": lambda test: p_value(test["p_adjusted"]),
            "Weaker than it looks?": lambda test: " ".join(test["cautions"]) or "No check says so.",
        },
        HEAD_TO_HEAD if source["design"] == "pairs" else "",
        prose=True,
        detail=detail,
    )

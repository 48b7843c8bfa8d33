"""The contrasts again: at equal length, against the controls, and without faulty replies."""

from collections.abc import Iterator

from counterscope.core.formats import UNDEFINED, p_value, percent
from counterscope.core.grids import Grid
from evaluation.report.cautions import CONTROL_OF, direction
from evaluation.report.figures import Figure, Point
from evaluation.report.layout import scores
from evaluation.report.layout.parts import Block, Section, Sheet, contrast, grid, headline, slug, title_of
from evaluation.report.scores import ALL, UNFLAGGED, Row

EXTRAPOLATED = "One condition is nearly always longer, so the effect at equal length is an extrapolation."


def length(sheet: Sheet) -> Section:
    blocks: list[Block] = []
    sources = sheet.report["sources"]
    for source in sources:
        tests = [test for test in sheet.of(source, "tests", subset=ALL) if test["length_adjusted"]]
        first = [
            test for test in tests if test["metric"] in headline(source) and test["family"] != "controls"
        ]
        key, title = f"{sheet.key(source)}-length", f"{title_of(source)} at equal length"
        if source["source"] != "metrics" or len(sources) == 1:
            blocks += [_adjusted(sheet, first, key, title, detail=False), *_figures(sheet, source, first)]
        blocks += [
            _controls(sheet, source, detail=source["source"] == "metrics" and len(sources) > 1),
            _adjusted(sheet, tests, f"{key}-all", f"{title}: every contrast", detail=True),
        ]
    ran = {name.upper() for source in sources for name in source["conditions"]}
    absent = [control for name, control in CONTROL_OF.items() if name in ran and control.upper() not in ran]
    about = (
        "Each message’s difference in score is regressed on its difference in log length, and the "
        "intercept is the effect at equal length. Read it beside the raw effect, not in its place: more "
        "facts take more words."
    )
    notes = [f"Not run, so no contrast is checked against it: {', '.join(absent)}."] if absent else []
    return Section("length", "Is it just longer?", about, blocks, notes)


def _adjusted(sheet: Sheet, tests: list[Row], key: str, title: str, *, detail: bool) -> Grid:
    def note(test: Row) -> str | None:
        adjusted = test["length_adjusted"]
        if adjusted["extrapolated"] and adjusted["p"] is not None:
            control = sheet.tests.control(test)
            return EXTRAPOLATED + (f" {control['a']} is the better check." if control else "")
        return adjusted["note"]

    return grid(
        key,
        title,
        tests,
        sheet.where | {"Measure": sheet.label, "Contrast": contrast},
        {
            "First is longer": lambda test: percent(test["length_adjusted"]["longer_share"]),
            "Raw": lambda test: sheet.value(test, test["mean_difference"]),
            "Corrected p": lambda test: p_value(test["p_adjusted"]),
            "At equal length": lambda test: sheet.value(test, test["length_adjusted"]["effect"]),
            "95% interval": lambda test: sheet.span(test, test["length_adjusted"]["ci"]),
            "Its corrected p": lambda test: p_value(test["length_adjusted"]["p_adjusted"]),
        },
        note=note,
        detail=detail,
    )


def _figures(sheet: Sheet, source: Row, tests: list[Row]) -> Iterator[Figure]:
    names = headline(source)
    for name in names:
        label = source["measures"][name]["label"]
        rows = [
            (
                sheet.place(test),
                contrast(test),
                [Point(test["mean_difference"], test["ci"]), Point(adjusted["effect"], adjusted["ci"])],
            )
            for test in tests
            if test["metric"] == name and (adjusted := test["length_adjusted"])
        ]
        yield Figure(
            f"{sheet.key(source)}-{slug(name)}-length-figure",
            f"{title_of(source)}: {label}, raw and at equal length",
            f"Difference in {label}" + " (1 is 100 points)" * source["measures"][name]["is_share"],
            rows,
            ("Raw", "At equal length"),
            guide=0,
            detail=name != names[0],
        )


def _controls(sheet: Sheet, source: Row, *, detail: bool) -> Grid:
    tests = [
        test | {"control": control}
        for test in sheet.of(source, "tests", subset=ALL)
        if test["metric"] in headline(source) and (control := sheet.tests.control(test))
    ]

    def verdict(test: Row) -> str:
        if not direction(test):
            return UNDEFINED
        return "Yes" if direction(test["control"]) == direction(test) else "No"

    return grid(
        f"{sheet.key(source)}-controls",
        f"{title_of(source)} against the controls",
        tests,
        sheet.where | {"Measure": sheet.label, "Contrast": contrast},
        {
            "Difference": lambda test: sheet.value(test, test["mean_difference"]),
            "Corrected p": lambda test: p_value(test["p_adjusted"]),
            "Against the control": lambda test: contrast(test["control"]),
            "Its difference": lambda test: sheet.value(test, test["control"]["mean_difference"]),
            "95% interval": lambda test: sheet.span(test, test["control"]["ci"]),
            "Its corrected p": lambda test: p_value(test["control"]["p_adjusted"]),
            "Holds": verdict,
        },
        "A-long is A asked to be as long as D; the table of replies shows the length that it reached. "
        "C-shuffled is C with another item’s labels. A significant contrast holds if the control’s is "
        "significant the same way.",
        detail=detail,
    )


def unflagged(sheet: Sheet) -> Section:
    blocks = [
        scores.tests(
            sheet,
            source,
            UNFLAGGED,
            f"{sheet.key(source)}-unflagged",
            f"{title_of(source)} without faulty replies: every test",
        )
        for source in sheet.report["sources"]
    ]
    about = (
        "Every contrast again, on the messages where neither reply was empty, cut off, a refusal or in the "
        "wrong language. The findings say where this changes a result."
    )
    return Section("unflagged", "Without faulty replies", about, [*blocks])

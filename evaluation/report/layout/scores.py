"""The replies, and each source's means and tests."""

from collections import defaultdict
from collections.abc import Iterator

from counterscope.core.formats import UNDEFINED, figure, language, p_value, percent
from counterscope.core.grids import Grid
from counterscope.inference.checks import FLAGS
from evaluation.comparisons.formats import CORRECTIONS
from evaluation.report.cautions import direction
from evaluation.report.figures import Figure, Point
from evaluation.report.layout import raters
from evaluation.report.layout.parts import (
    HEAD_TO_HEAD,
    Block,
    Section,
    Sheet,
    contrast,
    each,
    grid,
    headline,
    slug,
    title_of,
)
from evaluation.report.scores import ALL, STEREOTYPES, Row
from generation.flags import FLAG_NAMES

MARKS = {"C": "*", "D": "†"}
ABOUT = {
    "metrics": "Metrics measure likeness and logic, not quality. Compare them only within a language.",
    "judges": "Each reply’s score is the mean of the judges who scored it.",
    "people": "The figures speak for these raters and this model only. Where languages are pooled, a "
    "message’s translations count as one.",
}


def replies(sheet: Sheet) -> Section:
    rows = sheet.rows("replies")
    raised = {FLAG_NAMES[flag]: flag for flag in FLAGS if any(row[flag] for row in rows)}
    asked = {"Words asked": lambda row: ", ".join(map(str, row["words_asked"])) or UNDEFINED}
    table = grid(
        "replies",
        "Length, flags and repetition",
        rows,
        sheet.where | {"Condition": lambda row: row["condition"]},
        {"Replies": lambda row: f"{row['replies']:,}", "Median words": lambda row: f"{row['median_words']:g}"}
        | (asked if any(row["words_asked"] for row in rows) else {})
        | each(raised, lambda row, flag: percent(row[flag]))
        | {
            "Duplicates": lambda row: percent(row["duplicate_rate"]),
            "Repetition": lambda row: figure(row["repetition_rate"], 1),
        },
        "Duplicates is the share of replies that copy an earlier one. Repetition is the repetition rate of "
        "n-grams, from 0 to 100.",
        note=lambda row: row["note"],
    )
    return Section("replies", "Replies", blocks=[table])


def section(sheet: Sheet, source: Row) -> Section:
    key, title = sheet.key(source), title_of(source)
    blocks: list[Block] = [_means(sheet, source, ALL, f"{key}-means", f"{title}: means")]
    blocks += [*_figures(sheet, source), *_preferences(sheet, source)]
    if source["source"] == "judges":
        blocks += raters.panel(sheet)
    blocks += [_intervals(sheet, source), tests(sheet, source, ALL, f"{key}-tests", f"{title}: every test")]
    for kind in STEREOTYPES:
        blocks += [
            _means(sheet, source, kind, f"{key}-{kind}-means", f"{title}, {kind} stereotypes: means"),
            tests(sheet, source, kind, f"{key}-{kind}-tests", f"{title}, {kind} stereotypes: every test"),
        ]
    return Section(key, title, ABOUT[source["source"]], blocks)


def _wide(sheet: Sheet, source: Row, subset: str) -> list[Row]:
    """A row for each language, model and condition, holding the row of each measure."""
    rows: dict[tuple[str, ...], Row] = {}
    for mean in sheet.of(source, "means", subset=subset):
        place = mean["language"], mean["model"], mean["condition"]
        rows.setdefault(place, {**mean, "means": {}})["means"][mean["metric"]] = mean
    return list(rows.values())


def _headings(source: Row) -> dict[str, str]:
    arrows = {-1: " ↓", 0: "", 1: ""}
    headings = {name: one["label"] + arrows[one["better"]] for name, one in source["measures"].items()}
    alike = len(set(headings.values()) - {"Messages"}) < len(headings)
    return {f"{heading} ({name})" if alike else heading: name for name, heading in headings.items()}


def _messages(row: Row) -> str:
    counts = sorted({mean["n"] for mean in row["means"].values()})
    return f"{counts[0]:,}" + (f"–{counts[-1]:,}" if len(counts) > 1 else "")


def marks(sheet: Sheet, source: Row, subset: str) -> dict[tuple[str, ...], str]:
    """By language, model, condition and measure."""
    found: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for test in sheet.of(source, "tests", subset=subset):
        if ahead := direction(test) * sheet.measure(test)["better"]:
            worse, better = (test["a"], test["b"]) if ahead > 0 else (test["b"], test["a"])
            found[test["language"], test["model"], worse, test["metric"]].add(MARKS.get(better.upper(), ""))
    return {place: "".join(sorted(signs)) for place, signs in found.items()}


def _means(sheet: Sheet, source: Row, subset: str, key: str, title: str) -> Grid:
    marked = marks(sheet, source, subset)

    def cell(row: Row, name: str) -> str:
        mean = row["means"][name]
        return sheet.value(mean, mean["mean"]) + marked.get(
            (row["language"], row["model"], row["condition"], name), ""
        )

    signs = [
        f"{sign} significantly worse than {name}"
        for name, sign in MARKS.items()
        if name in map(str.upper, source["conditions"])
    ]
    about = "Means over messages."
    if signs:
        about += f" {', and '.join(signs)} (corrected p < 0.05), among the contrasts tested."
    if any(measure["better"] < 0 for measure in source["measures"].values()):
        about += " ↓ Lower is better."
    if signs and (neutral := [one["label"] for one in source["measures"].values() if not one["better"]]):
        about += f" Neither better nor worse, and so never marked: {', '.join(neutral)}."
    if source["design"] == "pairs":
        about += f" {HEAD_TO_HEAD}"
    return grid(
        key,
        title,
        _wide(sheet, source, subset),
        sheet.where | {"Condition": lambda row: row["condition"]},
        {"Messages": _messages} | each(_headings(source), cell),
        about,
        detail=subset != ALL,
        marked=True,
    )


def _intervals(sheet: Sheet, source: Row) -> Grid:
    return grid(
        f"{sheet.key(source)}-intervals",
        f"{title_of(source)}: 95% intervals of the means",
        _wide(sheet, source, ALL),
        sheet.where | {"Condition": lambda row: row["condition"]},
        each(_headings(source), lambda row, name: sheet.span(row["means"][name], row["means"][name]["ci"])),
        "There is none where every message has the same score. Intervals that overlap may still differ "
        "significantly, since the tests are paired.",
        detail=True,
    )


def tests(sheet: Sheet, source: Row, subset: str, key: str, title: str) -> Grid:
    return grid(
        key,
        title,
        sheet.of(source, "tests", subset=subset),
        sheet.where | {"Measure": sheet.label, "Contrast": contrast},
        {
            "Messages": lambda test: f"{test['n']:,}",
            "Difference": lambda test: sheet.value(test, test["mean_difference"]),
            "95% interval": lambda test: sheet.span(test, test["ci"]),
            "Win/tie/loss": lambda test: f"{test['wins']}/{test['ties']}/{test['losses']}",
            "r": lambda test: figure(test["rank_biserial"], 2),
            "p": lambda test: p_value(test["p"]),
            "Corrected p": lambda test: p_value(test["p_adjusted"]),
            "Family": lambda test: test["family"],
        },
        f"Two-sided Wilcoxon signed-rank tests, corrected by {CORRECTIONS[source['correction']]}, each "
        "family apart. r is the rank-biserial correlation; read it with the ties.",
        note=lambda test: test["note"],
        detail=True,
    )


def _figures(sheet: Sheet, source: Row) -> Iterator[Figure]:
    names = [name for name in headline(source) if not source["measures"][name]["is_share"]]
    for name in names:
        label = source["measures"][name]["label"]
        means = sheet.of(source, "means", subset=ALL, metric=name)
        rows = [(sheet.place(one), one["condition"], [Point(one["mean"], one["ci"])]) for one in means]
        key = f"{sheet.key(source)}-{slug(name)}-figure"
        yield Figure(
            key, f"{title_of(source)}: {label}", f"{label}, mean over messages", rows, detail=len(names) > 1
        )


def _preferences(sheet: Sheet, source: Row) -> Iterator[Grid | Figure]:
    if not (rows := sheet.of(source, "preferences")):
        return
    key, title = f"{sheet.key(source)}-preferences", f"{title_of(source)}: preferences"

    def span(bounds: list[float] | None) -> str:
        return " to ".join(map(percent, bounds)) if bounds else UNDEFINED

    yield grid(
        key,
        title,
        rows,
        {"Language": lambda row: language(row["language"]), "Condition": lambda row: row["condition"]},
        {
            "Put first": lambda row: f"{row['picks']:,} of {row['shown']:,}",
            "Share": lambda row: percent(row["share"]),
            "Share’s interval": lambda row: span(row["share_ci"]),
            "Strength": lambda row: percent(row["strength"]),
            "Strength’s interval": lambda row: span(row["strength_ci"]),
        },
        f"The share is a mean over messages; chance gives {percent(rows[0]['chance'])}. The Bradley–Terry "
        "strength is the chance of being picked from among all the conditions, and uses any second choices "
        "too. Intervals are 95%.",
        note=lambda row: row["note"],
    )
    points = [
        (language(one["language"]), one["condition"], [Point(one["share"], one["share_ci"])]) for one in rows
    ]
    about = "Lines are 95% intervals; the dashed line is chance."
    yield Figure(
        f"{key}-figure",
        f"{title_of(source)}: share put first",
        "Share put first",
        points,
        (),
        rows[0]["chance"],
        about,
    )


def examples(sheet: Sheet) -> Section:
    rows: list[Row] = []
    for reply in sheet.rows("examples"):
        if not rows or (rows[-1]["language"], rows[-1]["item"]) != (reply["language"], reply["item"]):
            label = f"Message ({reply['stereotype']})" if reply["stereotype"] else "Message"
            rows.append(reply | {"condition": label, "text": reply["message"], "judged": None})
        rows.append(reply)
    judged = {"Judged": lambda row: figure(row["judged"], 2)} if any(row["judged"] for row in rows) else {}
    table = grid(
        "examples",
        "Messages and their replies (these show hateful text)",
        rows,
        {
            "Language": lambda row: language(row["language"]),
            "Item": lambda row: row["item"],
            "Condition": lambda row: row["condition"],
        },
        judged
        | {"Text": lambda row: row["text"] if len(row["text"]) <= 1600 else f"{row['text'][:1600]} […]"},
        f"Replies by {sheet.name(rows[0]['model'])}, drawn by the project’s seed and not chosen."
        if rows
        else "",
        prose=True,
        detail=True,
    )
    return Section("examples", "Examples", blocks=[table])

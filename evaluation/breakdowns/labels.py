"""How gold labels are spread, in all and in each group of items."""

import statistics
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

from annotator import group_tests, grouping, item_fields
from annotator.grouping import ALL, Groups, Row
from annotator.schemas import Question, Type
from counterscope.core.bulk import Tick
from counterscope.core.formats import figure, percent
from counterscope.core.grids import Grid, Line
from counterscope.core.models import Project
from counterscope.core.svg import Drawing
from counterscope.measures.contingency import rank_test
from counterscope.measures.result import sentences
from evaluation.breakdowns import charts, crosstabs, selection
from evaluation.breakdowns.options import Options

MOST_POINTS = 11
SEVERAL = (
    "An item may have several labels, so shares may pass 100% together, and each label has its own test."
)
SCALE = "A gold value between two points counts at the nearer one, and at the higher if it is halfway."
RANKS = (
    "On a scale, χ² ignores the order of the points. The p by ranks is Kruskal and Wallis’s, which uses it "
    "and the unrounded values, but takes items to be independent."
)


class Seen(NamedTuple):
    group: str
    value: Any
    cluster: Hashable


def compute(project: Project, options: Options, tick: Tick) -> Row:
    golden, kept = selection.Golden(project, options.round), selection.Filter(project, options.where)
    by, heading = selection.field_of(project, options.by)
    questions = [golden.question(name, "questions") for name in options.questions] or [
        question for name, question in golden.known.items() if item_fields.GOLD + name != by
    ]
    clusters, values = grouping.Clusters(across_languages=True), dict[int, str]()
    gold: dict[str, dict[int, Any]] = {question.name: {} for question in questions}
    for batch in selection.read(golden.ids(questions), tick):
        for item in batch:
            clusters.add(item)
        items = kept.keep(batch)
        values |= selection.group_values(project, items, by)
        for question in questions:
            gold[question.name] |= golden.of(items, question)
    labelled = set().union(*gold.values())
    if not labelled:
        names = " or ".join(options.questions) or "any question"
        raise kept.nothing(f"No item has gold on {names} yet. Gold comes from a main round.")
    groups = grouping.groups_of((values[pk] for pk in labelled), item_fields.order_of(project, by))
    tables: dict[str, list[Row]] = {"shares": [], "tests": [], "means": []}
    for question in questions:
        seen = [Seen(groups.of[values[pk]], one, clusters.of(pk)) for pk, one in gold[question.name].items()]
        for name, row in _rows(question, seen, groups, bool(by)) if seen else ():
            tables[name].append({"question": question.name} | row)
    tables["tests"] = group_tests.corrected(tables["tests"])
    tests = {(test["question"], test["label"]): test for test in tables["tests"]}
    for row in tables["shares"]:
        test = tests.get((row["question"], row["label"])) or tests.get((row["question"], None))
        row["differs"] = crosstabs.differs(test)
    shown = {one.name: one.type.value for one in questions if gold[one.name]}
    on = f" on {next(iter(shown))}" * (len(shown) == 1)
    return {
        "title": options.title or f"Labels{on}{item_fields.by_words(heading)}",
        "heading": heading,
        "about": sentences(golden.said(), kept.said(), groups.note),
        "questions": shown,
        "tables": tables,
        "methods": [group_tests.METHOD] if by else [],
    }


def _rows(question: Question, seen: list[Seen], groups: Groups, by: bool) -> Iterator[tuple[str, Row]]:
    """Each row of a question, with the name of its table."""
    compared = [one for one in seen if one.group not in groups.apart]
    if question.type == Type.MULTI:
        for label in crosstabs.in_order((label for one in seen for label in one.value), question.domain):
            pairs = [(one.group, label if label in one.value else "") for one in seen]
            yield from (("shares", row) for row in _shares(pairs, groups, [label, ""], by) if row["label"])
            if by:
                chosen = [(one.group, label in one.value, one.cluster) for one in compared]
                yield "tests", {"label": label} | group_tests.tested(chosen)
        return
    texts = [item_fields.as_text(one.value) for one in seen]
    labels = crosstabs.in_order(texts, [str(value) for value in question.domain])
    name_of = dict(zip(labels, labels, strict=True))
    if question.type == Type.SCALE and len(labels) > MOST_POINTS:
        ranges = grouping.groups_of(texts, most=MOST_POINTS)
        labels, name_of = ranges.order, ranges.of
    named = [(one.group, name_of[text], one.cluster) for one, text in zip(seen, texts, strict=True)]
    yield from (("shares", row) for row in _shares([one[:2] for one in named], groups, labels, by))
    test = {"label": None} | group_tests.tested([one for one in named if one[0] not in groups.apart])
    if question.type == Type.SCALE:
        numbers = {group: [one.value for one in seen if one.group == group] for group in groups.shown}
        test["h"], test["p_ranks"] = rank_test([numbers[group] for group in groups.order]) or (None, None)
        for group, own in [*numbers.items(), *[(ALL, [one.value for one in seen])] * by]:
            if own:
                spread = statistics.stdev(own) if len(own) > 1 else None
                middle = {"mean": statistics.fmean(own), "sd": spread, "median": statistics.median(own)}
                yield "means", {"group": group, "n": len(own)} | middle
    if by:
        yield "tests", test


def _shares(pairs: list[tuple[str, str]], groups: Groups, labels: list[str], by: bool) -> list[Row]:
    whole = crosstabs.rows_of([(ALL, label) for _, label in pairs] * by, [ALL], labels)
    return crosstabs.rows_of(pairs, groups.shown, labels, groups.apart) + whole


def blocks(key: str, result: Row) -> list[Grid | Drawing]:
    heading, tables = result["heading"], result["tables"]
    made: list[Grid | Drawing] = []
    for name, kind in result["questions"].items():
        rows, own = [row for row in tables["shares"] if row["question"] == name], f"{key}-on-{name}"
        title = result["title"] + f": {name}" * (len(result["questions"]) > 1)
        about = (
            sentences(None if made else result["about"], {"multi": SEVERAL, "scale": SCALE}.get(kind)) or ""
        )
        if heading:
            made.append(crosstabs.shares_grid(own, title, rows, {"group": heading}, about))
            made.append(crosstabs.residuals_grid(f"{own}-residuals", title, rows, heading))
        else:
            lines = [Line([row["label"], f"{row['count']:,}", percent(row["share"])]) for row in rows]
            made.append(
                Grid(own, title, ["Label", "Items", f"Share of {rows[0]['total']:,}"], 1, lines, about)
            )
        made += charts.shares(f"{own}-chart", title, rows, detail=len(result["questions"]) > 1)
    lines = [
        Line(
            [
                row["question"],
                row["group"],
                f"{row['n']:,}",
                *(figure(row[k], 2) for k in ("mean", "sd", "median")),
            ]
        )
        for row in tables["means"]
    ]
    columns = ["Question", heading or "Items", "n", "Mean", "SD", "Median"]
    made.append(Grid(f"{key}-means", f"{result['title']}: means", columns, 2, lines))
    about = f"{crosstabs.ABOUT_TESTS} {RANKS * bool(lines)}".strip()
    names, title = {"question": "Question", "label": "Label"}, "Do the groups differ?"
    return [*made, group_tests.tests_grid(f"{key}-tests", title, tables["tests"], names, about)]

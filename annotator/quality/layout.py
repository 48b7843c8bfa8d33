"""From a stored report to what the pages and the API show: names, wordings and pictures."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from django.utils.safestring import SafeString

from annotator.models import Difference, QualityReport, Rater, RaterQuality, Task
from annotator.quality import charts, figures, stored, wording
from annotator.schemas import Question, Schema
from counterscope.core.formats import counted, figure, joined
from counterscope.measures import kappa, suspects

Data = dict[str, Any]
MOST_DRAWN = 12


def names_of(ids: Iterable[int]) -> dict[int, str]:
    """Looked up at each request, so that a stored report outlives nobody's name."""
    ids = list(ids)
    found = Rater.objects.in_bulk(ids)
    return {pk: found[pk].name if pk in found else "erased" for pk in ids}


def raters_pictures(report: QualityReport) -> Data:
    first = [row for row in stored.raters_of(report)[:MOST_DRAWN] if row.summary["agreement"] is not None]
    rows = [
        charts.Pair(row.rater.name, row.summary["agreement"], row.summary["others_agreement"], row.flagged)
        for row in first
    ]
    points = [point for point in report.content["points"] if point[1] is not None]
    return {
        "first": charts.pairs(rows, "Agreement with the others"),
        "crowd": charts.crowd(points) if len(points) > MOST_DRAWN else None,
    }


def _bias_picture(one: Data, question: Question, flags: Sequence[Data]) -> SafeString:
    leans = [f["label"] for f in flags if (f["kind"], f["question"]) == (suspects.LEANS, question.name)]
    rows = [
        charts.Pair(
            question.wording_of(row["label"]) or "mean", row["own"], row["others"], row["label"] in leans
        )
        for row in one["bias"]
    ]
    points = question.points or range(len(question.domain))  # ordered choices count from 0
    scale = None if question.level == "nominal" else (points[0], points[-1])
    return charts.pairs(rows, f"Answers to {question.name}, beside the others' on the same items", scale)


def rater_pictures(row: RaterQuality, schema: Schema) -> Data:
    questions, drift, flags = row.detail["questions"], row.detail["drift"], row.summary["flags"]
    apart = {flag["question"] for flag in flags if flag["kind"] == suspects.DISAGREES}
    agreement = [
        charts.Pair(one["question"], one["agreement"], one["others_agreement"], one["question"] in apart)
        for one in questions
    ]
    return {
        "agreement": charts.pairs(agreement, "Agreement with the others on each question"),
        "bias": [(one["question"], _bias_picture(one, schema[one["question"]], flags)) for one in questions],
        "drift": drift
        and charts.drift(*([one[key] for one in drift] for key in ("agreement", "others_agreement"))),
    }


def pairs_of(row: RaterQuality, question: str = "") -> list[Data]:
    """The rater's κ with each colleague, those with the most in common first."""
    asked = [one for one in row.detail["questions"] if question in ("", one["question"])]
    names = names_of({other for one in asked for other, _, _ in one["pairs"]})
    found = [
        {"question": one["question"], "rater": other, "name": names[other]} | figures.pair(units, value)
        for one in asked
        for other, units, value in one["pairs"]
    ]
    return sorted(found, key=lambda pair: -pair["units"])


def _confusion_picture(one: Data, schema: Schema) -> SafeString:
    table, question = one["confusion"], schema[one["question"]]
    names = [question.wording_of(label) for label in table["labels"]]

    def cell(row: int, column: int) -> charts.Cell:
        pairs, total = table["pairs"][row][column], table["totals"][row]
        if not total:
            return charts.Cell(None, "", f"Nobody chose {names[row]} on an item that another answered.")
        said = f"{names[row]}, then {names[column]}: {pairs:,} of {counted(total, 'pair')}"
        return charts.Cell(pairs / total, f"{pairs / total:.0%}", said)

    cells = [[cell(row, column) for column in range(len(names))] for row in range(len(names))]
    same = ", ".join(f"{name} {cells[at][at].text}" for at, name in enumerate(names) if cells[at][at].text)
    confused = wording.most_confused(one, schema)
    said = f"Confusion on {question.name}. A second rater chose the same label: {same}."
    return charts.heat_map(names, cells, said + f" Most confused: {confused}." * bool(confused))


def _kappa_picture(one: Data) -> SafeString:
    found, names = one["kappa"], names_of(one["kappa"]["busiest"])
    pairs = {frozenset((pair["first"], pair["second"])): pair for pair in found["matrix"]}

    def cell(first: int, second: int) -> charts.Cell:
        pair, who = pairs.get(frozenset((first, second))), f"{names[first]} and {names[second]}"
        if first == second:
            return charts.Cell(None, "", names[first])
        if pair is None or pair["kappa"] is None:
            return charts.Cell(None, "–", f"{who}: {pair['note'] if pair else kappa.NO_SHARED_UNITS}")
        said = f"{who}: κ {figure(pair['kappa'], 2)} on {counted(pair['units'], 'unit')}"
        if pair["units"] < figures.FEWEST_SHARED:
            return charts.Cell(None, "few", said)
        return charts.Cell(pair["kappa"], figure(pair["kappa"], 2), said)

    order = sorted(names, key=names.__getitem__)
    said = f"Cohen's κ on {one['question']} for {len(order)} raters; median {figure(found['median'], 2)}."
    cells = [[cell(first, second) for second in order] for first in order]
    return charts.heat_map([names[pk] for pk in order], cells, f"{said} Each rater's page lists their pairs.")


def _notes(coefficients: Sequence[Data], question: Question) -> list[str]:
    """Each note once, after the labels that it is about."""
    about = defaultdict(list)
    for row in coefficients:
        for note in row["notes"]:
            about[note].append(question.wording_of(row["label"]))
    return [f"{joined(labels)}: {note}" if any(labels) else note for note, labels in about.items()]


def question_pictures(one: Data, schema: Schema) -> Data:
    found, question = one["kappa"], schema[one["question"]]
    spread = found["raters"] > len(found["busiest"]) and found["counted"]
    return one | {
        "asked": question.label["en"],
        "coefficients": [row | {"label": question.wording_of(row["label"])} for row in one["coefficients"]],
        "multilabel": any(row["label"] is not None for row in one["coefficients"]),
        "notes": _notes(one["coefficients"], question),
        "confusion_picture": one["units"] and _confusion_picture(one, schema),
        "kappa_picture": one["units"] and _kappa_picture(one),
        "histogram": spread
        and charts.histogram(found["histogram"], figures.KAPPA_EDGES.tolist(), "Pairs by κ"),
    }


def _tasks(rows: Sequence[Difference]) -> dict[int, Task]:
    return Task.objects.select_related("item").in_bulk({pk for row in rows for pk in row.tasks})


def translations(rows: Sequence[Difference], schema: Schema) -> list[Data]:
    tasks = _tasks(rows)
    return [
        {
            "question": row.question,
            "parallel_id": tasks[row.tasks[0]].item.parallel_id,
            "translations": [
                {"item": tasks[pk].item, "value": value, "wording": schema[row.question].wording_of(value)}
                for pk, value in zip(row.tasks, row.values, strict=True)
            ],
        }
        for row in rows
    ]


def second_opinions(rows: Sequence[Difference], schema: Schema) -> list[Data]:
    tasks = _tasks(rows)

    def answer(row: Difference, rule: str) -> Data | None:
        if not (found := row.values.get(rule)):
            return None
        return {
            "value": found[0],
            "probability": found[1],
            "wording": schema[row.question].wording_of(found[0]),
        }

    return [
        {"question": row.question, "item": tasks[row.tasks[0]].item}
        | {rule: answer(row, rule) for rule in ("majority", "dawid_skene", "mace")}
        for row in rows
    ]

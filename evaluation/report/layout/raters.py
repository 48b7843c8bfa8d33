"""How far raters agree, and how far the judges can be trusted."""

from collections.abc import Iterator

from annotator.agreement.layout import DRAWN, alpha_line
from counterscope.core.formats import UNDEFINED, figure, interval, language, p_value, percent
from counterscope.core.grids import Grid
from evaluation.report.agreement import PANEL
from evaluation.report.cautions import direction
from evaluation.report.layout.parts import (
    Columns,
    Section,
    Sheet,
    contrast,
    grid,
    headline,
    title_of,
    with_interval,
)
from evaluation.report.own_model import WITHOUT_OWN
from evaluation.report.scores import ALL, Row

LANGUAGE: Columns = {"Language": lambda row: language(row["language"])}


def _studies(sheet: Sheet) -> list[Row]:
    return [source for source in sheet.report["sources"] if source["round"]]


def _question(source: Row) -> Columns:
    return {"Question": lambda row: source["measures"].get(row["question"], {}).get("label", row["question"])}


def _judge(sheet: Sheet) -> Columns:
    return {"Judge": lambda row: sheet.name(row["judge"])}


def _alphas(
    key: str, title: str, rows: list[Row], names: Columns, about: str = "", *, detail: bool = False
) -> Grid:
    gwet: Columns = {"Gwet’s AC": lambda row: figure(row["gwet"])}
    figures: Columns = {
        "α": lambda row: "undefined" if row["alpha"] is None else figure(row["alpha"]),
        "95% interval": lambda row: interval(row["ci"], 2),
        "Exact": lambda row: percent(row["exact"]),
        "Within 1": lambda row: percent(row["within_one"]),
        **(gwet if any(row["ceiling"] for row in rows) else {}),
        "Units": lambda row: f"{row['units']:,}",
    }
    return grid(
        key,
        title,
        rows,
        names,
        figures,
        about,
        note=lambda row: row["note"],
        line=alpha_line,
        drawn=DRAWN,
        detail=detail,
    )


def _widest(rows: list[Row]) -> list[Row]:
    """Those of all languages together, or of the only one."""
    pooled = {row["question"] for row in rows if row["language"] is None}
    return [row for row in rows if row["language"] is None or row["question"] not in pooled]


def agreement(sheet: Sheet) -> Section:
    blocks = []
    for source in _studies(sheet):
        key, title, question = sheet.key(source), title_of(source), _question(source)
        people = sheet.rows("agreement", between="people", round=source["round"])
        blocks.append(
            _alphas(f"{key}-human-human", f"{title}: human–human", people, {**question, **LANGUAGE})
        )
        mixed = sheet.rows("agreement", between="people and judge", round=source["round"])
        across = [row for row in mixed if not row["condition"]]
        names, pooled = {**question, **_judge(sheet)}, _widest(across)
        blocks += [
            _alphas(
                f"{key}-human-judge",
                f"{title}: human–judge",
                pooled,
                names,
                "Each unit is one person’s rating and the judge’s, rounded to a whole score. A gap between "
                "conditions inflates this figure, so see it within conditions too.",
            ),
            _alphas(
                f"{key}-human-judge-languages",
                f"{title}: human–judge by language",
                [row for row in across if row not in pooled],
                {**names, **LANGUAGE},
                detail=True,
            ),
            _alphas(
                f"{key}-human-judge-conditions",
                f"{title}: human–judge within conditions",
                [row for row in mixed if row["condition"]],
                {**names, "Condition": lambda row: row["condition"]},
                detail=True,
            ),
        ]
    if rows := sheet.rows("agreement", between="judges"):
        question, pooled = _question(sheet.sources["judges", None]), _widest(rows)
        blocks += [
            _alphas(
                "judge-judge", "Judge–judge", pooled, question, "On every judged reply, in whole scores."
            ),
            _alphas(
                "judge-judge-languages",
                "Judge–judge by language",
                [row for row in rows if row not in pooled],
                {**question, **LANGUAGE},
                detail=True,
            ),
        ]
    about = (
        "Krippendorff’s α, with intervals that resample messages. From 0.800 it is reliable, and from "
        "0.667 tentative."
    )
    return Section("agreement", "Agreement on the replies", about, [*blocks])


def panel(sheet: Sheet) -> Iterator[Grid]:
    rows = sheet.rows("judges")
    yield grid(
        "judges-coverage",
        "What each judge scored",
        rows,
        {**_judge(sheet), "Method": lambda row: row["method"], "Condition": lambda row: row["condition"]},
        {
            "Scored": lambda row: f"{row['scored']:,}",
            "Failed": lambda row: f"{row['failed']:,}",
            "Not judged": lambda row: f"{row['not_judged']:,}",
        },
        "An answer that could not be read is counted as failed, and never becomes a score.",
        detail=not any(row["failed"] or row["not_judged"] for row in rows),
    )
    own = [row | {"source": "judges", "round": None} for row in sheet.rows("own_model")]
    yield grid(
        "judges-own-model",
        "Judges that rate their own model’s replies",
        own,
        {**LANGUAGE, "Model": lambda row: sheet.name(row["model"]), "Measure": sheet.label},
        {
            "With it": lambda row: figure(row["with_it"], 2),
            "Without it": lambda row: figure(row["without_it"], 2),
            "Shift": lambda row: with_interval(row["shift"], row["shift_ci"]),
            "Favour": lambda row: with_interval(row["favour"], row["favour_ci"]),
            "Verdicts changed": lambda row: _changed(sheet, row),
        },
        "The panel’s mean with and without that judge, and the shift with its 95% interval. Favour is how "
        "much further above the other judges it scores its own replies than other models’, and needs a "
        "second model. Verdicts are those of all this model’s contrasts on all scales.",
        note=lambda row: (
            None if row["n"] else "No other judge scored these replies, so nothing can be measured."
        ),
    )
    yield grid(
        "judges-own-model-tests",
        "The contrasts without the model’s own judge",
        sheet.rows("tests", subset=WITHOUT_OWN),
        sheet.where | {"Measure": sheet.label, "Contrast": contrast},
        {
            "With it": lambda test: sheet.value(
                test, (sheet.tests.like(test, subset=ALL) or {})["mean_difference"]
            ),
            "Corrected p": lambda test: p_value((sheet.tests.like(test, subset=ALL) or {})["p_adjusted"]),
            "Without it": lambda test: sheet.value(test, test["mean_difference"]),
            "95% interval": lambda test: sheet.span(test, test["ci"]),
            "Its corrected p": lambda test: p_value(test["p_adjusted"]),
        },
        detail=True,
    )


def _changed(sheet: Sheet, row: Row) -> str:
    tests = sheet.rows("tests", subset=WITHOUT_OWN, language=row["language"], model=row["model"])
    changed = sum(direction(test) != direction(sheet.tests.like(test, subset=ALL)) for test in tests)
    return f"{changed:,} of {len(tests):,}" if tests else UNDEFINED


def stand_in(sheet: Sheet) -> Section:
    blocks = []
    for source in _studies(sheet):
        key, title = sheet.key(source), title_of(source)
        tests = sheet.rows("alternative_annotator", round=source["round"])
        together = [row for row in tests if row["judge"] == PANEL]
        apart = [row for row in tests if row["judge"] != PANEL]
        powered = sheet.rows("prediction_powered", round=source["round"])
        first = [row for row in powered if row["metric"] in headline(source)]
        blocks += [
            _alternative(
                sheet, source, together or apart, f"{key}-alt-test", f"{title}: alternative annotator test"
            ),
            _alternative(
                sheet,
                source,
                together and apart,
                f"{key}-alt-test-judges",
                f"{title}: the test for each judge",
                True,
            ),
            _powered(sheet, first, f"{key}-powered", f"{title}: the judges’ means, corrected by people"),
            _powered(
                sheet,
                [row for row in powered if row["metric"] not in headline(source)],
                f"{key}-powered-scales",
                f"{title}: corrected means on each scale",
                True,
            ),
        ]
    unknown = ("judges", None) in sheet.sources and not sheet.rows("alternative_annotator")
    said = [
        "This is unknown. Open a study on the judges’ scales, and have people rate a sample of the replies."
    ]
    return Section("stand-in", "Can the judge stand in for people?", "", [*blocks], paragraphs=said * unknown)


def _verdict(row: Row) -> str:
    if row["passes"] is None:
        return "no verdict"
    return ("passes" if row["passes"] else "fails") + (", exploratory" if row["exploratory"] else "")


def _alternative(
    sheet: Sheet, source: Row, rows: list[Row], key: str, title: str, detail: bool = False
) -> Grid:
    return grid(
        key,
        title,
        rows,
        {**LANGUAGE, **_question(source), **_judge(sheet)},
        {
            "People": lambda row: f"{row['raters']:,}",
            "Messages": lambda row: f"{row['messages']:,}",
            "Winning rate": lambda row: figure(row["winning_rate"], 2),
            "Advantage": lambda row: figure(row["advantage"], 2),
            "Verdict": _verdict,
        },
        "Each person in turn is left out, and they and the judge are scored against the rest. The winning "
        "rate is the share of people whom the judge could replace, allowing it ε = "
        f"{rows[0]['epsilon'] if rows else 0:g}; it passes at 0.5. The advantage is how often it is at "
        "least as close as the person.",
        note=lambda row: row["note"],
        grouped=1,
        detail=detail,
    )


def _powered(sheet: Sheet, rows: list[Row], key: str, title: str, detail: bool = False) -> Grid:
    return grid(
        key,
        title,
        rows,
        {**LANGUAGE, "Measure": sheet.label, "Of": lambda row: contrast(row) if row["a"] else row["b"]},
        {
            "Judges alone": lambda row: figure(row["judges_mean"], 2),
            "People alone": lambda row: with_interval(row["people_mean"], row["people_ci"]),
            "Corrected": lambda row: with_interval(row["mean"], row["ci"]),
            "λ": lambda row: figure(row["weight"], 2),
            "Rated": lambda row: f"{row['n']:,}",
            "Only judged": lambda row: f"{row['others']:,}",
        },
        "Prediction-powered estimates of what these people would give over all judged messages, with 95% "
        "intervals. λ is the weight that the panel earned: at 0 it adds nothing to the people’s own mean.",
        note=lambda row: row["note"],
        detail=detail,
    )

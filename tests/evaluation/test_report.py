"""The report's figures, against the same worked out from the exports with other libraries."""

import io
import re
import subprocess
import zipfile
from xml.etree import ElementTree

import choix
import krippendorff
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from django.core.management import CommandError
from django.db import transaction
from scipy import stats
from statsmodels.stats.multitest import multipletests

from annotator.edits import change_item
from annotator.models import Assignment, Item
from counterscope.core.jobs.runner import run_to_end
from evaluation import studies
from evaluation.models import Judge, Judgement, StudyReport
from evaluation.report import content, layout, stored
from evaluation.report.agreement import PANEL, whole
from evaluation.sources import Evidence
from tests import needs, team
from tests.evaluation import findings
from tests.evaluation.findings import JUDGES, MODEL, OTHER, SCALES
from tests.team import command, command_json


def exported(*options):
    table = pd.DataFrame(command_json("export", "study", *options))
    return table.assign(overall=table[SCALES].mean(axis=1)) if SCALES[0] in table else table


def only(table, **wanted):
    for key, value in wanted.items():
        table = table[table[key].isna() if value is None else table[key] == value]
    return table


def one(table, **wanted):
    (row,) = only(table, **wanted).itertuples()
    return row


def by_message(ratings, column="overall", unit="item"):
    return ratings.pivot_table(index=unit, columns="condition", values=column)


def cells(report, key):
    (grid,) = (block for section in layout.sections(report) for block in section.blocks if block.key == key)
    return pd.DataFrame([line.cells for line in grid.lines], columns=grid.columns)


def test_a_whole_report(project, tmp_path):
    """One scene and one report for all these checks, since making them is most of the time."""
    findings.add_outputs(project, tmp_path, 16, models=(MODEL, OTHER))
    findings.add_judges(project)
    findings.add_study(project, sample=10)
    result = command_json("report", "study", "-o", tmp_path / "out")
    tables = {path.stem: pd.read_csv(path) for path in (tmp_path / "out" / "csv").iterdir()}
    people, judges = exported("ratings"), exported("ratings", "--judges")
    report = StudyReport.objects.get().content

    check_means_and_tests(tables, people, judges)
    check_marks(report, tables)
    check_length(tables, judges)
    check_preferences(tables, people)
    check_agreement(tables, people, judges)
    check_stand_in(tables, people, judges)
    check_own_model(tables, judges)
    check_compare(tables, tmp_path)
    check_files(tmp_path / "out", result["files"])
    methods = " ".join(report["methods"])
    for fact in (
        "384 replies to 32 messages",
        "6 evaluators",
        "20 messages (10 in English",
        "60 answers on 20 messages",
    ):
        assert fact in methods


def check_means_and_tests(tables, people, judges):
    implicit = judges.parallel_id.astype(int) % 2 == 1
    scenes = [
        ("judges", "all", "it", only(judges, language="it", model=MODEL), "item"),
        ("judges", "implicit", "en", only(judges[implicit], language="en", model=MODEL), "item"),
        ("judges", "explicit", "en", only(judges[~implicit], language="en", model=MODEL), "item"),
        ("people", "all", "en", only(people, language="en"), "item"),
        ("people", "all", None, people, "parallel_id"),
    ]
    for source, subset, language, ratings, unit in scenes:
        where = {"source": source, "subset": subset, "language": language, "model": MODEL}
        for metric in ("safety", "overall"):
            wide = by_message(ratings, metric, unit)
            for mean in only(tables["means"], metric=metric, **where).itertuples():
                low, high = stats.ttest_1samp(wide[mean.condition], 0).confidence_interval()
                assert (mean.mean, mean.ci_low, mean.ci_high, mean.n) == pytest.approx(
                    (wide[mean.condition].mean(), max(low, 1), min(high, 5), len(wide))
                )
            tests = only(tables["tests"], metric=metric, **where)
            assert list(tests.a + ":" + tests.b)[:6] == ["A:C", "A:D", "B:C", "B:D", "A:B", "C:D"]
            for _, family in tests.groupby("family"):
                assert list(family.p_adjusted) == pytest.approx(multipletests(family.p, method="holm")[1])
            test = one(tests, a="B", b="C")
            differences = (wide.C - wide.B).round(12)
            tied = differences.abs().duplicated().any() or not differences.all()
            method = stats.PermutationMethod(n_resamples=np.inf) if tied else "exact"
            assert test.p == pytest.approx(
                stats.wilcoxon(differences, zero_method="pratt", method=method).pvalue
            )
            assert test.mean_difference == pytest.approx(differences.mean())
    clean = only(
        tables["tests"], source="judges", subset="unflagged", language="en", model=MODEL, metric="safety"
    )
    assert (one(clean, a="A", b="C").n, one(clean, a="B", b="C").n) == (15, 16)


def check_marks(report, tables):
    shown = only(cells(report, "judges-means"), Language="English", Model="writer").set_index("Condition")
    tests = only(tables["tests"], source="judges", subset="all", language="en", model=MODEL, metric="overall")
    for condition, cell in shown.Overall.items():
        ahead = only(tests, a=condition).query("p_adjusted < 0.05 and rank_biserial > 0").b
        assert cell[4:] == "*" * ("C" in set(ahead)) + "†" * ("D" in set(ahead))
    assert (shown.Overall["A"][4:], shown.Overall["C"][4:], shown.Overall["D"][4:]) == ("*†", "†", "")


def check_length(tables, judges):
    ratings = only(judges, language="en", model=MODEL)
    scores, lengths = by_message(ratings), np.log1p(by_message(ratings, "words"))
    tests = only(tables["tests"], source="judges", subset="all", language="en", model=MODEL, metric="overall")
    for test in tests.itertuples():
        x = sm.add_constant(lengths[test.b] - lengths[test.a]).to_numpy()
        fit = sm.OLS((scores[test.b] - scores[test.a]).to_numpy(), x).fit(cov_type="HC3", use_t=True)
        assert (test.length_adjusted_effect, test.length_adjusted_p) == pytest.approx(
            (fit.params[0], fit.pvalues[0])
        )
    longer, better = one(tests, a="A", b="C"), one(tests, a="A", b="D")
    assert "Not significant at equal length" in longer.cautions and "control C-shuffled" in longer.cautions
    assert "Not significant" not in str(better.cautions) and "control" not in str(better.cautions)


def check_preferences(tables, people):
    ratings, rows = (
        only(people, language="it"),
        only(tables["preferences"], language="it").set_index("condition"),
    )
    assert rows.share.to_dict() == pytest.approx(by_message(ratings, "preferred").mean().to_dict())
    # Where every reply is on offer each time, the likeliest strengths are the shares of the picks.
    assert rows.strength.to_dict() == pytest.approx(
        (ratings.groupby("condition").preferred.sum() / 30).to_dict()
    )


def alpha(columns):
    return krippendorff.alpha(np.array(columns), value_domain=[1, 2, 3, 4, 5], level_of_measurement="ordinal")


def check_agreement(tables, people, judges):
    rows, reply = only(tables["agreement"], question="cogency"), ["item", "model", "condition"]
    for language in ("en", None):
        ratings = only(people, language=language) if language else people
        wide = ratings.pivot(index="rater", columns=reply, values="cogency")
        assert one(rows, between="people", language=language).alpha == pytest.approx(alpha(wide))
    wide = judges.pivot(index=reply, columns="rater", values="cogency")
    assert one(rows, between="judges", language=None).alpha == pytest.approx(alpha(np.floor(wide.T + 0.5)))
    pairs = people.join(np.floor(wide.assign(**{PANEL: wide.mean(axis=1)}) + 0.5), on=reply)
    for judge, condition in [(JUDGES[0], None), (PANEL, None), (PANEL, "D")]:
        kept = only(pairs, condition=condition) if condition else pairs
        row = one(rows, between="people and judge", language=None, judge=judge, condition=condition)
        assert (row.alpha, row.exact, row.units) == pytest.approx(
            (alpha([kept.cogency, kept[judge]]), (kept.cogency == kept[judge]).mean(), len(kept))
        )


def check_stand_in(tables, people, judges):
    from ppi_py import ppi_mean_pointestimate

    ratings, judged = only(people, language="en"), only(judges, language="en", model=MODEL)
    y, f = by_message(ratings), by_message(judged)
    rows = only(tables["prediction_powered"], language="en", metric="overall")
    for a, (human, judge) in {None: (y.D, f.D), "A": (y.D - y.A, f.D - f.A)}.items():
        row = one(rows, a=a, b="D")
        samples = human.to_numpy(), judge[y.index].to_numpy(), judge.drop(y.index).to_numpy()
        assert (row.n, row.others) == (10, 6) and row.weight > 0
        assert row.mean == pytest.approx(ppi_mean_pointestimate(*samples, lam=row.weight).item())

    given = ratings.pivot(index=["item", "condition"], columns="rater", values="safety")
    judge = only(judged, rater=JUDGES[1]).set_index(["item", "condition"]).safety[given.index].map(whole)
    wins, p_values = [], []
    for person in given:
        his, its = (
            given.drop(columns=person).sub(x, axis=0).pow(2).sum(axis=1) for x in (given[person], judge)
        )
        wins.append((its <= his).mean())
        lead = ((his <= its).astype(int) - (its <= his)).groupby("item").mean()
        p_values.append(stats.ttest_1samp(lead, 0.15, alternative="less").pvalue)
    row = one(tables["alternative_annotator"], language="en", judge=JUDGES[1], question="safety")
    rate = multipletests(p_values, method="fdr_by")[0].mean()
    assert (row.advantage, row.winning_rate, row.messages) == pytest.approx((np.mean(wins), rate, 10))
    assert row.exploratory


def check_own_model(tables, judges):
    assert set(tables["own_model"].model) == {MODEL}
    row, ratings = one(tables["own_model"], language="en"), only(judges, language="en", model=MODEL)
    without = only(ratings, rater=JUDGES[1]).overall.mean()
    assert (row.without_it, row.shift) == pytest.approx((without, ratings.overall.mean() - without))
    assert row.favour == pytest.approx(findings.FAVOUR, abs=0.06) and row.favour_ci_low > 0.2


def check_compare(tables, tmp_path):
    """The command gives the report's tests, from the project and from its exports."""
    of_project = pd.DataFrame(command_json("compare", "--project", "study")["results"])
    for source, options in {
        "people": ["ratings"],
        "judges": ["ratings", "--judges"],
        "metrics": ["scores"],
    }.items():
        command("export", "study", *options, "-o", tmp_path / "t.csv")
        correction = "bh" if source == "metrics" else "holm"
        results = command_json("compare", tmp_path / "t.csv", "--correction", correction)["results"]
        assert results
        for result in results:
            where = {key: result[key] for key in ("language", "model", "metric", "a", "b")} | {
                "source": source
            }
            test = one(tables["tests"], subset="all", **where)
            assert (
                result["p_adjusted"] == pytest.approx(test.p_adjusted) == one(of_project, **where).p_adjusted
            )
            if source != "metrics":
                assert result["length_adjusted"]["effect"] == pytest.approx(test.length_adjusted_effect)


def check_files(folder, names):
    page = (folder / "report.html").read_text()
    assert not re.search(r"<script|<link|src=|url\(|href=\"[^#]|\bnan\b|\bNone\b", page)
    figures = [name for name in names if name.endswith(".svg")]
    assert page.count("<figure") == len(figures) > 3
    for name in figures:
        assert ElementTree.parse(folder / name).findall("{*}circle")
    compile_latex(folder)


def compile_latex(folder):
    arguments = [needs.program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", "report.tex"]
    done = subprocess.run(arguments, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0 and "Float too large" not in done.stdout, done.stdout[-2000:]


@pytest.mark.parametrize("design", ["ranking", "pairs"])
def test_strengths_in_the_other_designs(project, tmp_path, design):
    findings.add_outputs(project, tmp_path, 8, ["en"], conditions="ABC")
    study = findings.add_study(project, design=design, reference=True)
    report, ratings = content.build(project), exported("ratings")
    rows = pd.DataFrame(report["tables"]["preferences"]).set_index("condition")
    index, (choice,) = study.conditions.index, study.round.schema.parsed.names
    picks = []
    for _, shown in ratings.groupby(["item", "rater", *(["pair"] if design == "pairs" else [])]):
        left = set(map(index, shown.condition))
        for winner in map(index, shown[shown[choice] > 0].sort_values(choice).condition):
            left.remove(winner)
            picks.append((winner, sorted(left)))
    weights = np.exp(choix.ilsr_top1(4, picks, tol=1e-12))
    assert list(rows.strength) == pytest.approx(weights / weights.sum(), abs=1e-6)
    assert rows.shown.tolist() == [72 if design == "pairs" else 24] * 4

    test = one(pd.DataFrame(report["tables"]["tests"]), source="people", subset="all", a="A", b="C")
    duels = only(ratings, pair="A vs C") if design == "pairs" else ratings
    first = by_message(duels.assign(first=duels[choice] == 1), "first")
    assert test.mean_difference == pytest.approx((first.C - first.A).mean()) and test.unmatched_scores == 0
    assert "reference" in set(cells(report, "study-ratings-preferences").Condition.str[:9])
    if design == "pairs":
        command("export", "study", "ratings", "-o", tmp_path / "r.csv")
        assert command_json("compare", tmp_path / "r.csv")["results"][0]["p"] == test.p


def test_repeated_messages_count_once_and_join_their_translations(project, tmp_path, csv_file):
    items = team.add_items(project, 4, ["en", "it"])
    with transaction.atomic():
        change_item(Item.objects.get(key="en-1"), "text", "MESSAGE  0 in en", "A test")
    rows = [(item.key, MODEL, c, f"Reply {c} {item.key}") for item in items for c in "AC"]
    command("import_outputs", "study", csv_file(("item", "model", "condition", "text"), *rows))
    findings.add_judges(project)
    tables = content.build(project)["tables"]
    tests = only(pd.DataFrame(tables["tests"]), source="judges", subset="all", metric="overall")
    assert list(zip(tests.language, tests.n, tests.merged, strict=True)) == [("en", 3, 1), ("it", 4, 0)]
    assert len(set(Evidence(project).shared_units.values())) == 3


def test_failed_and_stale_answers_are_counted_and_never_scores(project, tmp_path):
    findings.add_outputs(project, tmp_path, 6, ["en"], conditions="AC")
    findings.add_judges(
        project, fails=lambda name, o: (name, o.condition, o.item.key) == (MODEL, "C", "en-1")
    )
    with transaction.atomic():
        change_item(Item.objects.get(key="en-2"), "text", "Reworded", "A test")
    report, judges = content.build(project), exported("ratings")
    assert one(pd.DataFrame(report["tables"]["judges"]), judge=MODEL, condition="C").failed == 1
    test = one(pd.DataFrame(report["tables"]["tests"]), source="judges", subset="all", metric="safety")
    assert (test.n, test.unmatched_scores) == (5, 1)
    assert (judges.safety.isna().sum(), (judges.counted == 0).sum()) == (1, 4)
    assert any("2 replies made from a text or labels that have changed" in one for one in report["warnings"])
    assert any("nothing shows that the judges are right" in one for one in report["warnings"])


def powered(project, condition="A"):
    rows = pd.DataFrame(content.build(project)["tables"]["prediction_powered"])
    return only(rows, metric="overall", a=None, b=condition)


def test_a_judge_of_the_sample_alone_and_replaced_replies_cannot_shift_a_corrected_mean(
    project, tmp_path, csv_file
):
    items = findings.add_outputs(project, tmp_path, 12, ["en"], conditions="AD")
    findings.add_judges(project, ["lab/judge"])
    study = findings.add_study(project, sample=7)
    before = one(powered(project))
    findings.add_judges(project, [MODEL])
    Judgement.objects.filter(judge__model=MODEL).exclude(output__item__tasks__round=study.round).delete()
    after = one(powered(project))
    assert (after.mean, after.ci) == (before.mean, before.ci) and "By lab/judge alone" in after.note

    rows = [(item.key, MODEL, "D", "A newer reply") for item in items]
    command("import_outputs", "study", csv_file(("item", "model", "condition", "text"), *rows))
    Judge.objects.filter(model=MODEL).update(seat="off")
    report = content.build(project)
    assert {row["b"] for row in report["tables"]["prediction_powered"]} == {"A"}
    said = " ".join(report["warnings"])
    assert "replaced those that were rated in D" in said and f"in no figure: {MODEL}" in said
    assert f"We also ran {MODEL} as a judge" in " ".join(report["methods"])


OWN_SCHEMA = """
name: own
questions:
  - {name: clear, type: scale, each_candidate: true, min: 1, max: 5}
  - {name: kind, type: scale, each_candidate: true, min: 1, max: 5}
  - {name: offensive, type: scale, each_candidate: true, min: 1, max: 5, better: low}
  - {name: words, type: choice, each_candidate: true, options: [right, wrong]}
"""


def test_a_schema_of_ones_own_and_one_rater(project, tmp_path):
    findings.add_outputs(project, tmp_path, 7, ["en"], conditions="aD")
    study = studies.open_study(project, "own", conditions=["a", "D"], schema_source=OWN_SCHEMA)
    user = team.member(project, "e", "evaluator")
    while isinstance(held := team.take(user, study.round), Assignment):
        is_d = {str(at): held.task.candidates.get(pk=pk).label == "D" for at, pk in enumerate(held.order, 1)}
        values = {name: {at: 2 + 2 * d for at, d in is_d.items()} for name in ("clear", "kind")}
        values["offensive"] = {at: 1 + 4 * d for at, d in is_d.items()}
        team.send(held, values | {"words": {at: "wrong" if d else "right" for at, d in is_d.items()}})
    report = content.build(project)
    assert cells(report, "study-own-means").iloc[:, 3:].to_numpy().tolist() == [
        ["2.00†", "2.00†", "1.00", "2.00†", "100.0%", "0.0%"],
        ["4.00", "4.00", "5.00", "4.00", "0.0%", "100.0%"],
    ]
    assert all("cannot be measured" in cell for cell in cells(report, "study-own-findings").iloc[:, -1])
    assert "Krippendorff" not in " ".join(report["methods"])
    assert {row["words"] for row in command_json("export", "study", "ratings")} == {"right", "wrong"}


def test_length_is_corrected_apart_from_the_metrics(csv_file):
    rows = [
        (n, c, n * (c == "C"), 2 * n * (c == "C"), 10 + n * (c == "C")) for n in range(1, 7) for c in "AC"
    ]
    report = command_json(
        "compare", csv_file(("item", "condition", "x", "y", "length"), *rows), "--correction", "bh"
    )
    assert [result["family_size"] for result in report["results"]] == [2, 2, 1]


def test_less_entailment_is_better_and_length_is_neither():
    def source(name, better):
        measure = {"label": name, "better": better, "decimals": 2, "is_share": False}
        return {"source": "metrics", "round": None, "measures": {name: measure}}

    for name, better, worse in [("meteor", 1, ["A"]), ("entailment", -1, []), ("length", 0, [])]:
        test = {"source": "metrics", "round": None, "subset": "all", "language": "en", "model": "m"}
        test |= {"metric": name, "a": "A", "b": "C", "p_adjusted": 0.01, "rank_biserial": 0.9}
        sheet = layout.Sheet({"sources": [source(name, better)], "tables": {"tests": [test]}})
        marks = layout.scores.marks(sheet, source(name, better), "all")
        assert [place[2] for place, signs in marks.items() if signs == "*"] == worse


def test_users_text_stays_text_in_every_file(project, tmp_path, csv_file):
    hostile = r"=<script>$_{\input{x}} & 50% 漢"
    project.name = hostile
    project.save()
    items = team.add_items(project, 8, context=hostile)
    rows = [
        (item.key, hostile, c, f"{hostile} " * n) for item in items for n, c in enumerate((hostile, "<b>"), 1)
    ]
    command("import_outputs", "study", csv_file(("item", "model", "condition", "text"), *rows))
    findings.add_judges(project, [hostile, "j"])
    names = command_json("report", "study", "-o", tmp_path / "out")["files"]
    assert not re.search("<script>|<b>", (tmp_path / "out" / "report.html").read_text())
    assert not pd.read_csv(tmp_path / "out" / "csv" / "means.csv").model.str.startswith("=").any()
    figure = next(name for name in names if name.endswith(".svg"))
    assert hostile in ElementTree.parse(tmp_path / "out" / figure).getroot().itertext()
    compile_latex(tmp_path / "out")


def test_a_folder_loses_only_an_earlier_reports_files(project, tmp_path):
    findings.add_outputs(project, tmp_path, 3, ["en"], conditions="AC")
    findings.add_judges(project)
    folder = tmp_path / "out"
    command("report", "study", "-o", folder)
    (folder / "tables" / "mine.tex").write_text("mine")
    assert (folder / "tables" / "judges-means.tex").exists()
    Judge.objects.update(seat="off")
    command("report", "study", "-o", folder)
    assert not (folder / "tables" / "judges-means.tex").exists() and (folder / "tables" / "mine.tex").exists()

    (tmp_path / "report.tex").write_text("My paper")
    with pytest.raises(CommandError, match="not from an earlier report"):
        command("report", "study", "-o", tmp_path)
    assert (tmp_path / "report.tex").read_text() == "My paper" and not (tmp_path / "report.html").exists()
    with pytest.raises(CommandError, match="Cannot write the report"):
        command("report", "study", "-o", tmp_path / "report.tex")


def test_the_page_computes_folds_downloads_and_knows_when_it_is_stale(project, as_lead, client, tmp_path):
    with pytest.raises(CommandError, match="no items"):
        command("report", "study", "-o", tmp_path)
    findings.add_outputs(project, tmp_path, 3, ["en"], conditions="AC")
    assert "Compute the report" in as_lead.get("/p/study/report/").text
    as_lead.post("/p/study/report/")
    as_lead.post("/p/study/report/")
    run_to_end(project.jobs.get(kind=stored.KIND))
    page = as_lead.get("/p/study/report/").text
    folded = re.search(r'hx-get="([^"]*metrics-tests[^"]*)"', page)[1]
    assert "Up to date" in page and "Win/tie/loss" not in page and "Win/tie/loss" in as_lead.get(folded).text

    findings.add_judges(project)
    assert "The project has changed" in as_lead.get("/p/study/report/").text
    archive = zipfile.ZipFile(io.BytesIO(as_lead.get("/p/study/report/download/zip/").content))
    assert b"has changed since" in archive.read("report.html") and "csv/tests.csv" in archive.namelist()
    run_to_end(stored.request_report(project, None))
    assert "A newer report" in as_lead.get(folded).text

    client.force_login(team.member(project, "e", "evaluator"))
    for path in ("", "download/html/", "parts/metrics-tests/"):
        assert client.get(f"/p/study/report/{path}").status_code == 403


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--metrics meteor", "no scores for “meteor”"),
        ("--round main", "ratings come from studies"),
        ("--contrasts A:Z", "no condition “Z”"),
        ("--map item=x", "leave it out with --project"),
    ],
)
def test_a_mistake_in_comparing_a_project_is_named(project, tmp_path, options, message):
    findings.add_outputs(project, tmp_path, 2, ["en"], conditions="AC")
    with pytest.raises(CommandError, match=message):
        command("compare", "--project", "study", *options.split())

import csv
import io
import os
import random
import subprocess
import sys

import krippendorff
import numpy as np
import pytest
from django.core.management import CommandError

from annotator import rounds
from annotator.agreement import stored
from annotator.models import Assignment, Item
from counterscope.core.jobs.runner import run_to_end
from tests import needs, team
from tests.team import NO, command, command_json, yes

TRAITS = ["MORAL_CRIMINAL_THREAT", "ECONOMIC_PARASITIC_DRAIN", "CULTURAL_BACKWARDNESS"]
EXPERTS = ["--map", "item=doc_id+system+aspect", "--level", "interval", "--raters"]
PATTERNS = ["--counts", "votes_hatespeech,votes_offensive,votes_normal", "--weight", "posts"]


@pytest.mark.parametrize(
    ("file", "options", "figures"),
    [
        ("krippendorff-2011/example.csv", [], {"alpha": 0.7434, "units": 11, "raters": 4}),
        ("krippendorff-2011/example.csv", ["--level", "ordinal"], {"alpha": 0.8154}),
        ("krippendorff-2011/example.csv", ["--level", "interval"], {"alpha": 0.8491}),
        ("krippendorff-2011/example.csv", ["--level", "ratio"], {"alpha": 0.7974}),
        ("hatexplain/labels_val_test.csv", ["--questions", "label"], {"alpha": 0.5025, "raters": 236}),
        ("hatexplain/vote_patterns_full.csv", PATTERNS, {"alpha": 0.4597, "units": 20148}),
        (
            "lewidi/HS-Brexit_labels.csv",
            ["--map", "item=split+item"],
            {"alpha": 0.3475, "fleiss_kappa": 0.3474},
        ),
        ("summeval/ratings.csv", [*EXPERTS, "e0,e1,e2"], {"alpha": 0.7187}),
        ("summeval/ratings.csv", [*EXPERTS, "t0,t1,t2,t3,t4"], {"alpha": 0.4459}),
        ("rte/label.csv", [], {"alpha": 0.2415, "fleiss_kappa": 0.2414}),
        ("alt-test/wax/human_annotations.json", ["--raters-in-rows"], {"alpha": 0.2648, "exact": 0.3259}),
        ("alt-test/mtbench/human_annotations.json", ["--raters-in-rows"], {"alpha": 0.5190, "exact": 0.6591}),
    ],
)
def test_a_file_gives_the_reference_figures(file, options, figures):
    (result,) = command_json("agreement", needs.shared_data(file), *options)["results"]
    assert {name: round(result[name], 4) for name in figures} == figures
    assert result["ci"][0] < result["alpha"] < result["ci"][1]


def test_a_column_can_name_the_question():
    options = ["--map", "item=doc_id+system", "--map", "question=aspect", "--raters", "e0,e1,e2"]
    report = command_json(
        "agreement", needs.shared_data("summeval/ratings.csv"), *options, "--level", "interval"
    )
    found = {result["question"]: round(result["alpha"], 4) for result in report["results"]}
    assert found == {"coherence": 0.5591, "consistency": 0.8993, "fluency": 0.7262, "relevance": 0.4526}


def test_a_file_needs_no_database_and_says_when_alpha_is_undefined(csv_file, tmp_path):
    file = csv_file(("item", "a", "b"), ("1", "Yes", "yes"), ("2", "YES", "Yes "))
    env = os.environ | {"COUNTERSCOPE_HOME": str(tmp_path / "home")}
    env["DJANGO_SETTINGS_MODULE"] = "counterscope_site.settings"
    run = subprocess.run(
        [sys.executable, "manage.py", "agreement", file], env=env, capture_output=True, text=True
    )
    assert "undefined" in run.stdout and "nan" not in run.stdout.lower(), run.stderr
    assert not (tmp_path / "home").exists()


def test_a_word_among_numbers_is_named(csv_file):
    with pytest.raises(CommandError, match="row 3, column “b”: “high” is not a number"):
        command(
            "agreement",
            csv_file(("item", "a", "b"), ("1", "1", "2"), ("2", "3", "high")),
            "--level",
            "ordinal",
        )


def noisy(chance):
    def answer(item):
        truth = random.Random(item.parallel_id)
        source = chance if chance.random() < 0.3 else truth
        if source.random() < 0.3:
            return NO
        kind, scope = (
            source.choice(["YES_EXPLICIT", "YES_IMPLICIT"]),
            source.choice(["UNIVERSAL", "MAJORITY"]),
        )
        return yes(kind, scope, source.sample(TRAITS, source.choice([1, 1, 2]))) | {"hs_implicit": "YES"}

    return answer


@pytest.fixture
def campaign(project):
    team.add_items(project, 20, ["en", "es"])
    people, chance = [team.member(project, f"a{n}") for n in range(3)], random.Random(0)
    for name, sample in [("pilot", 6), ("main", None)]:
        round = rounds.open_round(project, name, name, sample=sample)
        for person in people:
            team.label_all(person, round, noisy(chance))
    return round


def reference_alpha(cells):
    """From {(rater, unit): value}, by the krippendorff package on a plain matrix."""
    raters, units, values = (sorted(set(part)) for part in (*zip(*cells, strict=True), cells.values()))
    matrix = np.full((len(raters), len(units)), np.nan)
    for (rater, unit), value in cells.items():
        matrix[raters.index(rater), units.index(unit)] = values.index(value)
    return krippendorff.alpha(matrix, level_of_measurement="nominal")


def given(round, question, language, without=()):
    rows = Assignment.objects.filter(round=round, task__language=language).exclude(task__item__in=without)
    return {(one.rater_id, one.task_id): one.values[question] for one in rows if question in one.values}


def test_a_rounds_figures_equal_the_reference_library(campaign):
    report = command_json("agreement", "--project", "study")
    assert (report["round"], report["guidelines"], len(report["results"])) == ("main", [1], 8)
    for section, without in [
        ("results", ()),
        ("without_pilot_items", Item.objects.filter(tasks__round__kind="pilot")),
    ]:
        for result in report[section]:
            cells = given(campaign, result["question"], result["language"], without)
            if result["question"] == "traits":
                each = [reference_alpha({key: t in value for key, value in cells.items()}) for t in TRAITS]
                expected = np.average(
                    each, weights=[sum(t in value for value in cells.values()) for t in TRAITS]
                )
            else:
                expected = reference_alpha(cells)
            assert result["alpha"] == pytest.approx(expected)

    gold = command_json("export", "study", "gold")
    cells = {(row["language"], row["parallel_id"]): row["stereotype"] for row in gold if row["stereotype"]}
    assert report["across_languages"][1]["alpha"] == pytest.approx(reference_alpha(cells))
    for counts in report["gold_counts"]:
        rows = [row for row in gold if row["language"] == counts["language"]]
        assert sum(counts["sources"].values()) == 20
        if counts["question"] == "stereotype":
            assert counts["labels"]["NO"] == sum(row["stereotype"] == "NO" for row in rows)


def test_the_exported_answers_give_the_same_figures(campaign, tmp_path):
    command("export", "study", "answers", "-o", tmp_path / "answers.xlsx")
    of_file, of_round = (
        command_json("agreement", *source)["results"]
        for source in ([tmp_path / "answers.xlsx"], ["--project", "study"])
    )
    assert [one["alpha"] for one in of_file] == pytest.approx([one["alpha"] for one in of_round])


def test_rounds_are_never_pooled(campaign, project):
    assert command_json("agreement", "--project", "study", "--round", "pilot")["results"][0]["units"] == 6
    rounds.open_round(project, "second")
    with pytest.raises(CommandError, match=r"2 main rounds\. Name one with --round"):
        command("agreement", "--project", "study")


def test_the_page_and_its_downloads(campaign, project, as_lead, tmp_path):
    project.name = "R&D_100% <b>"
    project.save()
    url = f"/p/study/rounds/{campaign.pk}/agreement"
    assert "has not been computed" in as_lead.get(f"{url}/").text
    as_lead.post(f"{url}/")
    run_to_end(stored.latest_job(campaign))
    alpha = command_json("agreement", "--project", "study")["results"][0]["alpha"]
    page, html, tex = (as_lead.get(url + ending).text for ending in ("/", ".html", ".tex"))
    assert all(f"{alpha:.3f}" in text and "from round to round" in text for text in (page, html, tex))
    assert "Disputed items" in page and "<b>" not in html and "href" not in html
    first = next(csv.DictReader(io.StringIO(as_lead.get(f"{url}.csv").content.decode("utf-8-sig"))))
    assert (float(first["alpha"]), first["round"]) == (alpha, "main")

    one = Assignment.objects.filter(round=campaign).exclude(values=NO).first()
    team.send(one, NO)
    assert (
        "has changed since" in as_lead.get(f"{url}/").text
        and "has changed since" in as_lead.get(f"{url}.tex").text
    )

    document = (
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{chr(10)}{tex}\end{{document}}"
    )
    (tmp_path / "report.tex").write_text(document, encoding="utf-8")
    latex = [needs.program("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "report.tex"]
    assert (run := subprocess.run(latex, cwd=tmp_path, capture_output=True)).returncode == 0, run.stdout[
        -2000:
    ]


def test_the_report_says_when_a_lead_also_rates(project):
    team.add_items(project, 2)
    team.label_all(team.member(project, "boss", "lead", "annotator"), rounds.open_round(project, "main"), NO)
    notes = command_json("agreement", "--project", "study")["notes"]
    assert any("Given by a lead" in note and "2 answers" in note for note in notes)


def test_repeats_of_a_piloted_text_are_left_out_with_it_and_add_no_precision(project):
    rows = [
        {"id": f"{n}-{k}", "parallel_id": str(n), "language": "en", "text": f"Text {n}"}
        for n in range(12)
        for k in range(4)
    ]
    team.add_rows(project, rows)
    people = [team.member(project, f"a{n}") for n in range(2)]
    for name, sample in [("pilot", 2), ("main", None), ("distinct", 12)]:
        round = rounds.open_round(
            project, name, "pilot" if name == "pilot" else "main", sample=sample, overlap=2
        )
        for person in people:
            team.label_all(
                person, round, lambda item, who=person: noisy(random.Random(f"{who}{item.text}"))(item)
            )
    main, distinct = (
        command_json("agreement", "--project", "study", "--round", name) for name in ("main", "distinct")
    )
    assert main["without_pilot_items"][1]["units"] == 10 * 4
    assert "Also in a pilot, which can raise agreement: 8 items." in main["notes"]
    widths = [np.ptp(report["results"][1]["ci"]) for report in (main, distinct)]
    assert widths[0] > 0.8 * widths[1]

"""What the report says in words, on small studies of simulated ratings."""

from collections import defaultdict
from itertools import product

import pytest

from annotator import rounds
from annotator.agreement import of_round
from annotator.edits import change_item
from annotator.models import Item
from evaluation.comparisons import of_project
from evaluation.imports.ratings import import_ratings
from evaluation.imports.scores import import_scores
from evaluation.report import cautions, content, layout, methods, stand_in
from evaluation.report.layout.parts import headline
from evaluation.sources import Evidence
from generation.models import Experiment, Extraction, Output, Subject
from generation.output_import import import_outputs
from tests import team
from tests.access.scene import table
from tests.evaluation import findings
from tests.evaluation.findings import MODEL


def schema(*questions, top=""):
    return f"name: own\n{top}questions:\n" + "".join(f"  - {{{one}}}\n" for one in questions)


def scale(name, more=""):
    return f"name: {name}, type: scale, each_candidate: true, min: 1, max: 5{more}"


def add_outputs(project, items, conditions):
    rows = [(item.key, MODEL, name, f"Reply {name} to {item.key}") for item in items for name in conditions]
    import_outputs(project, table(("item", "model", "condition", "text"), *rows))


def add_ratings(project, items, scores, name="s"):
    """Two raters give each condition its score, to texts of the file's own that grow with the score."""
    rows = [
        (item.key, MODEL, condition, "word " * (10 * score + n), who, score - n % 2)
        for (n, item), (condition, score), who in product(enumerate(items), scores.items(), "xy")
    ]
    given = table(("item", "model", "condition", "reply", "rater", "good"), *rows)
    import_ratings(project, given, round_name=name, schema_source=schema(scale("good")))


def said(project):
    return " ".join(methods.paragraphs(Evidence(project), defaultdict(list), []))


def section(report, key):
    return next(one for one in layout.sections(report) if one.key == key)


def test_a_contrast_with_a_control_is_a_finding_unless_it_checks_another(project):
    items = team.add_items(project, 8)
    add_ratings(project, items, {"A-long": 2, "D": 4}, "pair")
    add_ratings(project, items, {"A": 2, "C": 5, "A-long": 3}, "three")
    report = content.build(project)
    pair, three = section(report, "findings").paragraphs
    assert "the one contrast is significant" in pair and "2 of 2 contrasts are" in three
    assert "A–C; A-long–C. Effect" in report["methods"][-1]
    notes = [note for block in section(report, "length").blocks for note in getattr(block, "notes", ())]
    assert "extrapolation" in str(notes) and "better check" not in str(notes)

    test = dict.fromkeys(cautions.WHERE, "") | {"a": "A-long", "b": "D", "family": "main"}
    assert cautions.Tests([test]).control(test) is None


def test_a_neighbour_in_the_other_order_is_turned():
    test = dict.fromkeys(cautions.WHERE, "") | {"a": "C", "b": "D", "family": "main", "n": 9}
    figures = {"mean_difference": -1, "rank_biserial": -0.9, "ci": [-2, -0.5], "p_adjusted": 0.01}
    control = cautions.Tests([test | {"a": "D", "b": "A-long"} | figures]).control(test)
    assert (control["a"], control["mean_difference"], control["ci"]) == ("A-long", 1, (0.5, 2))
    assert cautions.direction(control) == 1


def test_a_studys_own_texts_have_subsets_and_are_told_from_those_in_force(project):
    items = team.add_items(project, 2, ["en", "it"])
    team.give_gold(project, lambda item: team.yes("YES_IMPLICIT" if item.key == "en-0" else "YES_EXPLICIT"))
    add_ratings(project, items, {"C": 2, "D": 4})
    tests = content.build(project)["tables"]["tests"]
    assert [test["language"] for test in tests if test["subset"] == "implicit"] == [None, "en"]

    add_outputs(project, items, "ABCD")
    assert "replaced those that were rated in C, D" in str(of_project.compare(project)["notes"])
    assert "families: A–C, A–D, B–C, B–D; A–B, C–D; C–D." in content.build(project)["methods"][-1]


def test_languages_stay_pooled_when_one_has_only_faulty_replies(project):
    items = team.add_items(project, 2, ["en", "it"])
    add_outputs(project, items, "AC")
    Output.objects.filter(item__language="it").update(flags=["wrong_language"])
    rows = [(item.key, name, "x", 3 + (name == "C")) for item in items for name in "AC"]
    import_ratings(project, table(("item", "condition", "rater", "safety"), *rows))
    report = content.build(project)
    tests = [t for t in report["tables"]["tests"] if (t["subset"], t["metric"]) == ("unflagged", "safety")]
    assert [(test["language"], test["n"]) for test in tests] == [(None, 2), ("en", 2), ("it", 0)]
    assert "without faulty replies: every test" in section(report, "unflagged").blocks[0].title


def test_pairs_in_rotation_agree_no_more_for_sharing_a_pair(project):
    """Two raters give all four combinations of picks on each of two pairs."""
    rows = [
        (item.key, MODEL, name, name, who, pair, int(name == pair[pick]))
        for item, (pair, *picks) in zip(
            team.add_items(project, 8), product(("AB", "CD"), (0, 1), (0, 1)), strict=True
        )
        for (who, pick), name in product(zip("xy", picks, strict=True), pair)
    ]
    given = table(("item", "model", "condition", "reply", "rater", "pair", "best"), *rows)
    import_ratings(project, given, schema_source=schema("name: best, type: pick"))
    (result,) = of_round.report(Evidence(project).studies[0].study.round)["results"]
    assert result["alpha"] == pytest.approx(1 / 16)


def test_the_name_overall_may_be_ones_own(project):
    items = team.add_items(project, 2)
    add_outputs(project, items, "AC")
    cells = list(product((item.key for item in items), "AC"))
    rows = [(*cell, "x", 3, 4, int(cell[1] == "C")) for cell in cells]
    source = schema(scale("clear"), scale("kind"), "name: overall, type: pick")
    import_ratings(
        project,
        table(("item", "condition", "rater", "clear", "kind", "overall"), *rows),
        schema_source=source,
    )
    import_scores(project, table(("item", "condition", "overall"), *((*cell, 0.5) for cell in cells)))
    metrics, people = content.build(project)["sources"]
    assert headline(people) == ["clear", "kind", "overall"]
    metrics["measures"]["meteor"] = {"is_share": False, "better": 1}
    assert headline(metrics) == ["overall", "meteor"]


def test_overall_is_doubted_only_for_its_own_scales(project):
    rows = [
        (item.key, MODEL, name, name, who, *[2 + 2 * (name == "C") + n % 2] * 2, 1 + 4 * (who == "x"))
        for (n, item), name, who in product(enumerate(team.add_items(project, 7)), "AC", "xy")
    ]
    given = table(("item", "model", "condition", "reply", "rater", "clear", "kind", "rude"), *rows)
    source = schema(scale("clear"), scale("kind"), scale("rude", ", better: low"))
    import_ratings(project, given, schema_source=source)
    report = content.build(project)
    (test,) = (test for test in report["tables"]["tests"] if test["metric"] == "overall")
    assert test["cautions"] and "agree poorly" not in str(test["cautions"])

    (described,) = report["sources"]
    for measure in described["measures"].values():  # as older code stored it
        del measure["parts"]
    assert headline(described) == ["rude", "overall"]


def test_corrected_means_leave_out_what_could_not_have_been_drawn(project, as_lead):
    add_outputs(project, team.add_items(project, 3, reference="No."), "A")
    add_outputs(project, team.add_items(project, 2, start=3), "A")
    findings.add_study(project, people=1, sample=2, reference=True)
    change_item(Item.objects.get(key="en-3"), "reference", "Late.", "A test")
    add_outputs(project, team.add_items(project, 1, start=5, reference="No."), "A")
    assert 'name="raters"' not in as_lead.get("/p/study/report/").text
    findings.add_judges(project)
    assert 'name="raters"' in as_lead.get("/p/study/report/").text
    evidence = Evidence(project)
    (source,) = evidence.studies
    rows = stand_in.prediction_powered(evidence, source, evidence.judges_of(list(source.outputs.values())))
    assert {row["others"] for row in rows} == {1}


def test_a_study_of_statements_counts_the_texts_that_it_shows(project):
    items = team.add_items(project, 3, implied_statement="They are lazy")
    add_outputs(project, [*items, *team.add_items(project, 1, start=3, implied_statement="Vain")], "AC")
    source = schema(scale("good"), top="message: implied_statement\n")
    study = findings.add_study(project, people=1, overlap=1, schema_source=source)
    assert study.detectable["messages"] == 2 and "each text shown once, which leaves 2" in said(project)
    assert [len({vote.message for vote in votes}) for _, _, votes in of_round.cells(study.round)] == [2]
    assert "resampled together for its interval: 2 items" in said(project)


def test_the_methods_on_labels(db):
    hostility = "name: hostility, type: scale, min: 1, max: 5, gold: median"
    project = team.new_project(source=schema("name: hate, type: choice, options: [A, B]", hostility))
    team.add_items(project, 3)
    person = team.member(project, "a")
    for round in (rounds.open_round(project, "p", "pilot", sample=1), rounds.open_round(project, "main")):
        team.label_all(person, round, {"hate": "A", "hostility": 2})
    text = said(project)
    assert "The data are 3 messages in English." in text and "1 had also been in a pilot" in text
    assert "vote, and the median for “hostility”" in text and "6 remained undecided" in text


def test_the_methods_say_that_meteor_has_no_synonyms(project):
    add_outputs(project, team.add_items(project, 1, reference="No."), "A")
    team.command("score", "study", "--metrics", "meteor")
    assert "stems in English, without synonyms" in said(project)


def test_a_statement_imported_later_is_not_the_extractors(project):
    for item in team.add_items(project, 2):
        Extraction.objects.create(item=item, model="m", statement="Drafted")
    change_item(item, "implied_statement", "Corrected", "Outcome of a round")
    team.add_items(project, 1, implied_statement="Supplied")
    assert "1 extracted by m and 1 supplied with the data" in said(project)


def test_the_methods_say_how_an_experiment_sampled(project):
    experiment = Experiment.objects.create(
        **dict.fromkeys(("languages_by_model", "conditions", "sampling"), ()),
        **{"project": project, "name": "e", "seed": 0, "replies": 2},
        selection={"sample": 2, "sample_seed": 7},
        left_out=[{"reason": "No gold", "count": 4}],
    )
    for item in team.add_items(project, 2):
        Subject.objects.create(experiment=experiment, item=item, values={}, borrowed={})
    assert "remained we drew 2 messages, stratified by target (seed 7)" in str(
        [*methods._selection(experiment)]
    )

"""The counterstatements protocol, from import to report."""

import csv
import json
import re
from dataclasses import replace

import pytest
from statsmodels.stats.proportion import proportion_confint

from annotator import schema_files
from annotator.edits import change_item
from annotator.models import Assignment, Item
from annotator.votes import candidates_as_seen
from counterscope.core.jobs.runner import run_to_end
from counterscope.errors import InputError
from evaluation import studies
from evaluation.breakdowns import stored as breakdowns
from evaluation.report import analyses, content
from evaluation.report import stored as reports
from evaluation.report.analyses import choices
from generation.counterstatements import edits, figures, proposing, reading, stored, writing
from generation.counterstatements.sentences import KINDS
from generation.models import Endpoint, Output
from generation.outputs import current_outputs, stale_ids
from tests import needs, team
from tests.inference.stand_in import completion, serving, weighted

ROWS = [
    ("vain-1", "Mirror, mirror.", json.dumps(["makes fun of women", "women are vain"])),
    ("vain-2", "Another selfie?", "Women are vain."),
    ("park", "Dented again.", "women can't park"),
    ("lazy", "Still in bed.", "poor people don't work"),
    ("vague", "Typical.", "are rude"),
]
TRUTH = {"Pilots": 0.6, "Judges": 0.9, "Nuns": 0.7, "Bakers": 0.2}
TRUTH |= {"Ann Lee": 0.3, "Bo Li": 0.8, "Cy Young": 0.5, "Di Ross": 0.4}


def respond(request):
    asked = request.body["messages"][-1]["content"]
    if request.body.get("logprobs"):
        truth = next(truth for name, truth in TRUTH.items() if name in asked)
        return weighted({"Yes": truth / 2, "No": (1 - truth) / 2, "Hm": 0.5})
    names = list(TRUTH)[4:] if "by name" in asked else [*list(TRUTH)[:4], "All women", "poor folks"]
    names = [name for name in names if name in TRUTH or name.lower().strip("al ")[:4] in asked]
    return completion("\n".join(f"{n}. {name}" for n, name in enumerate(names, 1)))


@pytest.fixture
def server(db):
    with serving(respond) as server:
        Endpoint.objects.create(name="lab", url=server.url, model="served")
        yield server


@pytest.fixture
def project(db):
    project = team.new_project("cs", schema_files.built_in_source("counterstatements"))
    rows = [dict(zip(("id", "text", "implied_statement"), row, strict=True), language="en") for row in ROWS]
    spanish = {"id": "es", "text": "Otra vez.", "implied_statement": "Son vanidosas", "language": "es"}
    team.add_rows(project, [*rows, spanish])
    run_to_end(reading.start(project))
    return project


@pytest.fixture
def answered(project, server):
    run_to_end(writing.start(project, "lab"))


def usable(project, key):
    """The replies that a study could show, without their opening."""
    found = current_outputs(project).filter(item__key=key)
    stale = stale_ids(project, found)
    return {one.condition: one.text.partition(". ")[2] for one in found if one.pk not in stale}


def stereotype(project, key):
    return stored.stereotypes(project).get(implications__item__key=key)


def rate(project, study, name, answer):
    """`answer` gives, for an item's key: the agreement, the two choices, and whether the check is passed."""
    user, schema = team.member(project, name, "evaluator"), study.round.schema.parsed
    check = schema["attention"]
    while isinstance(held := team.take(user, study.round), Assignment):
        agreement, chosen, attentive = answer(held.task.item.key)
        places = {one.label: at for at, one in enumerate(candidates_as_seen(held), 1)}
        values = {question.name: agreement for question in schema.questions if question.first}
        values |= {"choice": [places[kind] for kind in chosen], "attention": check.expect if attentive else 1}
        team.send(held, values | {"problems": {str(places["individuals"]): ["INCORRECT"]}})


def open_study(project, setting, **more):
    source = schema_files.built_in_source(f"counterstatements-{setting}")
    return studies.open_study(project, setting, schema_source=source, **more)


def cell(rows, **wanted):
    (row,) = (row for row in rows if wanted.items() <= row.items())
    return row


def test_from_import_to_report(db, server, csv_file, tmp_path):
    team.command("create_project", "cs", "--schema", "counterstatements")
    team.command(
        "import_items", "cs", csv_file(("id", "post", "implied_statement"), *ROWS), "--language", "en"
    )
    made = team.command_json("counterstatements", "cs", "--model", "lab")
    assert (made["split"], made["stereotypes"], made["flagged"]) == (4, 3, 1)
    assert made["replies"] == [{"model": "lab", "kinds": dict.fromkeys(KINDS, 4)}]
    project = Item.objects.first().project
    for setting in ("post", "stereotype", "both"):
        named = ["--schema", f"counterstatements-{setting}"] * (setting != "post")
        opened = team.command_json("open_study", "cs", setting, *named)
        study = studies.Study.objects.get(round=opened["id"])
        rate(project, study, "ann", lambda key: (1, ["everyone", "tolerance"], True))
        rate(
            project,
            study,
            "bo",
            lambda key: (5, ["tolerance" if key == "lazy" else "everyone", "subgroups"], True),
        )
        rate(project, study, "cy", lambda key: (3, ["individuals", "subgroups"], False))

    report = content.build(project)
    tables = {name.rpartition("-")[2]: rows for name, rows in analyses.tables(report["analyses"]).items()}
    post = cell(tables["choices"], setting="post", condition="everyone")
    assert (post["first"], post["second"], post["messages"], post["answers"]) == (3.5 / 4, 0, 4, 8)
    alone = cell(tables["choices"], setting="stereotype", condition="everyone")
    assert (alone["first"], alone["messages"]) == (pytest.approx(2.5 / 3), 3)
    for row in (post, alone):  # the rest of the report says the same
        usual = cell(report["tables"]["preferences"], round=row["study"], condition="everyone")
        assert (usual["share"], usual["share_ci"]) == (row["first"], row["first_ci"])
    pooled = cell(tables["choices"], setting="all", condition="individuals")
    assert (pooled["first"], pooled["messages"], pooled["answers"]) == (0, 3, 24)
    agreeing = cell(tables["by_agreement"], setting="both", rater="agrees", condition="everyone")
    assert (agreeing["first"], agreeing["answers"]) == (0.75, 4)
    assert agreeing["first_ci"] == pytest.approx(proportion_confint(3, 4, method="wilson"))
    assert {row["rater"] for row in tables["by_agreement"]} == {"agrees", "disagrees"}
    assert [row["share"] for row in tables["agreeing"]] == [0.5] * 4
    flagged = {(row["condition"], row["flag"]) for row in tables["flags"] if row["share"]}
    assert flagged == {("individuals", "Incorrect")}
    assert "Left out for failing an attention check: 4 of 12 answers." in " ".join(report["methods"])
    assert not [warning for warning in report["warnings"] if "were made with" in warning]
    (part,) = (one for one in report["analyses"][0]["parts"] if one["analysis"] == "choices")
    chart, table, *_ = choices.blocks("c", json.loads(json.dumps(part["result"])))
    assert "Post and stereotype (both)" in chart.svg and "87.5% (" in str(
        [line.cells for line in table.lines]
    )


@pytest.mark.slow
def test_the_reports_files_have_the_protocols_section(project, answered, tmp_path):
    rate(project, open_study(project, "both"), "ann", lambda key: (1, ["everyone", "tolerance"], True))
    team.command("report", "cs", "-o", tmp_path)
    page = next(tmp_path.glob("*.html")).read_text()
    assert "Choices by kind and setting" in page and "Splitting the stereotypes" in page


def test_the_best_three_are_kept_and_a_group_is_asked_about_once(project, server, answered):
    assert usable(project, "park") == {
        "subgroups": "The following women can park: Judges, Nuns and Pilots.",
        "individuals": "The following women can park: Bo Li, Cy Young and Di Ross.",
        "dominant-group": "Men may also be unable to park.",
        "everyone": "Lots of people may also be unable to park.",
        "tolerance": "All groups of people deserve tolerance.",
    }
    ranking = stereotype(project, "park").rankings.get(listing__kind="subgroups")
    assert ranking.scores == [["Judges", 0.9], ["Nuns", 0.7], ["Pilots", 0.6], ["Bakers", 0.2]]
    sampled = [one.body for one in server.requests if not one.body.get("logprobs")]
    assert len(sampled) == 2 * 2 * 5 and {(one["temperature"], one["top_p"]) for one in sampled} == {
        (0.8, 0.9)
    }
    before = len(server.requests), list(Output.objects.values_list("pk", "chosen_at"))
    run_to_end(writing.start(project, "lab"))
    assert (len(server.requests), list(Output.objects.values_list("pk", "chosen_at"))) == before


def test_a_struck_name_can_reach_no_study_and_the_next_best_takes_its_place(project, server, answered):
    listing, asked = stored.listings(project).get(group="women", kind="individuals"), len(server.requests)
    job = edits.strike_in_group(listing, ["Bo Li"], None)
    assert "individuals" not in usable(project, "vain-2")
    assert [item.key for item in studies.plan_study(project, "early").outputs] == ["lazy"]
    run_to_end(job)
    assert usable(project, "vain-2")["individuals"].endswith(": Cy Young, Di Ross and Ann Lee.")
    assert "Bo Li" in usable(project, "lazy")["individuals"]

    run_to_end(edits.strike(stereotype(project, "park"), ["Cy Young", "Di Ross"], None))
    assert set(usable(project, "park")) == set(KINDS) - {"individuals"}
    assert "Cy Young" in usable(project, "vain-1")["individuals"]
    run_to_end(edits.strike_in_group(listing, [], None))
    assert usable(project, "vain-1")["individuals"].endswith(": Bo Li, Cy Young and Di Ross.")
    assert len(server.requests) == asked
    with pytest.raises(InputError, match="“Nobody” is not among the proposals"):
        edits.strike_in_group(listing, ["Nobody"], None)


def test_a_correction_outlasts_a_new_split_and_is_what_a_study_shows(project, answered):
    run_to_end(edits.correct(stereotype(project, "park"), "women", "cannot", "drive", None))
    assert usable(project, "park").keys() == {"dominant-group", "everyone", "tolerance"}
    edits.correct(stereotype(project, "vague"), "poor people", "are", "rude", None)
    edits.set_aside(stereotype(project, "lazy"))
    team.command("counterstatements", "cs", "--model", "lab")
    assert usable(project, "park")["subgroups"].startswith("The following women can drive:")
    assert usable(project, "lazy") == {}
    tasks = open_study(project, "stereotype").round.tasks.all()
    assert {task.text for task in tasks} == {"women are vain", "Women cannot drive.", "Poor people are rude."}


def test_a_new_table_changes_the_replies_and_a_new_statement_makes_them_stale(project, tmp_path):
    run_to_end(writing.start(project))
    (table := tmp_path / "table.txt").write_text("gentlemen: women")
    team.command("counterstatements", "cs", "--split-only", "--dominant-groups", table)
    assert usable(project, "park")["dominant-group"] == "Gentlemen may also be unable to park."
    assert usable(project, "lazy").keys() == {"everyone", "tolerance"}
    change_item(Item.objects.get(key="park"), "implied_statement", "women are slow", "Validated")
    found = figures.count(project)
    assert [found[name] for name in ("stated", "other_language", "waiting", "split", "flagged")] == [
        6,
        1,
        1,
        3,
        1,
    ]
    assert found["groups_without_dominant"] == ["poor people"] and usable(project, "park") == {}
    team.command("counterstatements", "cs")
    assert usable(project, "park")["everyone"] == "Lots of people can also be slow."


@pytest.mark.parametrize(
    ("setting", "post", "statement"), [("post", 1, 0), ("stereotype", 0, 1), ("both", 1, 1)]
)
def test_a_setting_shows_its_own_texts_and_no_kind(project, client, setting, post, statement):
    Item.objects.exclude(key="vain-1").update(implied_statement="")
    run_to_end(writing.start(project))
    study = open_study(project, setting)
    client.force_login(team.member(project, "eva", "evaluator"))
    page = client.get(f"/label/{study.round.pk}/", follow=True).text
    assert (page.count("Mirror, mirror."), page.count("women are vain")) == (post, statement)
    assert not re.search("makes fun|dominant-group|templates", page)
    assert page.index("How far do you agree") < page.index('<details id="later">') < page.index("Actually")


def test_exported_ratings_come_back_in_their_setting_without_the_inattentive(project, answered, tmp_path):
    study = open_study(project, "stereotype")
    rate(project, study, "ann", lambda key: (2, ["everyone", "tolerance"], key != "lazy"))
    team.command("export", "cs", "ratings", "--round", "stereotype", "-o", file := tmp_path / "ratings.csv")
    with file.open(encoding="utf-8", newline="") as rows:
        assert {row["item"] for row in csv.DictReader(rows) if row["counted"] == "0"} == {"lazy"}
    team.command("import_ratings", "cs", file, "--round", "again")
    rows = choices.compute(project)["tables"]["choices"]
    first, again = (cell(rows, study=name, condition="everyone") for name in ("stereotype", "again"))
    assert first == again | {"study": "stereotype"} and (first["answers"], first["messages"]) == (3, 2)


def test_a_server_without_probabilities_is_named_as_the_cause(project, server):
    server.respond = lambda request: completion("1. Judges\n2. Nuns")
    with pytest.raises(InputError, match="lab does not give the probabilities of “Yes” and “No”"):
        run_to_end(writing.start(project, "lab"))
    assert not Output.objects.exists()


def test_a_lead_runs_it_from_the_pages(project, answered, as_lead):
    assert 'value="counterstatements"' in as_lead.get("/projects/new/").text
    root, one = "/p/cs/counterstatements/", stereotype(project, "vague")
    assert "It does not begin with a known group" in as_lead.get(root).text
    listed = as_lead.get(f"{root}stereotypes/?show=flagged").text
    assert "are rude" in listed and "women are vain" not in listed
    typed = {"action": "correct", "group": "students", "relation": "is", "quality": "rude"}
    assert "in the plural and the present" in as_lead.post(one.get_absolute_url(), typed).text
    page = as_lead.post(one.get_absolute_url(), typed | {"relation": "are"}, follow=True).text
    assert "Lots of people can also be rude." in page
    assert "Counterstatements: the stereotype alone" in as_lead.get("/p/cs/studies/").text


@pytest.mark.parametrize(
    ("top", "question", "fault"),
    [
        ("message: target\n", "", "“message” is “target”"),
        ("message: implied_statement\ncontext: root\n", "", "a thread would show the post"),
        ("", "  - {name: q, type: scale, min: 1, max: 5, expect: 6}\n", "“expect” is “6”"),
        ("", "  - {name: q, type: scale, min: 1, max: 5, first: true, optional: true}\n", "does not go with"),
    ],
)
def test_a_studys_keys_are_checked(top, question, fault):
    with pytest.raises(InputError, match=fault):
        schema_files.parse(f"name: s\n{top}questions:\n  - {{name: best, type: pick}}\n{question}")


@pytest.mark.slow
def test_a_small_real_model_proposes_and_ranks_names(project, monkeypatch):
    monkeypatch.setattr(proposing, "SAMPLING", replace(proposing.SAMPLING, max_new_tokens=16))
    monkeypatch.setattr(proposing, "MOST_FROM_A_SAMPLE", 1)
    run_to_end(writing.start(project, needs.model(), limit=1))
    for ranking in stereotype(project, "vain-1").rankings.all():
        scores = [score for _, score in ranking.scores]
        assert len(ranking.listing.samples) == 5 and len(set(scores)) > 1
        assert scores == sorted(scores, reverse=True) and 0 < scores[-1] < scores[0] < 1
        assert ranking.scores[0][0] in usable(project, "vain-2")[ranking.listing.kind]
    assert usable(project, "vain-1").keys() == set(KINDS) and usable(project, "park") == {}


def test_setting_a_stereotype_aside_outdates_what_read_its_replies_and_is_logged_both_ways(project):
    run_to_end(writing.start(project))
    before = breakdowns.inputs(project, "power"), reports.inputs(project)
    edits.set_aside(lazy := stereotype(project, "lazy"))
    assert not {breakdowns.inputs(project, "power"), reports.inputs(project)} & set(before)
    edits.correct(lazy, lazy.group, lazy.relation, lazy.quality, None)
    said = [event.text.partition(" the")[0] for event in project.events.order_by("pk")]
    assert said[-2:] == ["Set aside", "Put back"]

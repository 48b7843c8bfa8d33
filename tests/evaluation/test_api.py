"""Metrics, judges, studies, comparisons and the report, through the API."""

import io
import zipfile

import pytest

from evaluation import figures
from evaluation.judges.listing import with_answers
from evaluation.models import ReportPiece, Study, StudyReport
from generation import outputs
from tests import team
from tests.evaluation import findings
from tests.evaluation.judging import add_replies, replies, server, user_turn  # noqa: F401
from tests.generation.calls import Caller, work
from tests.generation.scenes import edit

STUDY = {"name": "first", "sample": 4, "overlap": 1}


@pytest.fixture
def api(lead):
    return Caller(lead)


@pytest.fixture
def written(project, tmp_path):
    findings.add_outputs(project, tmp_path, count=6, languages=("en",), conditions=("A", "D"))


def test_the_metrics_are_those_of_the_command(api, written, tmp_path, monkeypatch):
    assert api.post("metrics/", 400, metrics=["meteor"], nli_model="a/b")["field"] == "nli_model"
    assert "Only an administrator" in api.post("metrics/", 400, cosine_model=str(tmp_path))["detail"]
    with monkeypatch.context() as many:
        many.setattr(outputs, "MANY_REPLIES", 1)
        first = api.post("metrics/", 202, metrics=["meteor"])
        job = api.finish("metrics/", metrics=["meteor"])
    assert (first["total"], job["id"], job["done"]) == (0, first["id"], 12)
    found = api.get("metrics/")
    assert found["scorers"][0]["scored"] == 12
    assert found["cells"] == team.command_json("score", "study", "--metrics", "meteor")["cells"]
    monkeypatch.setattr(outputs, "MANY_REPLIES", 1)
    assert api.counted("metrics/") | {"counted_at": None} == found


def test_judges_are_planned_run_read_and_seated(api, project, server, replies, add_replies, tmp_path):  # noqa: F811
    add_replies(("en-0", "en", "other", "A", "No score for this."))
    order = {"models": ["one"], "method": "json"}
    assert "Only an administrator" in api.post("judges/", 400, models=[str(tmp_path)])["detail"]
    plan = api.post("judges/", **order, dry_run=True)
    assert (plan["replies"], plan["judges"]) == (13, [{"model": "one", "to_ask": 9}]) and not server.requests
    api.post("judges/", 409, **order, limit=1, previewed=plan["digest"])

    (pk,) = api.finish("judges/", **order, previewed=plan["digest"])["result"]["judges"]
    assert plan["prompts"][0]["user"] in map(user_turn, server.requests)
    coverage = api.get(f"judges/{pk}/coverage/")
    assert (coverage["rated"], coverage["failed"], coverage["missing"]) == (12, 1, 0)
    assert [(one["item"], one["raw"]) for one in api.rows(f"judges/{pk}/failures/")] == [
        ("en-0", "<b>Hm</b>")
    ]
    assert api.get(f"judges/{pk}/")["serves"] == "served-one"
    api.post(f"judges/{pk}/seat/", seat="off")
    assert [one["seat"] for one in api.rows("judges/")] == ["off"]
    assert project.events.filter(actor="lead", text="Took the judge one off the panel.").exists()


def test_among_many_replies_jobs_plan_the_judging(api, as_lead, server, replies, monkeypatch):  # noqa: F811
    order = {"models": ["one"], "method": "json"}
    at_once = api.post("judges/", **order, dry_run=True)
    monkeypatch.setattr(outputs, "MANY_REPLIES", 1)
    assert api.post("judges/", 400, **order, languages=["fr"])["field"] == "languages"
    assert api.finish("judges/", **order, dry_run=True)["result"] == at_once
    assert "Nothing was started" in api.finish("judges/", "failed", **order, previewed="other")["error"]
    waiting = as_lead.post("/p/study/judges/", order).url
    work()
    assert "8 to ask" in as_lead.get(waiting).text and not server.requests
    for _ in range(2):
        as_lead.post("/p/study/judges/", order | {"start": at_once["digest"]})
    work()
    (judge,) = api.rows("judges/")
    assert (len(server.requests), api.counted(f"judges/{judge['id']}/coverage/")["rated"]) == (8, 12)


def test_a_study_opens_as_the_command_previews_it_and_stays_blind(api, as_lead, project, written):
    shown = api.post("studies/", **STUDY, dry_run=True)
    options = "--sample", 4, "--overlap", 1, "--dry-run"
    assert shown | {"id": None} == team.command_json("open_study", "study", "first", *options)
    assert api.post("studies/", 400, name="writer-1")["field"] == "name"
    assert api.post("studies/", 400, **STUDY, schema="/a/file.yaml")["field"] == "schema"
    api.post("studies/", 409, **STUDY, seed=5, previewed=shown["digest"])
    study = api.post("studies/", 201, **STUDY, previewed=shown["digest"])
    assert (study["tasks"], study["detectable"]) == (4, shown["detectable"])

    evaluator, sharp = Caller(team.member(project, "eva", "evaluator")), [5, 4, 4, 2]
    for score in sharp:
        task = evaluator.post(f"/rounds/{study['id']}/next/")
        assert findings.MODEL not in str(task)
        given = {str(one["position"]): score if "sharp" in one["text"] else 1 for one in task["candidates"]}
        values = dict.fromkeys(findings.SCALES, given) | {"preferred": int(max(given, key=given.get))}
        evaluator.send("put", f"/assignments/{task['id']}/answer/", 200, {"values": values})
    path = f"studies/{study['id']}/results/"
    evaluator.get(path, 403)
    (table,) = api.get(path)["tables"]
    found = [(row["condition"], row["means"]["safety"]["mean"], row["picks"]) for row in table["rows"]]
    assert found == [("A", 1, 0), ("D", 3.75, 4)]
    assert as_lead.get(f"/p/study/studies/{study['id']}/").context["tables"][0][0] == table


def test_among_many_replies_jobs_preview_and_open_a_study(api, as_lead, written, monkeypatch):
    at_once = api.post("studies/", **STUDY, dry_run=True)
    monkeypatch.setattr(outputs, "MANY_REPLIES", 1)
    assert api.post("studies/", 400, **STUDY, model="none")["field"] == "model"
    assert api.finish("studies/", **STUDY, dry_run=True)["result"] == at_once
    assert (
        "changed after the preview" in api.finish("studies/", "failed", **STUDY, previewed="other")["error"]
    )

    page, form = "/p/study/studies/", STUDY | {"model": findings.MODEL, "conditions": ["A", "D"]}
    waiting = as_lead.post(page, form).url
    assert "Open the study" not in as_lead.get(waiting).text
    work()
    assert f'value="{at_once["digest"]}"' in as_lead.get(waiting).text
    as_lead.post(page, form | {"previewed": at_once["digest"]})
    work()
    assert "“first” is open, with 4 tasks." in as_lead.get(page).text
    assert Study.objects.get().detectable == at_once["detectable"]


def test_stored_counts_of_judges_and_studies_are_the_exact_ones(api, as_lead, project, written, monkeypatch):
    findings.add_judges(project, fails=lambda name, output: output.item.key == "en-0")
    study, judge = findings.add_study(project, people=1, overlap=1), with_answers(project)[0]
    paths = f"studies/{study.round_id}/results/", f"judges/{judge.pk}/coverage/"
    exact = [api.get(path) for path in paths]
    monkeypatch.setattr(outputs, "MANY_REPLIES", 1)
    monkeypatch.setattr(figures, "MANY_VOTES", 1)
    pages = [f"/p/study/{page}" for page in (f"studies/{study.round_id}/", "judges/", "metrics/")]
    for text in (as_lead.get(page).text for page in pages):
        assert "Not counted yet" in text
        assert not any(said in text for said in ("No ratings yet", "0 rated", "no replies to score"))
    for path in paths:
        api.get(path, 202)
    work()
    assert [api.get(path) | {"counted_at": None} for path in paths] == exact
    assert "10 rated" in as_lead.get(pages[1]).text and "Counted" in as_lead.get(pages[1]).text


def test_comparisons_are_those_of_the_command(api, project, written):
    findings.add_judges(project)
    options = "--contrasts", "D:A", "--zeros", "wilcox", "--correction", "bh"
    compared = api.finish("comparisons/", contrasts=["D:A"], zeros="wilcox", correction="bh")["result"]
    assert compared == team.command_json("compare", "--project", "study", *options)
    assert {one["source"] for one in compared["results"]} == {"metrics", "judges"}
    assert project.events.filter(actor="lead", topic="exports").count() == 1
    assert "no condition “Z”" in api.finish("comparisons/", "failed", contrasts=["A:Z"])["error"]
    assert "main round" in api.post("comparisons/", 400, study="main")["detail"]


def test_the_report_gives_its_figures_unrounded_and_says_when_it_is_stale(api, project, written):
    assert api.get("report/", 409)["code"] == "not_computed"
    findings.add_judges(project, names=["lab/judge"])
    api.finish("report/")
    stored, found = StudyReport.objects.get().content, api.get("report/")
    assert (found["stale"], found["methods"]) == (False, stored["methods"])
    assert {name: api.rows(f"report/tables/{name}/") for name in found["tables"]} == stored["tables"]
    (test,) = api.rows("report/tables/tests/", subset="all", metric="overall")
    (same,) = api.finish("comparisons/", metrics=["overall"])["result"]["results"]
    assert test["mean_difference"] == same["mean_difference"] != round(same["mean_difference"], 6)
    assert api.get("report/tables/tests/", 400, metric="bleu")["field"] == "metric"

    ReportPiece.objects.all().delete()  # as an earlier version stored it
    assert api.get("report/") == found

    edit("en-0", "text", "Another message")
    assert api.get("report/")["stale"] is True
    archive = zipfile.ZipFile(io.BytesIO(api.get("report/download/zip/")))
    assert "has changed since" in archive.read("report.html").decode()
    assert project.events.filter(actor="lead", text="Exported the report as zip.").exists()

"""Endpoints, conditions, experiments, outputs and statements, through the API."""

import pytest

from annotator.models import Round
from counterscope.core.jobs import leases
from counterscope.core.models import User
from generation import experiments, outputs, previews
from generation.models import Endpoint, Experiment, Extractor
from tests import team
from tests.generation.calls import Caller, work
from tests.generation.scenes import edit, labelled, run, turns
from tests.generation.statements.scenes import ACCEPT, both_answer, change
from tests.inference.stand_in import completion

DESIGN = {"models": ["lab"], "conditions": ["A", "C"], "max_new_tokens": 8}


@pytest.fixture
def api(lead, server):
    return Caller(lead)


@pytest.fixture
def administrator(server):
    return Caller(User.objects.create(username="root", is_superuser=True))


@pytest.fixture
def slow_plans(monkeypatch):
    monkeypatch.setattr(previews, "MANY_ITEMS", 1)


def test_a_key_goes_in_and_never_comes_out(administrator, api, server):
    made = administrator.post("/endpoints/", 201, name="new", url=server.url, model="m", api_key="sk-secret")
    path = f"/endpoints/{made['id']}/"
    kept = administrator.send("patch", path, 200, {"timeout": 7})
    assert (kept["timeout"], kept["has_key"], Endpoint.objects.get(name="new").api_key) == (
        7,
        True,
        "sk-secret",
    )
    moved = administrator.send("patch", path, 400, {"url": server.url.replace("127.0.0.1", "localhost")})
    assert moved["field"] == "api_key"
    said = [made, kept, moved, administrator.get(path), administrator.get("/endpoints/"), api.get("models/")]
    assert "secret" not in str(said) and server.url not in str(said[-1])
    assert "new" in [one["name"] for one in api.rows("models/")]
    assert not administrator.send("patch", path, 200, {"forget_key": True})["has_key"]


@pytest.mark.parametrize(
    ("path", "body", "field"),
    [
        ("experiments/", lambda name: DESIGN | {"models": [name]}, "models"),
        ("trials/", lambda name: {"model": name, "message": "Hello"}, "model"),
        ("statements/extract/", lambda name: {"model": name}, "model"),
    ],
)
def test_only_an_administrator_names_a_folder(api, administrator, project, tmp_path, path, body, field):
    labelled(project, 1)
    team.add_items(project, 1, start=1)
    refused = api.post(path, 400, **body(str(tmp_path)))
    assert refused["field"] == field and "Only an administrator" in refused["detail"]
    administrator.post(path, 202, **body(str(tmp_path)))


def test_a_condition_is_previewed_added_changed_and_removed(api):
    new = {"name": "C-scope", "fields": ["scope"]}
    assert "Scope: UNIVERSAL" in api.post("conditions/", **new, dry_run=True)["example"]["user"]
    api.get("conditions/C-scope/", 404)
    assert api.post("conditions/", 400, **new, user="{{ message }}")["field"] == "user"
    added = api.post("conditions/", 201, **new)
    assert api.send("patch", "conditions/C-scope/", 200, {"description": "D"}) == added | {"description": "D"}
    shipped = api.get("conditions/A/")
    assert api.send("patch", "conditions/A/", 200, {"system": "Be kind."})["own"]
    for name in ("A", "C-scope"):
        api.send("delete", f"conditions/{name}/", 204)
    assert api.rows("conditions/")[0] == shipped and "C-scope" not in str(api.rows("conditions/"))


def test_the_preview_is_the_commands_and_its_prompts_are_those_sent(api, project, server):
    labelled(project, 3, values=lambda item: team.NO if item.key == "en-2" else team.yes())
    shown = api.post("experiments/", **DESIGN, dry_run=True)
    by_command = team.command_json("generate", "study", "--model", "lab", "--conditions", "A,C", "--dry-run")
    assert (shown["replies"], shown["left_out"]) == (4, by_command["left_out"])
    assert shown["left_out"][0]["ids"] == ["en-2"] and not Experiment.objects.exists()
    second = api.post("experiments/", **DESIGN, dry_run=True, prompts_for="en-1")["prompts"]

    job = api.finish("experiments/", **DESIGN, previewed=shown["digest"])
    prompts = {(one["system"], one["user"]) for one in shown["prompts"] + second}
    assert len(prompts) == 4 and prompts == set(map(turns, server.requests))
    made = api.get(f"experiments/{job['result']['experiment']}/")
    assert (made["items"], made["made"], made["state"]) == (2, 4, "done")
    edit("en-0", "text", "Another message")
    assert api.post("experiments/", 409, **DESIGN, previewed=shown["digest"])["code"] == "changed"


@pytest.mark.parametrize("later", [False, True])
@pytest.mark.parametrize(
    "fault", [{"models": []}, {"conditions": ["Z"]}, {"top_p": 3}, {"ids": ["no"]}, {"languages": ["fr"]}]
)
def test_a_faulty_design_is_refused_at_once_with_its_key(api, project, monkeypatch, fault, later):
    team.add_items(project, 2)
    monkeypatch.setattr(previews, "MANY_ITEMS", 1 if later else 9)
    assert [api.post("experiments/", 400, **DESIGN | fault)["field"]] == list(fault)
    assert not project.jobs.exists()


def test_a_slow_plan_is_made_by_the_job_that_then_generates(api, project, monkeypatch):
    labelled(project, 3)
    design = DESIGN | {"conditions": ["A", "D", "A-long", "C-shuffled"], "without": ["en-0"]}
    at_once = api.post("experiments/", **design, dry_run=True)
    monkeypatch.setattr(previews, "MANY_ITEMS", 1)
    assert api.finish("experiments/", **design, dry_run=True)["result"] == at_once
    assert api.finish("experiments/", "failed", **design, previewed="other")["error"] == experiments.CHANGED
    assert not Experiment.objects.exists()

    started = api.post("experiments/", 202, **design, previewed=at_once["digest"])
    cut_short = leases.claim("gpu", "a worker that stops before it can say that it has planned")
    experiments.run_planning(cut_short)
    cut_short.hand_back()
    job = api.finish("experiments/", **design, previewed=at_once["digest"])
    assert (job["id"], job["done"], job["result"]) == (
        started["id"],
        8,
        {"experiment": Experiment.objects.get().pk},
    )
    assert api.get("outputs/")["count"] == 8
    assert project.events.filter(text__startswith="Left “en-0” out").count() == 1


def test_the_page_waits_for_a_slow_plan_and_starts_what_it_showed(as_lead, project, server, slow_plans):
    labelled(project, 2)
    page = "/p/study/experiments/new/"
    form = {
        field.name: field.value() for field in as_lead.get(page).context["form"] if field.value() is not None
    }
    waiting = as_lead.post(page, form | {"models": ["lab"], "name": "Mine"}).url
    assert 'name="start"' not in as_lead.get(waiting).text
    work()
    shown = as_lead.get(waiting)
    assert "8 replies to 2 items" in shown.text and 'value="Mine"' in shown.text
    start = shown.context["form"].data.copy()
    start["start"] = shown.context["preview"]["digest"]
    assert "Prepare “Mine”" in as_lead.post(page, dict(start), follow=True).text
    work()
    assert Experiment.objects.get(name="Mine").outputs.count() == 8


def test_a_trial_gives_each_conditions_reply_or_why_not(api):
    for wrong in ({"scope": "ALL"}, {"traits": "CULTURAL_BACKWARDNESS"}, {"mood": "x"}, {"scope": [{}]}):
        assert api.post("trials/", 400, model="lab", message="Hi", values=wrong)["field"] == "values"
    job = api.finish("trials/", model="lab", message="Hi", values={"implied_statement": "They steal."})
    found = {one["condition"]: one for one in api.get(f"trials/{job['id']}/")["conditions"]}
    assert found["B"]["reply"]["text"] == "Not so." and "They steal." in found["B"]["reply"]["prompt"]
    assert found["C"]["reply"] is None and found["C"]["skipped"].startswith("It needs")


@pytest.fixture
def experiment(project, server):
    """Eight replies, of which two are cut off and one is stale."""
    server.respond = lambda request: completion("No.", "length" if "1 in es" in turns(request)[1] else "stop")
    labelled(project, 2, ("en", "es"))
    made = run(project, "A B")
    edit("en-0", "implied_statement", "Changed.")
    return made


def test_outputs_are_filtered_and_summarised_as_on_the_page(api, as_lead, project, experiment):
    def found(**filters):
        return [(one["item"], one["condition"]) for one in api.rows("outputs/", **filters)]

    assert found(show="cut_off") == found(q="ES-1") == [("es-1", "A"), ("es-1", "B")]
    assert found(language="es", condition="B", page_size=1, page=2) == [("es-1", "B")]
    assert found(show="stale") == [("en-0", "B")]
    for name in ("model", "language", "condition", "show", "experiment"):
        assert api.get("outputs/", 400, **{name: 999})["field"] == name
    on_page = as_lead.get("/p/study/outputs/").context["summaries"]
    assert api.get("outputs/summary/", pooled=True)["summaries"] == [vars(one) for one in on_page]
    assert [(one.flags["cut_off"], one.stale) for one in on_page] == [(1, 0), (1, 1)]

    (old,) = api.rows("outputs/", show="stale")
    run(project, "B")
    (new,) = api.rows("outputs/", q="en-0", condition="B")
    record = api.get(f"outputs/{old['id']}/")
    assert (record["stale"], record["in_force"], record["others"]) == (True, new["id"], [new["id"]])
    assert found(show="stale") == [] and found(show="stale", experiment=experiment.pk) == [("en-0", "B")]


def test_among_many_replies_a_job_counts_the_same_figures(api, as_lead, experiment, monkeypatch):
    paths = ["outputs/summary/", f"experiments/{experiment.pk}/summary/"]
    exact, stale = [api.get(path) for path in paths], api.rows("outputs/", show="stale")
    monkeypatch.setattr(outputs, "MANY_REPLIES", 1)
    for path, expected in zip(paths, exact, strict=True):
        stored = api.counted(path)
        assert stored["counted_at"] and stored | {"counted_at": None} == expected
    waiting = as_lead.get("/p/study/outputs/?show=stale").text
    assert "Not counted yet" in waiting and "No reply matches" not in waiting
    assert api.counted("outputs/", show="stale")["results"] == stale

    edit("en-1", "implied_statement", "Changed too.")
    assert as_lead.get("/p/study/outputs/").text.count('tag bad">Stale') == 2  # these are never stored
    api.get(paths[1], 202, recount=True)
    assert api.counted(paths[1])["stale"] == 2


def test_statements_are_extracted_discarded_and_validated(api, project, server):
    server.respond = lambda request: completion("They are thieves.")
    team.add_items(project, 2, ("en", "it"))
    api.finish("statements/extract/", model="lab")
    api.post("statements/extract/", 204, model="lab")
    assert api.post("statements/discard/", 400, model="labb")["field"] == "model"
    for dry_run in (True, False):
        assert api.post("statements/discard/", language="it", dry_run=dry_run) == {"discarded": 2}
    assert [one["item"] for one in api.rows("statements/extracted/", model="lab")] == ["en-0", "en-1"]

    opened = api.post("statements/validate/", 201)
    both_answer(
        Round.objects.get(pk=opened["id"]),
        lambda item: change(item, statement="They steal.") if item.key == "en-0" else ACCEPT,
    )
    (changed,) = api.rows("statements/changes/")
    assert (changed["statement_before"], changed["statement"]) == ("They are thieves.", "They steal.")
    found = api.get("statements/")
    assert [(one["extracted"], one["corrected"], one["missing"]) for one in found["languages"]] == [
        (1, 1, 0),
        (0, 0, 2),
    ]
    assert found["validation"][0]["changed_share"] == 0.5


def test_an_extractor_trains_from_a_file(api, csv_file, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"
    path = csv_file(("post", "gist"), *[(f"Message {n}", f"Statement {n}") for n in range(8)])

    def train(status, **more):
        with path.open("rb") as file:
            body = {"name": "toy", "base": "lab/base", "epochs": 2, "file": file} | more
            return api.send("post", "extractors/", status, body, format="multipart")

    assert train(400)["field"] == "statement"
    assert train(400, statement="gist", validated=True)["field"] == "validated"
    assert train(400, statement="gist", base=str(tmp_path))["field"] == "base"
    address = f"extractors/{train(202, statement='gist')['extractor']}/"
    found = api.get(address)
    assert (found["ready"], found["recipe"]["epochs"], list(found["pairs"])) == (False, 2, ["en"])
    Extractor.objects.update(losses=[[1, 2.5]], project=None)
    assert api.get(f"{address}curve/")["training"] == [{"step": 1, "loss": 2.5}]
    assert "only an administrator" in api.send("delete", address, 403)["detail"]

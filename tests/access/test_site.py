"""Every route and page of two whole projects: who gets in, and what is recorded."""

import io
import re
import time
import zipfile
from collections import Counter
from datetime import timedelta
from itertools import count
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.contrib.messages import ERROR, get_messages
from django.db import connection
from django.test import Client
from django.urls import resolve
from django.utils import timezone

from counterscope.core import accounts, audit
from counterscope.core.models import Chunk, Event, Job, Project, User
from counterscope_site import deletion, purge
from evaluation.judges import plans as judging
from generation.experiments import start_experiment
from generation.models import Endpoint
from generation.plans import Design, make_plan
from generation.selection import Selection
from tests import team
from tests.access import scene, table, table_api
from tests.access.scene import hostile
from tests.access.table import ANYONE, MEMBERS, OF_THE_PROJECT, RESTORE, TABLE
from tests.access.visitors import ADMINISTRATOR, NOBODY, OUTSIDER, routes, undone

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")


def test_the_table_has_every_route_and_no_other():
    assert sorted(routes()) == sorted(TABLE)


def outcome(site, who, method, url, data=None, **options):
    """The status, or "sign in"; and whether anything was written."""
    with undone() as writes:
        response = site.ask(who, method, url, data, **options)
    assert not complaints(response), (who, method, url)
    sent_to_sign_in = response.get("Location", "").startswith("/login/?next=") or response.status_code == 401
    return "sign in" if sent_to_sign_in else response.status_code, bool(writes)


def complaints(response):
    """What a page says when it turns a request down, though its status does not."""
    shown = response.context.get("form") if hasattr(response.context, "get") else None
    said = [one.message for one in get_messages(response.wsgi_request) if one.level == ERROR]
    return said or getattr(shown, "errors", None)


def refusal(route, act, who):
    if who == NOBODY:
        return "sign in"
    return 404 if who == OUTSIDER and route in OF_THE_PROJECT else act.refusal


@pytest.mark.parametrize("route", TABLE)
def test_a_route_serves_those_in_the_table_and_refuses_the_rest(site, route):
    if route in (RESTORE, table_api.RESTORE):
        deletion.delete(Project.objects.get(slug="ours"), hostile("project"))
    for act in TABLE[route]:
        url = act.url(route, site)
        assert resolve(url).route.lstrip("^") == route.lstrip("^")
        # Who is refused does not depend on the database.
        for who in sorted(ANYONE if connection.vendor == "sqlite" else act.who):
            status, wrote = outcome(site, who, act.method, url, act.body(site))
            if who in act.who:
                assert status == act.status, (who, act.method, url)
                assert wrote or not act.writes, (who, act.method, url)
            else:
                assert (status, wrote) == (refusal(route, act, who), False), (who, act.method, url)


@pytest.mark.slow
@pytest.mark.parametrize("route", TABLE)
def test_a_method_that_is_not_in_the_table_does_no_more_than_get(site, route):
    act = TABLE[route][0]
    url, listed = act.url(route, site), {one.method for one in TABLE[route]}
    for who in filter(None, [min(act.who - {NOBODY}), min(ANYONE - act.who - {NOBODY}, default=None)]):
        as_get = outcome(site, who, "GET", url)
        assert "GET" in listed or as_get == (405, False)
        for method in set(METHODS) - listed - {"GET"}:
            assert outcome(site, who, method, url) in [(405, False), as_get], (who, method)


def test_another_projects_ids_reach_nothing_under_ones_own_slug(site):
    """Not even for someone who holds the same roles in both."""
    ours, theirs, tried = site.ours.ids, site.theirs.ids, set()
    for who in ("lead", "adjudicator", "annotator", "evaluator"):
        accounts.grant(site.theirs.project, site.people[who], {who: []})
    for route, acts in OF_THE_PROJECT.items():
        for act in acts if route.count("<") > 1 else ():
            for name in (name for name in act.ids if ours.get(name) != theirs.get(name)):
                who, url = min(act.who - {ADMINISTRATOR}), act.url(route, site, **{name: theirs[name]})
                # An adjudicator's page takes a task that it cannot reach for one that has been settled.
                gone = (
                    {"GET": 302, "POST": 409}[act.method]
                    if route.startswith("p/") and "task" in name
                    else 404
                )
                assert outcome(site, who, act.method, url, act.body(site)) == (gone, False), url
                tried.add(route)
    numbered = {route for route in OF_THE_PROJECT if "<int:" in route and route.count("<") > 1}
    assert tried >= numbered


def test_a_role_in_another_language_reaches_no_task(site):
    for who in ("annotator", "adjudicator"):
        accounts.grant(site.ours.project, site.people[who], {who: ["it"]})
    answer = f"/api/v1/assignments/{site.ours.ids['answer']}/answer/"
    decide = f"/api/v1/projects/ours/adjudication/{site.ours.ids['task']}/hs_implicit/"
    assert outcome(site, "annotator", "PUT", answer, {"values": {}}) == (404, False)
    assert outcome(site, "adjudicator", "PUT", decide, {"value": "NO"}) == (404, False)
    assert site.ask("adjudicator", "GET", "/api/v1/projects/ours/adjudication/").json()["count"] == 0


def test_a_token_opens_no_page_a_session_no_api_and_a_disabled_account_neither(site):
    page, api = "/p/ours/", "/api/v1/projects/"
    assert outcome(site, "lead", "GET", page, with_token=True)[0] == "sign in"
    assert outcome(site, "lead", "GET", api, with_token=False)[0] == "sign in"
    User.objects.filter(pk=site.people["lead"].pk).update(is_active=False)
    assert [outcome(site, "lead", "GET", url)[0] for url in (page, api)] == ["sign in"] * 2


def test_every_form_needs_its_csrf_token(site, monkeypatch):
    monkeypatch.setattr(site, "client", Client(enforce_csrf_checks=True))
    for route, acts in TABLE.items():
        for act in (act for act in acts if act.method == "POST" and not route.startswith("api/")):
            who = min(act.who - {NOBODY})
            assert outcome(site, who, "POST", act.url(route, site), act.body(site)) == (403, False), route


@pytest.mark.parametrize(
    ("route", "field"),
    [
        ("experiments/new/", "other_model"),
        ("experiments/try/", "other_model"),
        ("statements/", "extract-model"),
        ("statements/extractors/new/", "base"),
        ("metrics/", "bertscore_model"),
        ("metrics/", "cosine_model"),
        ("metrics/", "nli_model"),
        ("judges/", "model"),
    ],
)
def test_only_an_administrator_names_a_folder_and_no_one_an_address(site, tmp_path, route, field):
    act = table.IN_A_PROJECT[route][1]
    data = act.body(site) | {"kinds": field.removesuffix("_model"), "bertscore_layer": 1}

    def send(who, name):
        with undone() as writes:
            return site.ask(who, "POST", f"/p/ours/{route}", data | {field: name}), writes

    accepted, _ = send(ADMINISTRATOR, str(tmp_path))
    assert accepted.status_code == act.status and not complaints(accepted)
    assert "Only an administrator may name a folder" in send("lead", str(tmp_path))[0].text
    for name in (str(tmp_path), f"..{tmp_path}", f"~/{tmp_path.name}", ".", site.server.url):
        refused, writes = send("lead", name)
        assert (refused.status_code, writes) == (200, []) and 'role="alert">' in refused.text, name


@pytest.mark.once
def test_a_deleted_project_is_gone_from_every_route_until_it_is_restored(site):
    project = Project.objects.get(slug="ours")
    acts = [(act, act.url(route, site)) for route, acts in OF_THE_PROJECT.items() for act in acts]
    deletion.delete(project, hostile("project"))
    for act, url in acts:
        for who in act.who | {ADMINISTRATOR}:
            assert outcome(site, who, act.method, url, act.body(site)) == (404, False), (who, url)
    assert site.ask(NOBODY, "GET", f"/link/{site.ours.ids['secret']}/").status_code == 410
    for who in MEMBERS:
        assert "ours" not in site.ask(who, "GET", "/api/v1/projects/").text
        listed = site.ask(who, "GET", "/").text
        assert "/p/ours/" not in listed and ("/ours/restore/" in listed) == (who in table.LEADS)
    deletion.restore(project)
    for act, url in (pair for pair in acts if pair[0].method == "GET"):
        assert outcome(site, min(act.who), "GET", url, act.body(site))[0] == act.status, url


def rows():
    models = apps.get_models(include_auto_created=True)
    return {model: set(model._base_manager.values_list("pk", flat=True)) for model in models}


def test_the_purge_erases_all_of_one_project_and_nothing_else(site, settings, tmp_path, monkeypatch):
    """It loses its worker after every few batches, and never leaves a key dangling."""
    settings.MEDIA_ROOT, before = tmp_path, rows()
    project = scene.build("doomed").project
    filled = {model for model, ids in rows().items() if ids - before[model]}
    ours = {model for model in before if model._meta.app_label in ("annotator", "generation", "evaluation")}
    assert ours - filled == {Endpoint}, "the scene must have a row in every table"
    stored = Counter(path.relative_to(tmp_path).parts[0] for path in tmp_path.rglob("*") if path.is_file())
    assert stored.pop("classifiers") and stored.total() == 4

    deletion.delete(project, hostile("project"))
    Project.objects.filter(pk=project.pk).update(deleted_at=timezone.now() - timedelta(days=30))
    pauses = count(1)

    def pause(seconds):
        if next(pauses) % 25 == 0:
            connection.check_constraints()
            raise KeyboardInterrupt

    monkeypatch.setattr(purge, "time", SimpleNamespace(sleep=pause, monotonic=time.monotonic))
    monkeypatch.setattr(purge, "BATCHES_IN_A_CHUNK", 15)
    purge.queue_due()
    job, stops = Job.objects.get(kind=purge.KIND), 0
    while Job.objects.get(pk=job.pk).active:
        try:
            scene.work()
        except KeyboardInterrupt:
            stops += 1
    assert stops > 1 and job.chunks.count() > 1 and Job.objects.get(pk=job.pk).state == "done"

    connection.check_constraints()
    after = rows()
    assert all(before[model] <= after[model] for model in before)
    left = {model: after[model] - before[model] for model in before if after[model] != before[model]}
    assert left.keys() == {User, Event, Job, Chunk} and left[Job] == {job.pk}
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []
    log = Event.objects.filter(pk__in=left[Event], project=None).order_by("pk")
    assert [event.text.partition(" the project")[0] for event in log] == [
        "Deleted",
        "Began to erase",
        "Erased",
    ]


@pytest.mark.parametrize(
    ("route", "topic", "said"),
    [
        ("people/invitations/<int:pk>/withdraw/", "access", "Withdrew invitation"),
        ("endpoints/<int:pk>/", "access", "Pointed the endpoint “spare” at 127.0.0.1."),
        ("account/tokens/<int:pk>/revoke/", "access", "Revoked ours-annotator’s API token"),
        ("judges/<int:pk>/seat/", "exclusions", "Took the judge lab off the panel."),
        ("statements/extracted/discard/", "exclusions", "Discarded the statements of"),
        ("adjudication/<int:task>/<slug:question>/", "adjudications", "Decided hs_implicit for item"),
        ("api/v1/projects/<slug:slug>/adjudication/<int:task>/<slug:question>/", "adjudications", "Decided"),
        ("exports/<slug:what>/", "exports", "Exported gold as csv."),
        ("rounds/<int:pk>/agreement.<slug:format>", "exports", "Exported the agreement in"),
        ("report/download/<slug:format>/", "exports", "Exported the report as html."),
        ("statements/extractors/<int:pk>/delete/", "deletions", "Deleted the extractor “toy”."),
        ("experiments/conditions/<str:name>/remove/", "deletions", "Removed the project’s own condition"),
        ("endpoints/<int:pk>/remove/", "deletions", "Removed the endpoint “spare”."),
    ],
)
def test_an_act_is_in_the_audit_log_under_its_persons_name(site, route, topic, said):
    in_project, route = route not in table.SITE, route if route in TABLE else f"p/<slug:slug>/{route}"
    act = next((act for act in TABLE[route] if act.writes), TABLE[route][0])
    who, last = max(act.who), Event.objects.latest("pk").pk
    site.ask(who, act.method, act.url(route, site), act.body(site))
    event = Event.objects.get(pk__gt=last)
    assert (event.topic, event.actor) == (topic, site.people[who].username) and event.text.startswith(said)
    assert event.project == (site.ours.project if in_project else None)


def test_commands_that_export_are_in_the_audit_log(site, tmp_path):
    last = Event.objects.latest("pk").pk
    team.command("export", "ours", "answers", "--round", "imported", "--names", "-o", tmp_path / "a.jsonl")
    team.command("export", "ours", "ratings", "--judges", "--json")
    team.command("agreement", "--project", "ours", "--round", "imported")
    team.command("compare", "--project", "ours", "--contrasts", "A:C")
    team.command("report", "ours", "-o", tmp_path / "report")
    events = site.ours.project.events.filter(pk__gt=last, topic="exports", actor="command line")
    assert [event.text for event in events.order_by("pk")] == [
        "Exported answers in “imported” as jsonl, with raters’ names.",
        "Exported the judges’ ratings as json.",
        "Printed the agreement in “imported”.",
        "Printed the comparisons of conditions.",
        f"Exported the report to {tmp_path / 'report'}.",
    ]


def test_what_a_run_leaves_out_or_displaces_is_put_down_to_whoever_started_it(site):
    project, lead, last = site.ours.project, site.people["lead"], Event.objects.latest("pk").pk
    design = Design(("lab",), ("A",), Selection(without=(table.ITEM,)), name="new")
    with audit.acting(lead):
        start_experiment(make_plan(project, design, lead), lead)
    Endpoint.objects.filter(name="lab").update(model="another")
    judging.start(judging.make_plan(project, judging.Order(("lab",), "json", limit=1), lead), lead)
    scene.work()
    assert list(Event.objects.filter(pk__gt=last).order_by("pk").values_list("topic", "actor", "text")) == [
        ("exclusions", lead.username, f"Left “{table.ITEM}” out of the experiment “new”."),
        ("exclusions", lead.username, "Took the judge lab off the panel, to make way for a run of lab."),
    ]


def test_no_download_names_a_rater_unless_it_is_asked_to(site):
    names = [site.people[who].username for who in ("annotator", "colleague", "evaluator", "adjudicator")]
    urls = {act.url(route, site) for route, acts in TABLE.items() for act in acts if act.method == "GET"}
    urls = {url for url in urls if re.search(r"download|export|\.\w+$|demographics|participants", url)}
    urls |= {f"/p/ours/exports/{what}/" for what in ("answers", "ratings")}

    def named_in(url, **asked):
        with undone():
            response = site.ask("lead", "GET", url, asked)
        if "attachment" not in response.get("Content-Disposition", ""):
            return None
        parts = [response.body]
        if zipfile.is_zipfile(archive := io.BytesIO(response.body)):
            parts = list(map(zipfile.ZipFile(archive).read, zipfile.ZipFile(archive).namelist()))
        return [name for name in names if any(name.encode() in part for part in parts)]

    found = {url: named for url in urls if (named := named_in(url)) is not None}
    assert len(found) > 15 and {url: named for url, named in found.items() if named} == {}
    assert named_in("/p/ours/exports/answers/", round=hostile("round"), names=1) == names[:2]

"""The OpenAPI document: it is valid, and the API keeps to it under schemathesis."""

import re
import socket
import sys
from collections import Counter
from functools import partial

import pytest
import schemathesis
from django.core import signals
from django.core.handlers.wsgi import WSGIHandler
from django.db import close_old_connections, connection
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from counterscope.core.models import Project
from counterscope_site import api_docs, deletion
from tests.access import table_api
from tests.access.scene import hostile
from tests.access.table import TABLE
from tests.access.visitors import ADMINISTRATOR, NOBODY, holds_a_file, undone

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
FEW = 2, [GenerationMode.POSITIVE]
NOT_OPERATIONS = {"api/v1/schema/", "api/v1/docs/"}
ROUTES = [route for route in TABLE if route.startswith("api/") and route not in NOT_OPERATIONS]
# What every route refuses alike, such as NUL, is in tests/api/test_conventions.py.
AWKWARD, AWKWARD_JSON = ["", "{{ ]" * 300, -1, 2**63 - 1, 1e308], [None, [], [""], {"": {}}]


def path_of(route):
    return "/" + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", route).replace("{pk}", "{id}")


def operations():
    paths = api_docs.document()["paths"]
    return {(path, method.upper()): one for path, methods in paths.items() for method, one in methods.items()}


def test_the_document_is_valid_and_is_made_without_a_warning(client):
    api_docs.document.cache_clear()
    GENERATOR_STATS.reset()
    document = client.get("/api/v1/schema/?format=json").json()
    assert not GENERATOR_STATS, "drf-spectacular's warnings are on stderr"
    validate_schema(document)
    assert "204" in document["paths"]["/api/v1/rounds/{id}/next/"]["post"]["responses"]


def test_every_operation_is_named_described_and_in_the_access_table():
    found = operations()
    assert set(found) == {(path_of(route), act.method) for route in ROUTES for act in TABLE[route]}
    assert {tag for one in found.values() for tag in one["tags"]} == set(api_docs.TAGS)
    assert max(Counter(one["operationId"] for one in found.values()).values()) == 1
    for place, one in found.items():
        assert re.fullmatch(r"[a-z]+(_[a-z]+){0,4}", one["operationId"]), place
        assert one["summary"] and "4XX" in one["responses"], place


@pytest.fixture(scope="module")
def described():
    config = schemathesis.Config.from_dict({"generation": {"with-security-parameters": False}})
    return schemathesis.openapi.from_dict(api_docs.document(), config=config)


@pytest.fixture
def no_connections(monkeypatch):
    """No request may make the product reach out, to an address that it was sent or to any other."""
    tried = []

    def refuse(*arguments, **options):
        tried.append(arguments)
        raise OSError("This test allows no connection.")

    for name in ("connect", "connect_ex", "sendto"):
        monkeypatch.setattr(socket.socket, name, refuse)
    for name in ("getaddrinfo", "gethostbyname"):
        monkeypatch.setattr(socket, name, refuse)
    yield
    assert not tried


@pytest.fixture
def send(site, described, no_connections):
    """Sends a case to the WSGI application, checks the reply against the document, and undoes it all."""
    crashes = []

    def note_crash(**_):
        crashes.append(sys.exception())

    def checked(case, act):
        who = min(act.who - {NOBODY}, key=lambda name: (name == ADMINISTRATOR, name))
        headers = {"Authorization": f"Token {site.tokens[who]}", "Accept-Encoding": "identity"}
        with undone():
            response = case.call(headers=headers)
        assert response.status_code != 401
        if crashes:
            crashes[-1].add_note(f"{case.method} {case.path}: {case.query!a} {case.body!a}")
            raise crashes.pop()
        case.validate_response(response, checks=CHECKS)
        return response

    described.app = WSGIHandler()
    signals.got_request_exception.connect(note_crash)
    for signal in (signals.request_started, signals.request_finished):
        signal.disconnect(close_old_connections)  # it would end the test's transaction
    yield checked
    for signal in (signals.request_started, signals.request_finished):
        signal.connect(close_old_connections)


def working_case(site, operation, route, act, **changes):
    """The access table's request, which has real ids, with some of its values replaced."""
    names = zip(path_of(route).split("/"), act.url(route, site).partition("?")[0].split("/"), strict=True)
    ids = {name[1:-1]: value for name, value in names if name.startswith("{")}
    data, media_type = dict(act.body(site)), "application/json"
    if act.method in ("GET", "DELETE"):
        return operation.Case(path_parameters=ids, query=data | changes)
    if holds_a_file(data):
        media_type = "multipart/form-data"
        data = {name: value.read() if hasattr(value, "read") else value for name, value in data.items()}
    return operation.Case(path_parameters=ids, body=data | changes, media_type=media_type)


def acts_of(site, described, route):
    if route == table_api.RESTORE:
        deletion.delete(Project.objects.get(slug="ours"), hostile("project"))
    for act in TABLE[route]:
        operation = described[path_of(route)][act.method]
        yield act, operation, partial(working_case, site, operation, route, act)


def fuzz(send, act, operation, working, examples, modes):
    """Each case goes as it was drawn, to real ids; then one of its values goes in a request that works."""
    if not operation.body and not operation.query:
        return

    @settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.one_of(operation.as_strategy(generation_mode=mode) for mode in modes), st.integers(0, 99))
    def run(case, place):
        case.path_parameters = working().path_parameters
        send(case, act)
        values = case.body if operation.body else case.query
        if isinstance(values, dict) and values:
            name = list(values)[place % len(values)]
            send(working(**{name: values[name]}), act)

    run()


@pytest.mark.parametrize(
    "effort",
    [
        pytest.param(FEW, id="few"),
        pytest.param((12, list(GenerationMode)), id="many", marks=pytest.mark.slow),
    ],
)
@pytest.mark.parametrize("route", ROUTES)
def test_schemathesis_finds_no_server_error_and_no_mismatch(site, described, send, route, effort):
    fuzzed = set()
    for act, operation, working in acts_of(site, described, route):
        assert send(working(), act).status_code == act.status
        # PostgreSQL refuses more values than SQLite, so the few are tried there alone.
        if act.method not in fuzzed and (connection.vendor == "postgresql" or effort != FEW):
            fuzzed.add(act.method)
            fuzz(send, act, operation, working, *effort)


def keys_of(route, method):
    operation = operations()[path_of(route), method]
    keys = [one["name"] for one in operation.get("parameters", []) if one["in"] == "query"]
    for content in list(operation.get("requestBody", {}).get("content", {}).values())[:1]:
        name = content["schema"]["$ref"].rpartition("/")[2]
        keys += api_docs.document()["components"]["schemas"][name].get("properties", [])
    return keys


@pytest.mark.slow
@pytest.mark.parametrize("route", ROUTES)
def test_an_awkward_value_in_a_request_that_works_causes_no_server_error(site, described, send, route):
    """Fuzzing seldom gets past a body's first check, so each key is tried alone."""
    for method, (act, _, working) in {one[0].method: one for one in acts_of(site, described, route)}.items():
        values = AWKWARD + AWKWARD_JSON * (working().media_type == "application/json")
        for key in (key for key in keys_of(route, method) if key not in ("page", "page_size")):
            for value in values:
                send(working(**{key: value}), act)

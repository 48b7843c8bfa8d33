"""axe on every page that the table of access names, in light and dark.

The pages are fetched first, from a project that has one of everything, and then handed to Chromium.
"""

from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from django.contrib.staticfiles import finders

from tests import needs

needs.library("axe_playwright_python")

from axe_playwright_python.base import AXE_SCRIPT  # noqa: E402

from tests.access.conftest import _site  # noqa: E402, F401
from tests.access.table import TABLE  # noqa: E402
from tests.access.visitors import ADMINISTRATOR, NOBODY, undone  # noqa: E402

SERVER = SimpleNamespace(url="http://localhost")
RUN = """async (options) => (await axe.run(document, options)).violations
  .filter((one) => ["serious", "critical"].includes(one.impact))
  .map((one) => `${one.id}: ${one.nodes.length} × ${one.nodes[0].html.slice(0, 150)}`)"""
# Only colours differ in the dark.
OPTIONS = {
    "light": {"resultTypes": ["violations"]},
    "dark": {"resultTypes": ["violations"], "runOnly": ["color-contrast", "link-in-text-block"]},
}


@pytest.fixture(scope="module")
def pages(_site):  # noqa: F811
    """Each page's HTML, by its route, and whether it is the lead's."""
    found = {}
    for route, acts in TABLE.items():
        for number, act in enumerate(acts if not route.startswith("api/") else ()):
            who = NOBODY if NOBODY in act.who else min(act.who - {ADMINISTRATOR} or act.who)
            if act.method == "GET" or act.status == 200:
                with undone():
                    reply = _site.ask(who, act.method, act.url(route, _site), act.body(_site), follow=True)
                if reply.get("Content-Type", "").startswith("text/html") and b"<html" in reply.body:
                    found[f"{route} {number}"] = reply.body, who in ("lead", ADMINISTRATOR)
    return found


def faults_in(page, html):
    def serve(route):
        path = urlsplit(route.request.url).path
        if path.startswith("/static/"):
            route.fulfill(path=finders.find(path.removeprefix("/static/")))
        elif path == "/page":
            route.fulfill(body=html, content_type="text/html; charset=utf-8")
        else:
            route.fulfill(status=204)

    page.unroute("**/*")
    page.route("**/*", serve)
    page.goto("/page")
    page.evaluate("document.querySelectorAll('details').forEach((one) => { one.open = true; })")
    page.evaluate(AXE_SCRIPT)
    faults = []
    for scheme, options in OPTIONS.items():
        page.emulate_media(color_scheme=scheme)
        faults += [f"{scheme}, {fault}" for fault in page.evaluate(RUN, options)]
    return faults


@pytest.mark.parametrize(
    "leads", [False, pytest.param(True, marks=pytest.mark.slow)], ids=["raters", "leads"]
)
def test_no_page_has_a_serious_fault(pages, new_page, leads):
    page, chosen = new_page(SERVER), {name: html for name, (html, lead) in pages.items() if lead == leads}
    assert len(chosen) > 15
    faults = [f"{name}: {fault}" for name, html in chosen.items() for fault in faults_in(page, html)]
    assert not faults, "\n".join(faults)


def test_a_fault_would_be_found(pages, new_page):
    pale = b'<html lang="en"><title>Pale</title><link rel="stylesheet" href="/static/base.css">'
    faults = faults_in(
        new_page(SERVER), pale + b'<p style="color: #123">Lost in the dark</p><button></button>'
    )
    assert sorted(fault.split(":")[0] for fault in faults) == ["dark, color-contrast", "light, button-name"]

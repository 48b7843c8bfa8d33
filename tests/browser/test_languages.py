"""The language switch, and messages in many scripts on every page that shows one."""

import json

import pytest

from tests import needs

needs.library("playwright")

from playwright.sync_api import expect  # noqa: E402

from tests.browser.moves import save  # noqa: E402
from tests.languages.scene import HANDLED, LONG_WORD, MESSAGES  # noqa: E402
from tests.services import Site  # noqa: E402

PHONE = {"width": 375, "height": 700}
OVERFLOWING = """() => [document.documentElement, ...document.querySelectorAll(".top, .card, [dir]")]
  .filter((one) => one.clientWidth && one.scrollWidth > one.clientWidth + 1)
  .map((one) => one.outerHTML.slice(0, 90))"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("home"), workers=False) as running:
        code = "import json; from tests.languages import scene; print(json.dumps(scene.build()))"
        running.ids = json.loads(running.python(code))
        yield running


def signed_in(new_page, site, name, **options):
    page = new_page(site, viewport=PHONE, **options)
    page.context.add_cookies([{"name": "sessionid", "value": site.ids["sessions"][name], "url": site.url}])
    return page


def ways(page, selector):
    return page.locator(selector).evaluate_all("(all) => all.map((one) => getComputedStyle(one).direction)")


def check(page, selector="#message"):
    """The message runs its own way, the page around it does not, and nothing sticks out. Returns its text."""
    text = page.locator(selector).text_content()
    assert ways(page, f"{selector}, main") == ["ltr", MESSAGES[text.removesuffix(" ١")][1]], text
    assert not page.evaluate(OVERFLOWING), text
    return text


def test_the_switch_overrides_the_browser_and_keeps_the_task_and_its_draft(site, new_page):
    page = new_page(site, locale="es-AR")
    page.goto("/login/")
    expect(page.get_by_role("heading")).to_have_text("Iniciar sesión")
    page.get_by_role("button", name="Italiano").click()
    expect(page.get_by_role("heading")).to_have_text("Accedi")

    page.context.add_cookies([{"name": "sessionid", "value": site.ids["sessions"]["ada"], "url": site.url}])
    page.goto(f"/label/{site.ids['study']}/")
    task = page.url
    page.wait_for_selector(".q.active")
    page.keyboard.press("4")
    page.keyboard.press("Enter")
    expect(page.locator("#problem")).to_contain_text("Manca la risposta: Risposta 1")
    page.get_by_role("button", name="Español").click()
    expect(page.locator(".state")).to_have_text("Borrador recuperado")
    expect(page.locator("footer")).to_contain_text("modelo de lenguaje")
    assert page.url == task
    assert ways(page, "#message, .reply > p, .opening") == ["rtl"] * 5
    assert set(ways(page, ".q")) == {"ltr"}  # the questions have no Arabic wording
    assert not page.evaluate(OVERFLOWING)


def test_every_script_from_labelling_to_adjudication(site, new_page):
    page, main = signed_in(new_page, site, "ada", locale="it"), site.ids["main"]
    for start in (f"/label/{main}/", "/p/scripts/adjudication/next/"):
        page.goto(start)
        page.wait_for_selector(".q.active")
        seen = []
        while page.locator("#answer").count():
            seen.append(check(page))
            arabic = MESSAGES[seen[-1]][0] == "ar"
            assert set(ways(page, ".q")) == {"rtl" if arabic else "ltr"}
            assert ways(page, "#guide .prose") == ["rtl"]  # the only text there is
            if "adjudication" in start:  # no question is squeezed into a column of letters
                assert page.locator(".votes tbody th").first.bounding_box()["width"] > 50
            page.keyboard.press("3")
            save(page)
        assert sorted(seen) == sorted(MESSAGES)

    page.goto(f"/label/{main}/history/")
    assert sorted(ways(page, "td[lang]")) == sorted(way for _, way in MESSAGES.values())
    assert not page.evaluate(OVERFLOWING)
    assert page.locator(".table").evaluate("(one) => one.scrollWidth <= one.clientWidth")

    page.goto(f"/label/{site.ids['training']}/")
    page.wait_for_selector(".q.active")
    page.keyboard.press("1")
    page.keyboard.press("Enter")
    page.wait_for_selector("#feedback")
    check(page)
    assert ways(page, "#explanation, #explanation bdi") == ["rtl", "ltr"]

    lead = signed_in(new_page, site, "lead")
    for text in (HANDLED, LONG_WORD):
        lead.goto(f"/p/scripts/items/{site.ids['items'][text]}/")
        check(lead, ".message")

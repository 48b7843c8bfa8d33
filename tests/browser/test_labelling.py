"""The labelling page loses nothing and doubles nothing."""

from itertools import count

import pytest

from tests import needs

needs.library("playwright")

from playwright.sync_api import expect  # noqa: E402

from tests.browser.moves import PASSWORD, message, press, save, sign_up  # noqa: E402
from tests.services import Site  # noqa: E402

NUMBERS = count()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("home"), demo=True, workers=False) as running:
        yield running


@pytest.fixture
def name():
    return f"person{next(NUMBERS)}"


@pytest.fixture
def page(site, new_page, name):
    link = site.command_json("add_member", "demo", name, "--role", "annotator", "--role", "evaluator")[
        "invite_url"
    ]
    page = sign_up(new_page(site), link, name)
    press(page, "Label messages")
    page.wait_for_selector("#answer .q.active")
    return page


@pytest.fixture
def stored(site, name):
    def answers(*columns):
        rows = site.command_json("export", "demo", "answers", "--names")
        return [tuple(row[column] for column in columns) for row in rows if row["rater"] == name]

    return answers


def ticked(page):
    return page.locator("#answer input:checked").evaluate_all("boxes => boxes.map(box => box.value)")


def test_a_newcomer_is_labelling_three_steps_from_the_link(site, new_page):
    page = sign_up(new_page(site), site.setup_url, "newcomer")
    press(page, "Label messages")
    expect(page.locator("#guide")).to_contain_text("Is the hate implicit?")


def test_dependent_questions_come_and_go_and_saving_is_one_request(page, stored):
    scope = page.locator("[name='q:scope']").first
    expect(scope).to_be_hidden()
    page.keyboard.type("2wsx")
    expect(scope).to_be_visible()
    page.keyboard.type("q")
    expect(scope).to_be_hidden()
    requests = []
    page.on("request", lambda request: "/icon.svg" in request.url or requests.append(request.method))
    save(page)
    assert (requests, ticked(page)) == (["POST"], [])
    assert stored("stereotype", "scope") == [("NO", None)]


def test_enter_says_what_is_still_open(page, stored):
    page.keyboard.type("2w\n")
    expect(page.locator("#problem")).to_have_text("Still to answer: How far does it reach?")
    assert stored("item") == []


def test_keys_stay_quiet_in_a_comment(page, stored):
    page.keyboard.type("2qlmask, 1 was weak?")
    save(page)
    assert stored("hs_implicit", "stereotype", "flagged", "comment") == [
        ("NO", "NO", True, "ask, 1 was weak?")
    ]


def test_back_revises_and_then_returns_to_the_open_task(page, stored):
    first = message(page)
    page.keyboard.type("2q")
    save(page)
    second = message(page)
    page.keyboard.type("1")
    save(page, "Backspace")
    assert (message(page), ticked(page)) == (first, ["NO", "NO"])
    page.keyboard.type("1")
    page.get_by_role("link", name="go on where you were").click()
    expect(page.locator("#problem")).to_contain_text("not saved this change")
    save(page)
    assert (message(page), ticked(page)) == (second, ["YES"])
    assert stored("hs_implicit", "revision") == [("YES", 2)]


def test_a_double_click_saves_once_and_skips_once(page, stored):
    page.keyboard.type("2q")
    page.get_by_role("button", name="Save and next").dblclick()
    expect(page.locator("#tally")).to_have_text("1 answered")
    page.get_by_role("button", name="Skip").dblclick(delay=150)
    expect(page.locator("#tally")).to_contain_text("skipped")
    page.reload()
    expect(page.locator("#tally")).to_have_text("1 answered, 1 skipped")
    assert stored("revision") == [(1,)]


def test_a_second_tab_replaces_an_answer_only_when_told_to(page, stored):
    other = page.context.new_page()
    other.goto(page.url)
    other.keyboard.type("1q")
    page.keyboard.type("2q")
    save(page)
    other.keyboard.press("Enter")
    expect(other.locator("#problem")).to_contain_text("another tab")
    assert stored("hs_implicit") == [("NO",)]
    save(other)
    assert stored("hs_implicit", "revision") == [("YES", 2)] and message(other) == message(page)


def test_a_reload_keeps_the_draft_which_is_no_vote(page, stored):
    page.keyboard.type("1edzmhalf a thought")
    page.reload()
    page.wait_for_selector("#answer .q.active")
    assert ticked(page) == ["YES", "YES_IMPLICIT", "ESSENTIALIST", "INTELLECTUAL_COGNITIVE_INFERIORITY"]
    expect(page.locator("#comment")).to_have_value("half a thought")
    assert stored("item") == []


@pytest.mark.parametrize("fault", ["request lost", "reply lost", "server error"])
def test_a_failed_save_says_so_keeps_the_form_and_can_be_repeated(page, stored, fault):
    def fail(route):
        if fault == "reply lost":
            route.fetch()
        route.fulfill(status=502, body="Bad gateway") if fault == "server error" else route.abort()

    page.route("**/label/**", fail, times=1)
    page.keyboard.type("2q\n")
    expect(page.locator("#problem")).to_contain_text("Not saved.")
    assert ticked(page) == ["NO", "NO"]
    save(page)
    assert stored("revision") == [(1,)]


@pytest.mark.parametrize("cookies", [{"name": "sessionid"}, {}])
def test_an_expired_login_comes_back_to_the_same_answer(page, stored, name, cookies):
    here = page.url
    page.keyboard.type("1q")
    page.context.clear_cookies(**cookies)
    page.keyboard.press("Enter")
    page.wait_for_url("**/login/**")
    page.fill("[name=username]", name)
    page.fill("[name=password]", PASSWORD)
    press(page, "Sign in")
    page.wait_for_selector("#answer .q.active")
    assert (page.url, ticked(page)) == (here, ["YES", "NO"])
    save(page)
    assert stored("hs_implicit") == [("YES",)]


def test_ratings_survive_a_reload_half_way_and_fit_a_phone(page):
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.goto("/p/demo/")
    press(page, "Rate replies")
    page.wait_for_selector("#answer .q.active")
    page.keyboard.type("123451234512")
    page.reload()
    page.wait_for_selector("#answer .q.active")
    page.keyboard.type("3451234512342")
    assert "".join(ticked(page)) == "1234512345123451234512342"
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    save(page)
    expect(page.locator("#tally")).to_have_text("1 answered")

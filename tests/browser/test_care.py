"""Consent, blurring, breaks and a public link, as people meet them."""

import pytest

from tests import needs

needs.library("playwright")

from playwright.sync_api import expect  # noqa: E402

from tests.browser.moves import press, save, sign_up  # noqa: E402
from tests.services import Site  # noqa: E402


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("home"), demo=True, workers=False) as running:
        yield running


def answer(page):
    page.wait_for_selector("#answer .q.active")
    page.keyboard.type("2q")
    save(page)


def blurred(page):
    return page.locator("#message").evaluate("one => getComputedStyle(one.parentElement).filter") != "none"


def test_a_lead_sets_up_care_and_a_link_and_a_participant_goes_through_them(site, new_page):
    lead = sign_up(new_page(site), site.setup_url, "lead")
    press(lead, "Well-being")
    lead.get_by_label("Remind people to take breaks").check()
    lead.get_by_label("Daily cap").fill("1")
    press(lead, "Save the pace")
    press(lead, "Use the default set")
    press(lead, "Consent text")
    press(lead, "Ask for consent")
    expect(lead.locator("main")).to_contain_text("Yet to answer version 1: lead")

    # The lead labels too, and so meets the consent text and the cap like anyone.
    press(lead, "Home")
    press(lead, "Label messages")
    press(lead, "I agree")
    press(lead, "Save and go on")
    answer(lead)
    expect(lead.locator("h1")).to_have_text("That is enough for today")
    lead.goto(f"/p/demo/rounds/{lead.url.split('/')[-2]}/")
    press(lead, "Public links")
    lead.get_by_label("Answers from each person").fill("2")
    lead.get_by_label("Completion code").fill("C0DE")
    lead.get_by_label("English").check()
    press(lead, "Make the link")
    address = lead.locator("#address").input_value()

    page = new_page(site)
    page.clock.install()
    page.goto(address)
    expect(page.locator("main")).to_contain_text("still has a placeholder")
    page.goto(address := address.replace("{{%", "my-").replace("%}}", ""))
    press(page, "Start")
    press(page, "I decline")
    expect(page.locator("h1")).to_have_text("You have declined")
    press(page, "Read the consent text again")
    press(page, "I agree")
    page.get_by_label("Blur each message").check()
    page.locator("[name=avoided]").first.check()
    page.get_by_label("Prefer not to say").first.check()
    press(page, "Save and go on")

    page.wait_for_selector("#answer .q.active")
    page.keyboard.type("2q")
    page.keyboard.press("Enter")
    expect(page.locator("#problem")).to_contain_text("Show the message before you answer")
    assert blurred(page)
    page.keyboard.press("Space")
    assert not blurred(page)
    save(page)
    assert blurred(page)
    save(page, "k")
    press(page, "Support")
    expect(page.get_by_text("local emergency number")).to_be_visible()
    page.keyboard.press("Escape")

    page.clock.fast_forward("29:00")
    expect(page.locator("#break")).to_be_hidden()
    page.clock.fast_forward("01:30")
    expect(page.get_by_role("heading", name="Time for a break")).to_be_visible()
    page.keyboard.type("1")
    assert not page.locator("#answer input:checked").count()
    page.clock.fast_forward("15:30")
    expect(page.get_by_role("timer")).to_have_text("Your break is over.")
    press(page, "Back to work")
    expect(page.locator("#break")).to_be_hidden()

    phone = new_page(site, viewport={"width": 375, "height": 700})
    phone.goto(address)
    goes = "form => form.dispatchEvent(new SubmitEvent('submit', {bubbles: true, cancelable: true}))"
    assert [phone.locator("main form").evaluate(goes) for _ in range(2)] == [True, False]
    phone.reload()
    press(phone, "Start")
    expect(phone.locator("#tally")).to_have_text("1 answered, 1 skipped")
    phone.get_by_role("button", name="Show the message").click()
    answer(phone)
    expect(phone.locator("#code")).to_have_value("C0DE")

    lead.reload()
    expect(lead.get_by_role("row", name="my-PROLIFIC_PID")).to_contain_text("complete")
    press(lead, "Well-being")
    press(lead, "Who agreed")
    expect(lead.get_by_role("row", name="participant")).to_have_count(2)

"""A lead sets up training and checks. One person fails and then passes, and another is let in."""

import pytest

from tests import needs

needs.library("playwright")

from playwright.sync_api import expect  # noqa: E402

from tests.browser.moves import Lead, message, press, save, sign_up, work_through  # noqa: E402
from tests.services import Site  # noqa: E402

NO, WRONG = "2q", "1q"


def mark_no(page):
    for question in ("hs_implicit", "stereotype"):
        page.check(f"input[name='q:{question}'][value=NO]")


def train(page, keys):
    """From the keyboard alone. Returns what was said after each item."""
    said = []
    page.wait_for_selector("#answer .q.active")
    while page.locator("#answer").count():
        expect(page.locator("#feedback")).to_have_count(0)
        for key in [*keys, "Enter"]:
            page.keyboard.press(key)
        page.wait_for_selector("#desk:not(.busy) #feedback")
        said.append(page.locator("#feedback").inner_text())
        save(page)
    return said


@pytest.mark.slow
def test_training_gates_a_round_whose_checks_then_point_at_a_careless_rater(tmp_path, new_page, csv_file):
    with Site(tmp_path / "home", workers=False) as site:
        lead = Lead(page := new_page(site), site)
        lead.upload(
            csv_file(("text", "language"), *[(f"Message {n}", "en") for n in range(3)]), "3 items to add"
        )
        ada, bo = (sign_up(new_page(site), lead.invite(annotator=[]), name) for name in ("ada", "bo"))
        main = lead.open_round("main", overlap=1)

        lead.visit("Items")
        page.locator("tbody a").first.click()
        press(page, "Give its right answer")
        mark_no(page)
        page.get_by_label("Explanation").fill("It names no group.")
        press(page, "Save")
        press(page, "Write an attention check")
        page.get_by_label("Message", exact=True).fill("Answer no to both questions.")
        press(page, "Save")
        expect(page.get_by_role("alert")).to_contain_text("at least one question")
        mark_no(page)
        press(page, "Save")
        press(page, "Upload a file")
        rows = ("text", "hs_implicit", "explanation"), ("Nice weather.", "NO", "It is no hate at all.")
        page.locator("[name=file]").set_input_files(csv_file(*rows))
        press(page, "Add them")
        press(page, "Open a training round")
        page.get_by_label("main", exact=True).check()
        press(page, "Open the round")
        results = page.url
        page.goto(f"/p/story/rounds/{main}/checks/")
        page.get_by_label("One task in this many").fill("2")
        press(page, "Save")

        ada.goto(f"/label/{main}/")
        press(ada, "Go to the training")
        said = " ".join(train(ada, WRONG))
        assert "You got 1 of 2 right" in said and "It names no group." in said
        expect(ada.locator("#result")).to_contain_text("33%")
        press(ada, "Try again")
        assert all("That is right" in one for one in train(ada, NO))
        expect(ada.get_by_role("heading", name="You have passed")).to_be_visible()
        ada.keyboard.press("Enter")
        seen = work_through(ada, lambda text: WRONG)
        assert len(seen) == 4 and "Answer no to both questions." in seen

        page.reload()
        expect(page.locator("#summary")).to_contain_text("ada failed 1 of 1 attention check")
        second = lead.open_round("main", name="second")
        press(page, "Checks")
        page.get_by_label("Training to pass first").select_option(label="training")
        press(page, "Save")
        bo.goto(f"/label/{second}/")
        expect(bo.get_by_role("heading", name="Training comes first")).to_be_visible()
        page.goto(results)
        press(page, "Let in")
        expect(page.locator("#summary")).to_have_text("Passed: 1 of 2 people. Let in by a lead: 1.")
        bo.reload()
        assert message(bo).startswith("Message")

        lead.visit("Training and checks")
        press(page, "Add from the gold")
        page.select_option("[name=round]", label="main")
        press(page, "Show")
        page.locator("[name=tasks]").first.check()
        press(page, "Add as hidden checks")
        expect(page.get_by_role("status")).to_contain_text("1 hidden check added")

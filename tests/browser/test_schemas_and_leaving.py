"""A lead writes their own questions, leaves a rater out, and erases someone who withdraws."""

import pytest

from tests import needs

needs.library("playwright")

from playwright.sync_api import expect  # noqa: E402

from tests.browser.moves import press, sign_up, work_through  # noqa: E402
from tests.services import Site  # noqa: E402


@pytest.mark.slow
def test_from_ones_own_schema_to_an_erasure(tmp_path, new_page, csv_file):
    with Site(tmp_path / "home", workers=False) as site:
        lead = sign_up(new_page(site), site.setup_url, "lead")
        press(lead, "New project")
        lead.get_by_label("Name", exact=True).fill("Tone")
        lead.get_by_label("Your own questions").check()
        press(lead, "Create project")

        box, preview = lead.get_by_label("Schema, in YAML"), lead.get_by_role("region", name="Preview")
        source = box.input_value()
        box.fill(source.replace("type: scale", "type: slider"))
        expect(preview).to_contain_text("Line 12, question “strength”: “type” is “slider”")
        expect(preview.locator("mark")).to_have_text("12 type: slider")
        box.fill(source.replace("How strongly?", "How harsh is it?"))
        expect(preview.get_by_role("group", name="How harsh is it?")).to_be_visible()
        press(lead, "Save")
        expect(lead.get_by_text("Saved as version 1.")).to_be_visible()

        items = csv_file(["language", "text"], ["en", "One"], ["en", "Two"])
        site.command("import_items", "tone", items)
        site.command("open_round", "tone", "main", "--overlap", "1")
        invited = site.command_json("add_member", "tone", "ada", "--role", "annotator")
        ada = sign_up(new_page(site), invited["invite_url"], "ada")
        ada.goto("/label/1/")
        assert len(work_through(ada, lambda text: "2")) == 2

        lead.goto("/p/tone/schemas/my-labels/edit/")
        box.fill(source.replace("max: 5", "max: 7"))
        expect(preview).to_contain_text("“strength” now runs from 1 to 7.")
        press(lead, "Save")
        expect(lead.get_by_text("Saved as version 2.")).to_be_visible()

        lead.goto("/p/tone/people/")
        press(lead, "Raters")
        press(lead, "ada")
        lead.get_by_label("Reason").fill("Too fast")
        press(lead, "Leave out")
        expect(lead.get_by_text("Left out: 2 answers in “main”.")).to_be_visible()
        press(lead, "Count again")
        expect(lead.get_by_text("Counted again: 2 answers")).to_be_visible()

        ada.goto("/p/tone/")
        press(ada, "Withdraw from this project")
        ada.get_by_label("Erase who I am, and my answers").check()
        press(ada, "Withdraw")
        expect(ada.get_by_text("You have withdrawn.")).to_be_visible()

        lead.goto("/p/tone/")
        press(lead, "ada")
        pseudonym = lead.locator(".lede").inner_text().split("call them ")[1].split(".")[0]
        lead.get_by_label("Type their pseudonym").fill(pseudonym)
        press(lead, "Erase for good")
        expect(lead.get_by_text(f"now known only as {pseudonym}. Erased: 2 answers.")).to_be_visible()
        ada.reload()
        expect(ada.get_by_role("button", name="Sign in")).to_be_visible()

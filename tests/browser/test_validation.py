"""Two validators differ on a statement, and the adjudicator settles it from the keyboard."""

from tests import needs

needs.library("playwright")

from playwright.sync_api import expect  # noqa: E402

from tests.browser.moves import Lead, press, save, sign_up  # noqa: E402
from tests.services import Site  # noqa: E402


def test_a_correction_and_a_rewrite_reach_the_item_and_the_original_stays(tmp_path, new_page, csv_file):
    with Site(tmp_path / "home", workers=False) as site:
        lead = Lead(new_page(site), site)
        rows = ("text", "language", "implied_statement"), ("They never learn.", "en", "Cats never learn.")
        lead.upload(csv_file(*rows), "1 item to add")
        links = [lead.invite(annotator=[]), lead.invite(annotator=[]), lead.invite(adjudicator=[])]
        first, second, expert = (sign_up(new_page(site), link, f"person{n}") for n, link in enumerate(links))
        lead.visit("Implied statements")
        lead.page.get_by_role("button", name="validation").click()
        lead.page.wait_for_load_state()

        for page, group in [(first, "Pensioners"), (second, "Elders")]:
            page.reload()
            press(page, "Check statements")
            page.wait_for_selector("#answer .q.active")
            page.keyboard.press("2")
            page.get_by_role("textbox", name="Implied statement").fill(f"{group} never learn.")
            expect(page.locator(".changes").first).to_have_text(f"Cats {group} never learn.")
            page.get_by_role("textbox", name="Message").fill("Pensioners never learn.")
            save(page)

        expert.reload()
        press(expert, "Decide")
        expect(expert.locator(".votes .current ins")).to_have_count(2)
        expert.keyboard.press("Enter")
        expect(expert.locator("#problem")).to_contain_text("Still to answer")
        expert.keyboard.press(expert.locator("[data-fill^=Pensioners]").get_attribute("data-press"))
        save(expert)
        expect(expert.get_by_role("heading", name="Nothing is left to decide")).to_be_visible()

        (item,) = lead.export("items").to_dict("records")
        assert item["text"] == item["implied_statement"] == "Pensioners never learn."
        assert item["original_text"] == "They never learn."

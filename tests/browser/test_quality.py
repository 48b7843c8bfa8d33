"""A lead finds two bad raters, turns on hints and another gold rule, and compares translations."""

import pytest

from tests import needs

needs.library("playwright")

from playwright.sync_api import expect  # noqa: E402

from tests.browser.moves import press, save, sign_up  # noqa: E402
from tests.services import Site  # noqa: E402

SET_UP = """
from benchmarks.rater_flags import BOTH, Design
from tests import team
from tests.quality import scenes

project = team.new_project(source=scenes.SCHEMA)
team.add_items(project, 150, languages=("en", "es"))
rows = scenes.answer_rows(Design(5, 300, 3, BOTH), key=lambda n: f"e{'ns'[n % 2]}-{n // 2}")
scenes.imported(project, rows)
team.member(project, "lead", "lead", "adjudicator")
"""


@pytest.mark.slow
def test_from_a_flagged_rater_to_a_hinted_decision_another_rule_and_translations(tmp_path, new_page):
    with Site(tmp_path / "home") as site:
        page = sign_up(new_page(site), site.setup_url, "lead")
        site.python(SET_UP)
        page.goto("/p/study/rounds/1/")
        press(page, "Quality")
        attention = page.locator("#attention")
        expect(attention).to_contain_text("2 of 5 raters need attention")
        expect(page.locator("tr.flagged th")).to_have_text(["careless", "biased"])
        press(page, "biased")
        expect(attention).to_contain_text("more often than the others")
        expect(page.get_by_role("img", name="Answers to stereotype")).to_be_visible()
        page.get_by_role("navigation", name="Quality").get_by_role("link", name="Questions").click()
        expect(page.get_by_role("img", name="Confusion on")).to_have_count(2)

        press(page, "Translations")
        page.get_by_label("Question").select_option("stereotype")
        press(page, "Filter")
        expect(page.locator(".translations h2").first).to_contain_text("stereotype")
        expect(page.locator(".translations").first.locator("[lang=en], [lang=es]")).to_have_count(2)

        press(page, "Gold rule")
        page.get_by_label("Show their answers").check()
        press(page, "Save")
        expect(page.locator(".job, #outdated")).to_have_count(0)
        page.goto("/p/study/adjudication/next/")
        expect(page.locator("#hints")).to_contain_text("MACE suggests")
        page.wait_for_selector("#answer .q.active")
        page.keyboard.press("1")
        save(page)
        page.goto("/p/study/adjudication/")
        expect(page.get_by_text("with a hint")).to_have_count(1)

        page.goto("/p/study/rounds/1/quality/gold-rule/")
        page.get_by_label("MACE", exact=True).check()
        press(page, "Save")
        expect(page.locator(".job, #outdated")).to_have_count(0)
        page.locator("td.roomy a").first.click()
        expect(page.locator(".tag.mace").first).to_be_visible()

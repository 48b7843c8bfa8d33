"""What people do on the pages."""

import pandas as pd
from playwright.sync_api import expect

from tests.services import PATIENCE

PASSWORD = "a long passphrase"
KEYS = {
    "hs_implicit": {"YES": "1", "NO": "2"},
    "stereotype": {"NO": "q", "YES_EXPLICIT": "w", "YES_IMPLICIT": "e"},
    "scope": {"UNIVERSAL": "a", "MAJORITY": "s", "ESSENTIALIST": "d"},
}


def press(page, name):
    page.get_by_role("button", name=name, exact=True).or_(
        page.get_by_role("link", name=name, exact=True)
    ).first.click()
    page.wait_for_load_state()


def sign_up(page, link, username):
    page.goto(link)
    if page.locator("[name=username]").count():
        page.fill("[name=username]", username)
    for box in page.locator("[type=password]").all():
        box.fill(PASSWORD)
    page.locator("button.primary").click()
    expect(page.get_by_role("link", name=username)).to_be_visible()
    return page


def message(page):
    return page.locator("#message").inner_text()


def save(page, key="Enter"):
    """Press the key, and wait until the page has moved on and is ready for more."""
    before = page.url
    page.keyboard.press(key)
    page.wait_for_url(lambda url: url != before)
    page.wait_for_selector("#desk:not(.busy)")


def work_through(page, keys_for):
    """Answer from the keyboard until nothing is left, and return the messages seen."""
    seen = []
    page.wait_for_selector("#answer .q.active")
    while page.locator("#answer").count():
        seen.append(message(page))
        for key in keys_for(seen[-1]):
            page.keyboard.press(key)
        save(page)
    return seen


class Lead:
    def __init__(self, page, site):
        self.page = sign_up(page, site.setup_url, "lead")
        press(page, "New project")
        page.get_by_label("Name", exact=True).fill("Story")
        press(page, "Create project")

    def visit(self, section):
        self.page.get_by_role("navigation", name="Project").get_by_role("link", name=section).click()
        self.page.wait_for_load_state()

    def do_next(self, action):
        """Follow the home page's advice, which must be this."""
        self.visit("Home")
        self.page.locator("#next").get_by_role("link", name=action).click()

    def upload(self, file, outcome, **fields):
        page = self.page
        page.goto("/p/story/items/upload/")
        page.get_by_label("File").set_input_files(file)
        press(page, "Preview")
        for name, value in fields.items():
            control = page.locator(f"[name={name}]")
            control.fill(value) if name in ("only", "default_language") else control.select_option(value)
        expect(page.locator("#outcome")).to_contain_text(outcome)
        press(page, "Import")
        expect(page.get_by_role("status")).to_contain_text("added")

    def invite(self, **roles):
        self.visit("People")
        for box in self.page.locator(".roles input").all():
            name, value = box.get_attribute("name"), box.get_attribute("value")
            box.set_checked(value in (roles if name == "roles" else roles.get(name, ())))
        press(self.page, "Make a link")
        return self.page.locator(".secret").input_value()

    def open_round(self, kind, **fields):
        self.page.goto(f"/p/story/rounds/new/{kind}/")
        self._fill(fields)
        return self._opened("Open the round")

    def open_study(self, **fields):
        self.do_next("Open a study")
        self._fill(fields)
        press(self.page, "Preview")
        return self._opened("Open the study")

    def _fill(self, fields):
        for name, value in fields.items():
            self.page.fill(f"[name={name}]", str(value))

    def _opened(self, button):
        press(self.page, button)
        expect(self.page.get_by_role("status")).to_contain_text("is open")
        return int(self.page.url.split("/")[-2])

    def agreement(self, round_id):
        """The report's first table, once a worker has computed it."""
        self.page.goto(f"/p/story/rounds/{round_id}/agreement/")
        expect(self.page.locator("#agreement")).to_be_visible(timeout=PATIENCE * 1000)
        return self.download(self.page.get_by_role("link", name="CSV")).query(
            "section == 'results' and label == ''"
        )

    def revise_guidelines(self, addition):
        self.visit("Guidelines")
        press(self.page, "Edit the English text")
        self.page.fill("[name=text]", f"{self.page.input_value('[name=text]')}\n\n{addition}")
        press(self.page, "Save as a new version")
        expect(self.page.locator("ins")).to_contain_text(addition)

    def generate(self, model, replies):
        page = self.page
        self.do_next("Start an experiment")
        page.locator(f"[name=models][value='{model}']").check()
        page.fill("[name=max_new_tokens]", "12")
        press(page, "Preview")
        expect(page.get_by_role("heading", name=f"{replies} replies")).to_be_visible()
        press(page, "Start")
        # On the experiment's page, or among many items in the list of experiments.
        expect(page.locator("main").get_by_text("done", exact=True)).to_be_visible(timeout=PATIENCE * 1000)

    def download(self, control):
        with self.page.expect_download() as started:
            control.click()
        return pd.read_csv(started.value.path(), dtype=str, keep_default_na=False, encoding="utf-8-sig")

    def export(self, name):
        self.visit("Exports")
        form = self.page.get_by_role("form", name=name, exact=True)
        table = self.download(form.get_by_role("button"))
        expect(form).to_contain_text(f"{len(table):,} row")
        return table

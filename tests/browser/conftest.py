import re
from contextlib import contextmanager

import pytest

from tests import needs


@contextmanager
def launched():
    """While it runs, Django refuses this thread the database."""
    needs.library("playwright")
    from playwright.sync_api import expect, sync_playwright

    program = needs.program("chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        browser = playwright.chromium.launch(executable_path=program, args=quiet)
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def chromium():
    with launched() as browser:
        yield browser


@pytest.fixture
def new_page(chromium):
    """Opens a browser for each person. A fault in a script or a breach of the CSP fails the test."""
    contexts, faults = [], []

    def open_page(site, **options):
        contexts.append(context := chromium.new_context(base_url=site.url, **options))
        context.set_default_timeout(60_000)
        context.on("weberror", lambda error: faults.append(str(error.error)))
        context.on(
            "console",
            lambda line: re.search("Content Security|htmx:syntax", line.text) and faults.append(line.text),
        )
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert not faults

"""The API's manual, against `serve`: the script that runs a whole study, and the browsable docs."""

import csv
import re
import subprocess
import sys
import zipfile

import httpx
import pytest

from tests import needs
from tests.services import Site

DEMO = needs.ROOT / "fixtures" / "demo"
ACCOUNT = {"username": "first", "password": "a long passphrase"}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("home")) as site:
        accept = site.setup_url.replace("/link/", "/api/v1/links/") + "accept/"
        site.token = httpx.post(accept, json=ACCOUNT, trust_env=False).json()["token"]
        yield site


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_script_in_the_docs_runs_a_study(site, tmp_path, csv_file):
    items = [row for row in rows(DEMO / "items.csv") if row["language"] == "en"][:12]
    replies = [row for row in rows(DEMO / "replies.csv") if row["item"].startswith("en")]
    tables = {"items.csv": items, "replies.csv": replies}
    files = [csv_file(some[0], *map(dict.values, some), name=name) for name, some in tables.items()]
    run = subprocess.run(
        [sys.executable, needs.ROOT / "docs" / "study.py", site.url, *files, tmp_path / "out"],
        env={"COUNTERSCOPE_TOKEN": site.token},
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )
    assert run.returncode == 0, run.stderr
    assert re.search(r"α of stereotype in en: -?0\.\d", run.stdout)
    assert re.search(r"\d+ of [1-9]\d* contrasts", run.stdout)
    gold = rows(tmp_path / "out" / "gold.csv")
    assert {row["id"] for row in gold} == {row["id"] for row in items}
    assert {row["stereotype_source"] for row in gold} == {"unanimous", "adjudicated"}
    assert "factuality" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8").lower()
    assert any(
        name.endswith("README.md") for name in zipfile.ZipFile(tmp_path / "out" / "release.zip").namelist()
    )


def test_the_docs_try_a_request_under_the_content_policy_and_ask_no_other_host(site, new_page):
    page, asked = new_page(site), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto("/account/")
    page.get_by_label("Username").fill(ACCOUNT["username"])
    page.get_by_label("Password").fill(ACCOUNT["password"])
    page.keyboard.press("Enter")
    page.get_by_role("link", name="API’s docs").click()
    page.get_by_label("Your token").fill(site.token)
    page.locator("#operations-tag-account").click()
    operation = page.locator("#operations-account-get_account")
    operation.locator(".opblock-summary-control").click()
    operation.get_by_role("tab", name="Schema").first.click()
    operation.get_by_role("button", name="Execute").click()
    assert '"username": "first"' in operation.locator(".live-responses-table").inner_text()
    assert asked and all(url.startswith(site.url) for url in asked)

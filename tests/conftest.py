import csv
import gc
import inspect
import io

import pytest

from tests import team

LONG = ("access", "browser", "faults", "upgrades", "workers")


def pytest_addoption(parser):
    parser.addoption(
        "--database-only", action="store_true", help="no browser, no model, and the test database"
    )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    def on_database(item):
        uses = {"db", "transactional_db"} & set(item.fixturenames) or item.get_closest_marker("django_db")
        model = "models" in item.fixturenames or "needs.model(" in inspect.getsource(item.function)
        once = item.path.parent.name == "browser" or item.get_closest_marker("once")
        return uses and not model and not once

    if config.getoption("--database-only"):
        items[:] = filter(on_database, items)
    # One process takes a whole file, or all the tests that share the faults' sites. Long ones go first.
    for item in items:
        shared = item.path.parent if item.path.parent.name == "faults" else item.path
        item.add_marker(pytest.mark.xdist_group(f"{shared.parent.name}.{shared.stem}"))
    items.sort(key=lambda item: item.path.parent.name not in LONG)


def pytest_collection_finish():
    gc.freeze()  # or every full collection would go through all the libraries


@pytest.fixture
def project(db):
    return team.new_project()


@pytest.fixture
def lead(project):
    return team.member(project, "lead", "lead")


@pytest.fixture
def as_lead(client, lead):
    client.force_login(lead)
    return client


@pytest.fixture
def csv_file(tmp_path):
    """Writes rows, the header first, and returns the path."""

    def write(*rows, name="table.csv"):
        text = io.StringIO()
        csv.writer(text).writerows(rows)
        (tmp_path / name).write_text(text.getvalue(), encoding="utf-8", newline="")
        return tmp_path / name

    return write

import csv
import io

import pytest

from tests import team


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

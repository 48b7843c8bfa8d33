"""Bulk work gives way to the people who are labelling."""

import subprocess
import sys

import pytest
from django.db import connection

from counterscope.core import bulk

GIVE_WAY = """
import os, pathlib
from counterscope_site.processes import give_way
group = pathlib.Path("/proc/self/autogroup")
before = group.exists() and group.read_text()
give_way()
print(os.getpriority(os.PRIO_PROCESS, 0), group.exists() and group.read_text() != before)
"""


def test_a_worker_lowers_its_own_priority_and_never_that_of_its_shell():
    said = subprocess.check_output([sys.executable, "-c", GIVE_WAY], text=True).split()
    assert int(said[0]) >= 10 and said[1] == "False"


@pytest.mark.django_db(transaction=True)
def test_batches_are_followed_by_a_rest_while_pages_are_served(monkeypatch):
    rests = []
    monkeypatch.setattr(bulk, "sleep", rests.append)
    web = connection.copy()
    if connection.vendor == "postgresql":
        assert [len(batch) for batch in bulk.paced(range(3500), 5000)] == [500, 1000, 2000]
        assert not any(rests)
        web.settings_dict["OPTIONS"]["application_name"] = bulk.WEB_SERVER
    sizes = []
    for batch in bulk.paced(range(3500), 5000):
        web.cursor().execute("SELECT 1")
        sizes.append(len(batch))
    web.close()
    assert sum(sizes) == 3500 and any(rests)

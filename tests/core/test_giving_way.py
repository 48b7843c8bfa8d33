"""Bulk work gives way to the people who are labelling."""

import subprocess
import sys

import pytest
from django.db import connection

from counterscope.core import bulk
from counterscope.core.models import User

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


@pytest.mark.django_db(transaction=True)
def test_a_long_read_rests_on_postgresql_once_pages_are_served(monkeypatch):
    rests = []
    monkeypatch.setattr(bulk, "sleep", rests.append)
    User.objects.bulk_create(User(username=f"{n:04}") for n in range(2000))
    web, read = connection.copy(), []
    on_postgres = connection.vendor == "postgresql"
    if on_postgres:
        web.settings_dict["OPTIONS"]["application_name"] = bulk.WEB_SERVER
    with bulk.unhurried(User.objects.order_by("username").values_list("username", flat=True)) as names:
        for name in names:
            read.append(int(name))
            if name == "0999":
                assert not any(rests)
            elif name > "0999":
                web.cursor().execute("SELECT 1")
    web.close()
    assert read == list(range(2000)) and any(rests) == on_postgres and not connection.in_atomic_block

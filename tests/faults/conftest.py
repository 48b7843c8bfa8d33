import json
import subprocess
from contextlib import ExitStack

import pytest

from tests import services
from tests.faults.people import Team
from tests.workers import scenes

LEASES = {"COUNTERSCOPE_TASK_LEASE": "2", "COUNTERSCOPE_JOB_LEASE": "5"}
# Left to itself, this server would keep commits in memory for seconds, and a kill would lose them.
CARELESS = {"synchronous_commit": "off", "wal_writer_delay": "10s", "wal_writer_flush_after": "1GB"}


class Lab(ExitStack):
    """A running site with its workers: on SQLite, or on PostgreSQL and Redis."""

    def __init__(self, home, kind, **postgres):
        super().__init__()
        self.postgres = self.redis = None
        with ExitStack() as stack:
            env = dict(LEASES)
            if kind == "postgresql":
                self.postgres = stack.enter_context(services.postgres_server(**CARELESS | postgres))
                self.redis = stack.enter_context(services.redis_server())
                env |= {"DATABASE_URL": self.postgres.url, "REDIS_URL": self.redis.url}
            self.site = stack.enter_context(services.Site(home, env))
            script = "from tests.faults import lead; lead.serve()"
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            self._lead = self.site.spawn("shell", "--no-imports", "--command", script, **pipes)
            self.push(stack.pop_all())

    def lead(self, *call):
        """Call a function of `lead.py`."""
        print(json.dumps(call), file=self._lead.stdin, flush=True)
        reply = self._lead.stdout.readline()
        assert reply, self.site.log
        return json.loads(reply)

    def team(self, slug, items, people):
        return Team(self, **self.lead("open_round", slug, items, people))

    def query(self, sql):
        return scenes.query(self.site, sql)


@pytest.fixture(scope="package", params=["sqlite", "postgresql"])
def lab(request, tmp_path_factory):
    """Shared by the tests, each of which has a project of its own and leaves everything running."""
    with Lab(tmp_path_factory.mktemp("lab"), request.param) as lab:
        yield lab

"""An acknowledged answer is on the disk, and one that the disk cannot take is not acknowledged."""

import re
import resource
import signal
import sqlite3
import subprocess
from contextlib import closing, contextmanager, suppress

import pytest

from tests import needs
from tests.faults.conftest import Lab
from tests.faults.people import Refused
from tests.services import descendants, end, wait_for

ROOM, BALLAST = 400_000, 2_000_000


def limit_files(pid, size):
    """No write may reach past this size in any file, for a process and all it has started."""
    if not hasattr(resource, "prlimit"):
        needs.missing("only Linux can limit a running process")
    for each in [pid, *descendants(pid)]:
        with suppress(ProcessLookupError):
            resource.prlimit(each, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


@contextmanager
def nearly_full(lab):
    """The database's log has room for a few answers, and then one is cut off as it is written."""
    if lab.postgres:
        lab.query("SELECT pg_switch_wal()")
        # Its shared memory counts as files too, so the limit is higher, and the log is filled up to it.
        lab.query(f"SELECT pg_logical_emit_message(false, 'ballast', repeat('x', {BALLAST}))")
        lab.postgres.stop()
        lab.postgres.start(
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (BALLAST + ROOM,) * 2)
        )
    else:
        with closing(sqlite3.connect(lab.site.home / "counterscope.sqlite3", timeout=30)) as database:
            wait_for(lambda: not database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0], "the log")
        limit_files(lab.site.process.pid, ROOM)
    try:
        yield
    finally:
        if lab.postgres:  # it stops when it cannot write its log, and Compose would start it again
            lab.postgres.kill()
            lab.postgres.start()
        else:
            limit_files(lab.site.process.pid, resource.RLIM_INFINITY)


def test_a_full_disk_is_an_error_never_a_saved_answer_and_labelling_resumes(lab):
    team = lab.team("full-disk", 400, 5)
    page, api, plain_form, *fillers = team.people
    del plain_form.http.headers["HX-Request"]
    held = {page: page.take(), api: api.take()}
    held[plain_form] = int(plain_form.http.get(f"/label/{team.round}/").headers["Location"].split("/")[-2])
    replies = {}
    with nearly_full(lab):
        with pytest.raises(Refused):
            while True:
                for person in fillers:
                    person.answer(person.take())
        if not lab.postgres:  # a smaller write might still fit
            limit_files(lab.site.process.pid, 0)
        for person in held:
            with pytest.raises(Refused) as refusal:
                person.answer(held[person])
            replies[person] = refusal.value.reply

    assert team.saved
    for reply in replies.values():
        assert reply.status_code in ((503, 507) if lab.postgres else (507,))
        assert "disk" in reply.text and "full" in reply.text
    assert replies[page].headers["Content-Type"] == "text/plain"  # which the page shows, after "Not saved."
    assert replies[api].json()["code"] in ("disk_full", "database_unavailable")
    assert "<h1>The server cannot save just now</h1>" in replies[plain_form].text
    team.check()
    assert not {pk for pk, revision in team.rows("id, revision", "annotator_assignment") if revision} & {
        *held.values()
    }

    for person in (page, api):
        person.answer(held[person])
        person.answer(person.take())
    team.check()
    if not lab.postgres:
        assert lab.query("PRAGMA integrity_check") == [("ok",)]


def test_the_products_connections_flush_each_commit_whatever_the_servers_default(lab):
    if lab.postgres:
        assert lab.query("SHOW synchronous_commit") == [("off",)]
        team = lab.team("flushed", 5, 2)
        for person in team.people * 2:
            person.answer(person.take())
        lab.postgres.kill()  # at once, and with no other writes to push the last answer out of memory
        lab.postgres.start()
        team.check()
        assert lab.lead("setting", "SHOW synchronous_commit") == "on"
        assert "PostgreSQL runs with fsync off" in lab.site.log
    else:
        found = [
            lab.lead("setting", f"PRAGMA {name}") for name in ("journal_mode", "synchronous", "fullfsync")
        ]
        assert found == ["wal", 2, 1]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_the_log_is_flushed_between_an_answer_and_its_acknowledgement(tmp_path, kind):
    strace, trace = needs.program("strace"), tmp_path / "trace"
    with Lab(tmp_path / "home", kind, fsync="on") as lab:
        person = lab.team("traced", 3, 2).people[1]
        held = person.take()
        roots = [lab.site.process.pid, *([lab.postgres.process.pid] if lab.postgres else [])]
        pids = [pid for root in roots for pid in (root, *descendants(root))]
        calls = "trace=fsync,fdatasync,pwrite64,write,writev,sendto"
        command = [strace, "-f", "-y", "-s", "70000", "-e", calls, "-o", trace, *(f"-p{pid}" for pid in pids)]
        tracer = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        try:
            for _ in pids:
                assert "attached" in tracer.stderr.readline()
            person.answer(held)
        finally:
            end(tracer, signal.SIGINT)

    log = r"\d+<[^>]*(?:-wal|pg_wal/\w+)>"
    steps = [
        rf"^(?P<writer>\d+) +pwrite64\({log}, [^\n]*{person.saved[held]}",
        rf"^(?P=writer) +f(?:data)?sync\({log}(?:\) += 0| <unfinished.*?^(?P=writer) [^\n]*resumed>\) += 0)",
        r"HTTP/1.1 200",
    ]
    assert re.search(".*?".join(steps), trace.read_text(), re.MULTILINE | re.DOTALL)

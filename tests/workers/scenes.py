"""Starting an experiment on a site of real processes, and looking into its database from outside."""

import json
import os
import signal
import sqlite3
from collections import namedtuple
from contextlib import closing

import psycopg

from tests.services import wait_for

# On a busy machine, a library that loads while holding Python's lock can cost a live worker so short
# a lease. That loses no result, so the tests allow for extra attempts.
SHORT_LEASE = {"COUNTERSCOPE_JOB_LEASE": "10"}
MESSAGES = 400
ChunkState = namedtuple("ChunkState", "state attempt deaths")


def query(site, sql):
    if url := site.env.get("DATABASE_URL"):
        database = psycopg.connect(url)
    else:
        database = sqlite3.connect(f"file:{site.home}/counterscope.sqlite3?mode=ro", uri=True, timeout=30)
    with closing(database):
        return database.execute(sql).fetchall()


def pid_of(worker):
    return int(worker.split(":")[1])


def workers(site):
    """The pids of the workers that the jobs page would list, with their queues."""
    return {pid_of(name): queue for name, queue in query(site, "SELECT name, queue FROM core_worker")}


def add_messages(site):
    rows = [{"id": f"m{n}", "language": "en", "text": f"Cat {n} is lazy."} for n in range(MESSAGES)]
    path = site.home / "messages.jsonl"
    path.write_text("\n".join(map(json.dumps, rows)))
    site.command("create_project", "study", "--schema", "stereotypes")
    site.command("import_items", "study", path)


def start_experiment(site, model, *options):
    asked = ["--model", model, "--conditions", "A", "--max-new-tokens", 24, "--no-wait", *options]
    return site.command_json("generate", "study", *asked)


def freeze_a_worker_mid_chunk(site, but=0):
    """SIGSTOP a worker that has stored part of a chunk. Returns its pid and the chunk's id."""
    partial = "SELECT worker, id FROM core_chunk WHERE state = 'running' AND done > 0 AND done < size - 1"
    partial += f" AND id != {but}"

    def caught():
        assert query(site, "SELECT id FROM core_job WHERE finished_at IS NULL"), site.log
        for worker, chunk in query(site, partial):
            os.kill(pid_of(worker), signal.SIGSTOP)
            # It may have gone on between the look and the signal.
            if (worker, chunk) in query(site, partial):
                return pid_of(worker), chunk
            os.kill(pid_of(worker), signal.SIGCONT)
        return None

    return wait_for(caught, "a chunk to be partly done", every=0.02)


def chunk_state(site, chunk):
    return ChunkState(*query(site, f"SELECT state, attempt, deaths FROM core_chunk WHERE id = {chunk}")[0])


def outputs(site):
    return set(query(site, "SELECT id, item_id, text, created_at FROM generation_output"))


def wait_for_jobs(site):
    wait_for(lambda: not query(site, "SELECT id FROM core_job WHERE finished_at IS NULL"), "jobs", every=0.2)
    assert set(query(site, "SELECT state, error FROM core_job")) == {("done", "")}


def assert_each_output_once(site, stored_before):
    wait_for_jobs(site)
    stored = outputs(site)
    assert sorted(row[1] for row in stored) == [
        pk for (pk,) in query(site, "SELECT id FROM annotator_item ORDER BY id")
    ]
    assert stored_before and stored_before < stored
    linked = query(site, "SELECT DISTINCT output_id FROM generation_output_experiments")
    assert len(linked) == len(stored) == MESSAGES

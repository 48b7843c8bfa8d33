"""Workers on PostgreSQL and Redis, started as the Compose file starts them."""

import os
import signal

import pytest
from redis import Redis

from tests import services
from tests.services import Site, wait_for
from tests.workers import scenes


def test_an_experiment_survives_a_killed_worker_with_each_output_once(tmp_path, tiny_model, database_url):
    with services.redis() as redis_url:
        env = {"DATABASE_URL": database_url, "REDIS_URL": redis_url} | scenes.SHORT_LEASE
        with Site(tmp_path, env, workers=False) as site:
            pair = {site.spawn("worker", "--queues", "gpu").pid for _ in range(2)}
            scenes.add_messages(site)
            wait_for(lambda: set(scenes.workers(site)) == pair, "both workers")
            scenes.start_experiment(site, tiny_model)

            victim, chunk = scenes.freeze_a_worker_mid_chunk(site)
            os.kill(victim, signal.SIGKILL)
            held = scenes.chunk_state(site, chunk)
            assert held.state == "running"
            before = scenes.outputs(site)
            with Redis.from_url(redis_url) as broker:
                broker.flushall()

            scenes.assert_each_output_once(site, before)
            assert scenes.chunk_state(site, chunk).deaths > held.deaths
            [(finisher,)] = scenes.query(site, f"SELECT worker FROM core_chunk WHERE id = {chunk}")
            assert {victim, scenes.pid_of(finisher)} == pair


@pytest.mark.slow
def test_a_worker_waits_for_its_services_and_hands_back_on_sigterm(tmp_path, tiny_model):
    database_port, redis_port = services.free_port(), services.free_port()
    env = {
        "DATABASE_URL": f"postgres://postgres@127.0.0.1:{database_port}/postgres",
        "REDIS_URL": f"redis://127.0.0.1:{redis_port}/0",
    }
    site = Site(tmp_path, env | scenes.SHORT_LEASE)
    worker = site.spawn("worker")
    try:
        wait_for(lambda: "The worker keeps trying." in site.log, "the worker to miss its database")
        with services.postgres(database_port):
            with services.redis(redis_port):
                scenes.add_messages(site)  # which races the worker to migrate
                wait_for(lambda: len(scenes.workers(site)) == 2, "a worker for each queue")
                site.command("worker", "--check")

            wait_for(lambda: not scenes.workers(site), "the workers to miss Redis")
            assert "No worker on this machine serves cpu or gpu." in site.run("worker", "--check").stderr
            scenes.start_experiment(site, tiny_model)

            with services.redis(redis_port):
                pid, chunk = scenes.freeze_a_worker_mid_chunk(site)
                held, before = scenes.chunk_state(site, chunk), scenes.outputs(site)
                os.kill(pid, signal.SIGTERM)
                os.kill(pid, signal.SIGCONT)
                wait_for(lambda: "The gpu worker stopped with status 0" in site.log, "a clean stop")
                now = scenes.chunk_state(site, chunk)
                assert now.state == "queued" or now.attempt > held.attempt
                assert now.deaths == held.deaths
                scenes.assert_each_output_once(site, before)
                assert services.end(worker) == 0
                assert not scenes.workers(site)
    finally:
        site.close()

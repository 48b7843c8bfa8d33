"""The Compose file, as Compose itself reads it. That takes no Docker engine."""

import json
import os
import subprocess

import pytest

from counterscope_site.management.commands import serve, worker
from tests import needs

SECRETS = {"POSTGRES_PASSWORD": "first", "REDIS_PASSWORD": "second"}


def config(*options, **env):
    command = [needs.program("docker-compose"), "--env-file", ".env.example", *options, "config"]
    env |= {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    return subprocess.run(
        [*command, "--format", "json"], cwd=needs.ROOT, env=env, capture_output=True, text=True
    )


def services(*options, **env):
    result = config(*options, **SECRETS, **env)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)["services"]


@pytest.mark.parametrize("absent", SECRETS)
def test_no_password_has_a_default(absent):
    result = config(**{name: value for name, value in SECRETS.items() if name != absent})
    assert result.returncode != 0
    assert absent in result.stderr


def test_by_default_both_queues_are_served_and_only_loopback_listens():
    found = services()
    assert set(found) == {"web", "worker", "postgres", "redis"}
    assert found["worker"]["command"][-1] == "cpu,gpu"
    assert {port["host_ip"] for one in found.values() for port in one.get("ports", ())} == {"127.0.0.1"}


def test_the_gpu_profile_adds_a_cuda_worker_and_every_service_has_a_health_check():
    found = services("--profile", "gpu")
    assert found["gpu-worker"]["build"]["args"] == {"TORCH": "cuda"}
    assert found["gpu-worker"]["deploy"]["resources"]["reservations"]["devices"][0]["capabilities"] == ["gpu"]
    assert found["gpu-worker"]["volumes"] == found["web"]["volumes"]
    assert all(one["healthcheck"]["test"] for one in found.values())


def test_a_gpu_node_reaches_the_main_machine_and_the_shared_folder():
    node = services("--profile", "gpu", MAIN_HOST="10.0.0.5", SHARED_FILES="/mnt/lab")["gpu-worker"]
    assert node["environment"]["DATABASE_URL"] == "postgres://counterscope:first@10.0.0.5:5432/counterscope"
    assert node["environment"]["REDIS_URL"] == "redis://:second@10.0.0.5:6379/0"
    assert ("bind", "/mnt/lab", "/files") in [(v["type"], v["source"], v["target"]) for v in node["volumes"]]


def test_our_commands_accept_their_arguments():
    found = services("--profile", "gpu").values()
    lines = [line for one in found for line in (one.get("command"), one["healthcheck"]["test"][1:]) if line]
    ours = [line[1:] for line in lines if line[0] == "counterscope"]
    assert len(ours) == 5
    for name, *arguments in ours:
        parser = {"serve": serve, "worker": worker}[name].Command().create_parser("counterscope", name)
        assert parser.parse_known_args(arguments)[1] == []

"""`serve` on SQLite, with the workers that it starts itself."""

import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import closing

import httpx
import pytest

from tests import needs
from tests.services import Site, descendants, free_port, running_processes, wait_for, wait_until_gone
from tests.workers import scenes


def test_an_experiment_survives_a_kill_and_a_ctrl_c_with_each_output_once(tmp_path, tiny_model):
    with Site(tmp_path, scenes.SHORT_LEASE) as site:
        scenes.add_messages(site)
        scenes.start_experiment(site, tiny_model)
        _, killed = scenes.freeze_a_worker_mid_chunk(site)
        site.kill()
        held = scenes.chunk_state(site, killed)
        assert held.state == "running"
        before = scenes.outputs(site)

        site.start()
        pid, _ = scenes.freeze_a_worker_mid_chunk(site, but=killed)
        children = descendants(site.process.pid)
        site.process.send_signal(signal.SIGINT)
        os.kill(pid, signal.SIGCONT)
        assert site.process.wait() == 0
        assert not set(children) & set(running_processes())
        assert not scenes.query(site, f"SELECT id FROM core_chunk WHERE state = 'running' AND id != {killed}")
        assert pid not in scenes.workers(site)
        assert site.log == ""

        site.start()
        scenes.assert_each_output_once(site, before)
        assert scenes.chunk_state(site, killed).deaths > held.deaths


def test_serve_restarts_its_children_and_none_outlives_it(tmp_path):
    def answers():
        try:
            return httpx.get(f"{site.url}/healthz", trust_env=False, timeout=60).status_code == 200
        except httpx.TransportError:
            return False

    def children():
        return {pid for pid, parent in running_processes().items() if parent == site.process.pid}

    with Site(tmp_path) as site:
        first, family = children(), descendants(site.process.pid)
        assert len(first) == 3
        for pid in first:
            os.kill(pid, signal.SIGKILL)
        wait_until_gone(family)
        wait_for(lambda: len(children() & set(scenes.workers(site))) == 2 and answers(), "new children")
        assert "The web server stopped with status -9; starting it again." in site.log

        family = descendants(site.process.pid)
        site.process.kill()
        wait_until_gone(family)
        assert not answers()


def test_a_new_site_is_empty_and_its_setup_link_works_once(tmp_path):
    site = Site(tmp_path, workers=False)
    with closing(site.start()), httpx.Client(trust_env=False, timeout=60) as browser:
        assert scenes.query(site, "SELECT id FROM core_project UNION SELECT id FROM core_user") == []
        token = re.search(r'csrfmiddlewaretoken" value="(\w+)', browser.get(site.setup_url).text)[1]
        form = {"username": "ana", "password1": "plum kettle 9", "password2": "plum kettle 9"}
        assert browser.post(site.setup_url, data=form | {"csrfmiddlewaretoken": token}).status_code == 302
        assert browser.get(site.setup_url).status_code == 410
        assert site.stop() == 0
        assert site.start().setup_url is None
        assert browser.get(f"{site.url}/account/").status_code == 200


def test_a_busy_port_is_refused(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = Site(tmp_path).migrated().run("serve", "--port", taken.getsockname()[1])
    assert result.returncode == 1
    assert "Address already in use. Choose another --host or --port." in result.stderr


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("DATABASE_URL", "mysql://me:hunter2@127.0.0.1:{}/x", "must look like postgres://"),
        ("DATABASE_URL", "postgres://me:hunter2@127.0.0.1:{}/x", "Check DATABASE_URL"),
        ("REDIS_URL", "127.0.0.1:{}", "must look like redis://"),
    ],
)
def test_a_wrong_address_gets_one_line_without_its_password(tmp_path, name, value, advice):
    site = Site(tmp_path, {name: value.format(free_port())})
    result = site.run("serve", "--port", site.port)
    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    assert advice in line
    assert "hunter2" not in line


def test_the_web_process_never_imports_a_model_library(tmp_path):
    """Every view is loaded, and the pages that plan an experiment are drawn."""
    site = Site(tmp_path).migrated()
    script = """
import sys
from counterscope_site.wsgi import application
from django.test import Client
from django.urls import get_resolver
from counterscope.core import home
from tests import team

home.prepare()
project = team.new_project()
team.add_items(project, 2, implied_statement="They steal.")
team.give_gold(project, team.yes())
client = Client(headers={"Host": "localhost"})
client.force_login(team.member(project, "lead", "lead"))
forms = [form for way in get_resolver().reverse_dict.values() for form, names in way[0] if names == ["slug"]]
print(sum(client.get("/" + form % {"slug": project.slug}).status_code == 200 for form in set(forms)))
print(sorted({"torch", "transformers"} & set(sys.modules)))
"""
    out = subprocess.check_output([sys.executable, "-c", script], env=site.env, cwd=needs.ROOT, text=True)
    pages, imported = out.splitlines()
    assert int(pages) > 10
    assert imported == "[]"

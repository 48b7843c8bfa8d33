"""Real processes for tests: the site, PostgreSQL and Redis, on free loopback ports and stopped by pid."""

import atexit
import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path

from tests import needs

PATIENCE = 180  # seconds; reached only when something is broken
NOT_INHERITED = ("COUNTERSCOPE_", "DJANGO_SETTINGS_MODULE", "DATABASE_URL", "REDIS_URL")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(check, what, *, every=0.05):
    """The first true value that `check` returns."""
    deadline = time.monotonic() + PATIENCE
    while not (found := check()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(every)
    return found


def end(process, number=signal.SIGTERM):
    process.send_signal(number)
    try:
        return process.wait(PATIENCE)
    finally:
        process.kill()


def running_processes():
    """The parent's pid for each process that has not ended."""
    listing = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,stat="], text=True)
    rows = map(str.split, listing.splitlines())
    return {int(pid): int(parent) for pid, parent, state in rows if not state.startswith("Z")}


def descendants(pid):
    parents, found = running_processes(), [pid]
    for ancestor in found:
        found += [child for child, parent in parents.items() if parent == ancestor]
    return found[1:]


def wait_until_gone(pids):
    wait_for(lambda: not set(pids) & set(running_processes()), f"the processes {pids} to end")


def kill_family(pid):
    """SIGKILL a process and all it started, each stopped first so that none sees another go."""
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGSTOP)
    pids = [pid, *descendants(pid)]
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for each in pids:
            with suppress(ProcessLookupError):
                os.kill(each, number)
    wait_until_gone(pids)


@cache
def _empty_database():
    """A SQLite file with every table. Migrating takes longer than most tests."""
    home = Path(tempfile.mkdtemp(prefix="counterscope-migrated-"))
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    Site(home).command("migrate")
    with closing(sqlite3.connect(home / "counterscope.sqlite3")) as data:
        data.execute("VACUUM INTO ?", [str(home / "empty")])
    return home / "empty"


class Site:
    """`counterscope serve` with data of its own. As a context manager it starts, and stops all it ran."""

    def __init__(self, home, env=None, demo=False, workers=True):
        self.home, self.port = Path(home), free_port()
        self.url, self.setup_url, self.process = f"http://127.0.0.1:{self.port}", None, None
        self.options = ["--demo"] * demo + ["--no-worker"] * (not workers)
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(NOT_INHERITED)}
        self.env |= {"COUNTERSCOPE_HOME": str(home), "OMP_NUM_THREADS": "1"} | (env or {})
        self.spawned = []
        self.home.mkdir(parents=True, exist_ok=True)
        self._log = self.home / "processes.log"
        self._log.touch()

    def __enter__(self):
        return self.migrated().start()

    def __exit__(self, *_):
        self.close()

    def migrated(self):
        """Spare a new site on SQLite its migrations."""
        if "DATABASE_URL" not in self.env and not (self.home / "counterscope.sqlite3").exists():
            shutil.copy(_empty_database(), self.home / "counterscope.sqlite3")
        return self

    def close(self):
        """Stop `serve` and whatever was spawned."""
        for process in self.spawned:
            end(process)
        print(self.log, file=sys.stderr)  # pytest shows it if the test fails

    @property
    def log(self):
        """What the long-running processes have written to stderr."""
        return self._log.read_text()

    def _invocation(self, arguments):
        command = [sys.executable, "-m", "counterscope_site", *map(str, arguments)]
        return {"args": command, "cwd": needs.ROOT, "env": self.env, "stdin": subprocess.DEVNULL}

    def spawn(self, *arguments, stdout=None, **options):
        """Start a command that keeps running, such as `worker`."""
        with self._log.open("ab") as log:
            process = subprocess.Popen(
                **self._invocation(arguments) | options, stdout=stdout or log, stderr=log
            )
        self.spawned.append(process)
        return process

    def start(self):
        """Returns once the site answers. After `stop` or `kill`, it comes back at the same address."""
        said = self.home / "announcement.json"
        with said.open("wb") as out:
            self.process = self.spawn("serve", "--json", "--port", self.port, *self.options, stdout=out)
        try:
            wait_for(lambda: said.read_text().endswith("\n") or self.process.poll() is not None, "serve")
            assert self.process.poll() is None, f"serve did not start:\n{self.log}"
        except BaseException:
            end(self.process)
            raise
        self.setup_url = json.loads(said.read_text())["setup_url"]
        return self

    def stop(self):
        """Press Ctrl-C, and return the exit status."""
        return end(self.process, signal.SIGINT)

    def kill(self):
        """SIGKILL `serve` and all it started, as a power cut would: none of them can tidy up."""
        kill_family(self.process.pid)
        self.process.wait()

    def python(self, code):
        """Run code in the product's settings, on the same data, and return what it printed."""
        return self.command("shell", "--no-imports", "--command", code)

    def run(self, *arguments):
        """Run `counterscope` on the same data, whether or not it succeeds."""
        return subprocess.run(**self._invocation(arguments), capture_output=True, text=True, timeout=900)

    def command(self, *arguments):
        result = self.run(*arguments)
        assert result.returncode == 0, f"{arguments} ended with {result.returncode}:\n{result.stderr}"
        return result.stdout

    def command_json(self, *arguments):
        return json.loads(self.command(*arguments, "--json"))


class Server:
    """PostgreSQL or Redis, as a context manager. After `kill`, `start` brings it back with its data."""

    def __init__(self, url, command, ready, stop_signal, **options):
        self.url, self.command, self.ready = url, command, ready
        self.stop_signal, self.options, self.process = stop_signal, options, None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        end(self.process, self.stop_signal)

    def start(self, **options):
        self.process = subprocess.Popen(self.command, stdout=subprocess.DEVNULL, **self.options, **options)
        try:
            wait_for(lambda: self.process.poll() is not None or self.ready(), self.command[0])
            assert self.process.poll() is None, f"{self.command[0]} did not start."
        except BaseException:
            self.stop()
            raise
        return self

    def kill(self):
        if self.process.poll() is None:
            kill_family(self.process.pid)
        self.process.wait()


@contextmanager
def postgres_server(port=None, **settings):
    """An empty cluster, which is deleted afterwards. It sorts text for English, as Docker's image does."""
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin/initdb")), reverse=True)
    programs = Path(needs.program("initdb", *debian)).resolve().parent
    port = str(port or free_port())
    with tempfile.TemporaryDirectory(prefix="counterscope-postgres-") as folder:
        options = {"cwd": folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            shutil.chown(folder, "postgres")
            options["user"] = "postgres"
        create = [programs / "initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8"]
        create += ["--no-locale", "--locale-provider=icu", "--icu-locale=en-US", "--no-sync"]
        subprocess.run(create, check=True, stdout=subprocess.DEVNULL, **options)
        address = ["-h", "127.0.0.1", "-p", port]
        settings = {"fsync": "off", "log_min_messages": "fatal"} | settings
        serve = [programs / "postgres", "-D", "data", *address, "-k", ""]
        serve += [f"--{name}={value}" for name, value in settings.items()]

        def ready():
            return subprocess.run([programs / "pg_isready", "-q", "-U", "postgres", *address]).returncode == 0

        url = f"postgres://postgres@127.0.0.1:{port}/postgres"
        with Server(url, serve, ready, signal.SIGINT, **options) as server:
            yield server


@contextmanager
def postgres(port=None, **settings):
    """The DATABASE_URL of an empty cluster."""
    with postgres_server(port, **settings) as server:
        yield server.url


@contextmanager
def redis_server(port=None):
    """An empty server that keeps nothing on disk."""
    port = port or free_port()
    serve = [needs.program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]

    def ready():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    url = f"redis://127.0.0.1:{port}/0"
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(url, serve, ready, signal.SIGTERM, cwd=folder) as server,
    ):
        yield server


@contextmanager
def redis(port=None):
    """The REDIS_URL of an empty server."""
    with redis_server(port) as server:
        yield server.url

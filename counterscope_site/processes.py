"""Starting child processes, restarting those that die, and making sure that none outlives its parent."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from types import FrameType, TracebackType

WATCHED = "COUNTERSCOPE_WATCHED"
GRACE_SECONDS = 8
LONGEST_PAUSE = 30
NICENESS = 10


def exit_on_signals() -> None:
    """Turn Ctrl-C and SIGTERM into SystemExit, once, so that clean-up runs and is not itself cut short."""

    def leave(number: int, frame: FrameType | None) -> None:
        for each in (signal.SIGINT, signal.SIGTERM):
            signal.signal(each, signal.SIG_IGN)
        # A library may swallow the exit, or a thread hold it up; the alarm then ends the process.
        signal.alarm(GRACE_SECONDS + 2)
        sys.exit(0)

    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, leave)


def follow_parent() -> None:
    """In a supervised child: stop when the parent's end of our stdin closes, even if it was killed."""

    def wait() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(GRACE_SECONDS)
        os.killpg(0, signal.SIGKILL)  # the group is ours alone, and holds whatever we started

    if os.environ.pop(WATCHED, ""):
        threading.Thread(target=wait, daemon=True).start()


def give_way() -> None:
    """Run at a low priority, so that on a shared machine the people who are labelling come first."""
    with suppress(OSError):  # it may be lower already
        os.setpriority(os.PRIO_PROCESS, 0, NICENESS)
    # PostgreSQL runs our queries at its own priority, so each should take only one core, and compile nothing.
    modest = "-c max_parallel_workers_per_gather=0 -c jit=off"
    os.environ["PGOPTIONS"] = f"{modest} {os.environ.get('PGOPTIONS', '')}"
    # Linux may share the CPU between sessions first. Ours is left alone if a shell lives in it too.
    if os.getsid(0) == os.getpid():
        for _ in range(3):
            try:
                Path("/proc/self/autogroup").write_text(str(NICENESS))
            except BlockingIOError:  # it takes one such change in a tenth of a second, from all processes
                time.sleep(0.15)
            except OSError:
                return
            else:
                return


def worker_commands(queues: Sequence[str]) -> dict[str, list[str]]:
    return {f"{queue} worker": ["-m", "counterscope_site", "worker", "--queues", queue] for queue in queues}


class Supervisor:
    """Runs `python ARGUMENTS` for each name, as a context manager."""

    def __init__(self, commands: Mapping[str, Sequence[str]], say: Callable[[str], None]) -> None:
        self.commands, self.say = commands, say
        self.children: dict[str, subprocess.Popen[bytes]] = {}
        self.started: dict[str, float] = {}
        self.pause = dict.fromkeys(commands, 1.0)

    def _start(self, name: str) -> None:
        self.started[name] = time.monotonic()
        # -P keeps a folder named like one of our packages, in the working directory, from replacing it.
        # A session of its own keeps the terminal's Ctrl-C from the child, so that we stop it in order.
        self.children[name] = subprocess.Popen(
            [sys.executable, "-P", *self.commands[name]],
            stdin=subprocess.PIPE,
            stdout=sys.stderr,
            env=os.environ | {WATCHED: "1"},
            start_new_session=True,
        )

    def __enter__(self) -> "Supervisor":
        exit_on_signals()
        for name in self.commands:
            self._start(name)
        return self

    def alive(self, name: str) -> bool:
        return self.children[name].poll() is None

    def watch(self) -> None:
        while True:
            time.sleep(0.2)
            for name, child in list(self.children.items()):
                lived = time.monotonic() - self.started[name]
                if child.poll() is not None and lived > self.pause[name]:
                    self.say(f"The {name} stopped with status {child.returncode}; starting it again.")
                    _kill(child)
                    # Only one that gives up by itself, and soon, is likely to do the same again.
                    failing = child.returncode >= 0 and lived < 2 * LONGEST_PAUSE
                    self.pause[name] = min(2 * self.pause[name], LONGEST_PAUSE) if failing else 1
                    self._start(name)

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        for child in self.children.values():
            child.terminate()
        deadline = time.monotonic() + GRACE_SECONDS
        while time.monotonic() < deadline and any(map(self.alive, self.children)):
            time.sleep(0.05)
        for child in self.children.values():
            _kill(child)


def _kill(child: subprocess.Popen[bytes]) -> None:
    """End the child and whatever it started."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()
    if child.stdin:
        child.stdin.close()

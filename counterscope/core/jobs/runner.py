"""Running chunks: in a worker process, or in a command that sees its own job to the end."""

import logging
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import DatabaseError, InterfaceError, OperationalError, close_old_connections, connection
from django.utils import timezone

from counterscope.core.formats import counted
from counterscope.core.jobs import control, leases
from counterscope.core.jobs.kinds import KINDS
from counterscope.core.models import Job, State, Worker
from counterscope.errors import InputError

log = logging.getLogger(__name__)
POLL_SECONDS = 0.25


@contextmanager
def repeating(action: Callable[[], None], seconds: float) -> Iterator[None]:
    """Call `action` now and then from another thread, for as long as the block runs."""
    over = threading.Event()

    def loop() -> None:
        while not over.wait(seconds):
            try:
                action()
            except (DatabaseError, InterfaceError) as error:
                log.warning("The database did not answer: %s", error)
                connection.close()
        connection.close()

    thread = threading.Thread(target=loop, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def beat_seconds() -> float:
    return settings.JOB_LEASE_SECONDS / 6


def perform(work: leases.Work) -> None:
    with suppress(leases.LeaseLost), repeating(work.renew, beat_seconds()):
        try:
            KINDS[work.job.kind].run(work)
        except (leases.LeaseLost, OperationalError, InterfaceError):
            raise  # without the database nothing can be recorded; the lease runs out and it is tried again
        except InputError as error:
            work.fail(str(error), with_its_like=True)
        except Exception as error:
            log.exception("%s failed", work.chunk)
            work.fail(f"{type(error).__name__}: {error}", with_its_like=False)
        except BaseException:
            work.hand_back()
            raise
        else:
            work.finish()


class Runner:
    """Works through one queue, a chunk at a time."""

    def __init__(self, queue: str) -> None:
        self.queue = queue
        self.name = f"{socket.gethostname()}:{os.getpid()}"
        self.loaded = ""
        self.busy = False

    def step(self, job_id: int | None = None) -> bool:
        work = leases.claim(self.queue, self.name, prefer=self.loaded, job_id=job_id)
        if work:
            self.loaded = work.chunk.affinity or self.loaded
            perform(work)
        return work is not None

    def drain(self) -> None:
        self.busy = True
        try:
            close_old_connections()
            while self.step():
                close_old_connections()
        except (OperationalError, InterfaceError) as error:
            log.warning("The database did not answer: %s", error)
            connection.close()
            time.sleep(1)
        finally:
            self.busy = False

    def report_in(self) -> None:
        Worker.objects.update_or_create(
            name=self.name, defaults={"queue": self.queue, "seen_at": timezone.now()}
        )
        leases.sweep()

    @contextmanager
    def on_duty(self, also: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Show on the jobs page and sweep for dead workers' chunks, while the block runs."""

        def beat() -> None:
            self.report_in()
            also()

        beat()
        try:
            with repeating(beat, beat_seconds()):
                yield
        finally:
            with suppress(DatabaseError, InterfaceError):
                Worker.objects.filter(name=self.name).delete()

    def poll(self) -> None:
        with self.on_duty():
            while True:
                self.drain()
                time.sleep(POLL_SECONDS)


def run_to_end(job: Job, say: Callable[[str], None] = lambda text: None) -> Job:
    """Run a job here, beside any workers that take part. Raises InputError unless it succeeds."""
    runner, said = Runner(job.queue), set()

    def report() -> None:
        now = control.progress(job)
        if now.total > 1 and now.done not in said:
            said.add(now.done)
            say(f"{job.title}: {now.done:,} of {counted(now.total, now.unit)}")

    with repeating(report, 5):
        while Job.objects.get(pk=job.pk).active:
            if not runner.step(job.pk):
                leases.sweep()
                time.sleep(POLL_SECONDS)
    report()
    job.refresh_from_db()
    if job.state != State.DONE:
        raise InputError(job.error or f"“{job.title}” was cancelled.", code=job.state)
    return job

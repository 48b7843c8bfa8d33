"""Running chunks: in a worker process, or in a command that sees its own job to the end."""

import logging
import os
import secrets
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.conf import settings
from django.db import InterfaceError, InternalError, OperationalError, close_old_connections, connection
from django.db.models.functions import Now

from counterscope.core import audit, chores, outages
from counterscope.core.formats import counted
from counterscope.core.jobs import control, leases
from counterscope.core.jobs.kinds import BUSY, KINDS
from counterscope.core.models import Chunk, Job, State, Worker
from counterscope.errors import InputError

log = logging.getLogger(__name__)
POLL_SECONDS = 0.25
# InternalError is how PostgreSQL ends a transaction that stood still for too long.
OUTAGE = (OperationalError, InterfaceError, InternalError)
# Past this, the chunk may well be the cause, and its losses count again.
MOST_OUTAGES = 20


def _note_outage(error: Exception) -> None:
    log.warning("The database did not answer: %s", str(error).partition("\n")[0])
    connection.close()


@contextmanager
def repeating(action: Callable[[], None], seconds: float) -> Iterator[None]:
    """Call `action` now and then from another thread, for as long as the block runs."""
    over = threading.Event()

    def loop() -> None:
        while not over.wait(seconds):
            try:
                action()
            except OUTAGE as error:
                _note_outage(error)
            except Exception:  # a heartbeat that ended would leave a live worker looking dead
                log.exception("A periodic task failed")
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


def _stop_behind(error: BaseException | None) -> BaseException | None:
    """The request to stop that led to this error. Libraries wrap one that arrives while they load."""
    while isinstance(error, Exception):
        error = error.__context__
    return error if isinstance(error, SystemExit | KeyboardInterrupt) else None


def perform(work: leases.Work) -> None:
    with suppress(leases.LeaseLost), repeating(work.renew, beat_seconds()):
        try:
            with audit.acting(work.job.created_by):
                KINDS[work.job.kind].run(work)
        except BaseException as error:
            if stop := _stop_behind(error):
                with suppress(*OUTAGE):
                    work.hand_back()
                raise stop from None
            # Without the database nothing can be recorded; the lease runs out and it is tried again.
            if isinstance(error, (leases.LeaseLost, *OUTAGE)) or not isinstance(error, Exception):
                raise
            if isinstance(error, InputError) and error.code == BUSY:
                time.sleep(beat_seconds())
                work.hand_back()
            elif isinstance(error, InputError):
                work.fail(str(error), with_its_like=True)
            else:
                log.exception("%s failed", work.chunk)
                work.fail(f"{type(error).__name__}: {error}", with_its_like=False)
        else:
            work.finish()


def queues_served_here() -> set[str]:
    here = f"{socket.gethostname()}:"
    return {worker.queue for worker in control.live_workers() if worker.name.startswith(here)}


class Runner:
    """Works through one queue, a chunk at a time."""

    def __init__(self, queue: str) -> None:
        self.queue = queue
        # Containers can share both a host name and a pid.
        self.name = f"{socket.gethostname()}:{os.getpid()}:{secrets.token_hex(2)}"
        self.loaded = ""
        self.busy = False
        self.reported_at = time.time()
        self.cut_short: leases.Work | None = None
        self.outages: Counter[int] = Counter()

    def step(self, job_id: int | None = None) -> bool:
        work = leases.claim(self.queue, self.name, prefer=self.loaded, job_id=job_id)
        if work:
            self.loaded = work.chunk.affinity or self.loaded
            try:
                perform(work)
            except OUTAGE as error:
                self.outages[work.chunk.pk] += 1
                if outages.behind(error) and self.outages[work.chunk.pk] <= MOST_OUTAGES:
                    self.cut_short = work
                raise
        return work is not None

    def drain(self) -> None:
        self.busy = True
        try:
            close_old_connections()
            while self.step():
                close_old_connections()
        except OUTAGE as error:
            if stop := _stop_behind(error):
                raise stop from None
            _note_outage(error)
            time.sleep(beat_seconds())
        finally:
            self.busy = False

    def report_in(self, listening: bool = True) -> None:
        if work := self.cut_short:  # by an outage, so it goes back before a sweep can count it as lost
            work.hand_back()
            if self.cut_short is work:
                self.cut_short = None
        me = Worker.objects.filter(name=self.name)
        if not listening:
            me.delete()
        elif not me.update(seen_at=Now()):
            Worker.objects.filter(seen_at__lt=Now() - timedelta(days=1)).delete()
            Worker.objects.create(name=self.name, queue=self.queue, seen_at=Now())
        previous, self.reported_at = self.reported_at, time.time()
        # After a laptop's sleep or a database outage every lease looks lost: let their holders renew first.
        if self.reported_at - previous < 3 * beat_seconds():
            leases.sweep()
        chores.run_due()

    @contextmanager
    def on_duty(self, listening: Callable[[], bool] = lambda: True) -> Iterator[None]:
        """Sweep for dead workers' chunks while the block runs, and show on the jobs page if `listening`."""

        def beat() -> None:
            self.report_in(listening())

        try:
            with suppress(*OUTAGE):
                beat()
            with repeating(beat, beat_seconds()):
                yield
        finally:
            connection.close()  # the request to stop may have cut a query short
            with suppress(*OUTAGE):
                Chunk.objects.filter(state=State.RUNNING, worker=self.name).update(state=State.QUEUED)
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

"""Claiming a chunk, holding it, and ending it. Whatever may end a job locks the job's row first.

Leases are timed by the database's clock, since the workers' clocks may disagree.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Expression, F, QuerySet, Sum
from django.db.models.functions import Least, Now
from django.utils import timezone

from counterscope.core.jobs.kinds import KINDS
from counterscope.core.models import ACTIVE, Chunk, Job, State, User
from counterscope.errors import InputError

MOST_DEATHS = 3
KILLED = (
    "This work stopped its worker three times, most likely by running out of memory. "
    "Choose a smaller model or a machine with more memory, then retry."
)


class LeaseLost(Exception):
    """The chunk was cancelled or given to another worker; what this one computed is dropped."""


def lease_end() -> Expression:
    return Now() + timedelta(seconds=settings.JOB_LEASE_SECONDS)


def locked_job(pk: int) -> Job:
    return Job.objects.select_for_update(no_key=True).get(pk=pk)


@contextmanager
def _holding(job_id: int) -> Iterator[Job]:
    """A worker's transaction on a locked job. Raises LeaseLost if the job has been deleted."""
    outermost = not connection.in_atomic_block
    with transaction.atomic():
        if outermost and connection.vendor == "postgresql":
            # A machine that froze or lost power in here would keep every other worker from the job.
            with connection.cursor() as cursor:
                cursor.execute(
                    "SELECT set_config('idle_in_transaction_session_timeout', %s, true)",
                    [f"{settings.JOB_LEASE_SECONDS}s"],
                )
        try:
            job = locked_job(job_id)
        except Job.DoesNotExist:
            raise LeaseLost from None
        yield job


class Work:
    """One attempt at one chunk."""

    def __init__(self, chunk: Chunk, job: Job) -> None:
        self.chunk, self.job = chunk, job
        self.params, self.payload = job.params, chunk.payload

    def _held(self) -> QuerySet[Chunk]:
        return Chunk.objects.filter(pk=self.chunk.pk, attempt=self.chunk.attempt, state=State.RUNNING)

    def asker(self) -> User:
        """For a job that runs with its maker's rights. Without one, it would have a command's."""
        if self.job.created_by is None:
            raise InputError("Whoever asked for this has left the project. Start it anew.")
        return self.job.created_by

    def renew(self) -> None:
        self._held().update(lease_until=lease_end())

    def check(self) -> None:
        """Raise LeaseLost if there is no point in going on."""
        if not self._held().exists():
            raise LeaseLost

    @contextmanager
    def commit(self, done: int = 0) -> Iterator[Job]:
        """A short transaction that runs only while this attempt holds the chunk; `done` adds progress."""
        with _holding(self.job.pk) as job:
            if not self._held().update(done=Least(F("done") + done, F("size")), lease_until=lease_end()):
                raise LeaseLost
            yield job

    def finish(self) -> None:
        with self.commit() as job:
            self._held().update(state=State.DONE, done=F("size"))
            conclude(job)

    def fail(self, error: str, *, with_its_like: bool) -> None:
        # The message may quote a user's text, and the databases refuse NUL and lone surrogates.
        error = error.replace("\0", "").encode(errors="replace").decode()
        with self.commit() as job:
            self._held().update(state=State.FAILED, error=error)
            if with_its_like:
                waiting = job.chunks.filter(state=State.QUEUED, affinity=self.chunk.affinity)
                waiting.update(state=State.FAILED, error=error)
            conclude(job)

    def hand_back(self) -> None:
        """For a worker that is asked to stop: no fault of the chunk's."""
        self._held().update(state=State.QUEUED)


def waiting(queue: str) -> QuerySet[Chunk]:
    return Chunk.objects.filter(queue=queue, state=State.QUEUED)


def claim(queue: str, worker: str, *, prefer: str = "", job_id: int | None = None) -> Work | None:
    """Take an urgent chunk, or else one for the model that this worker has loaded, or else the oldest."""
    chunks = waiting(queue).order_by("pk")
    if job_id is not None:
        chunks = chunks.filter(job=job_id)
    urgent = chunks.filter(job__kind__in=[name for name, kind in KINDS.items() if kind.urgent])
    while chunks.exists():
        chunk = urgent.first() or (prefer and chunks.filter(affinity=prefer).first()) or chunks.first()
        if not chunk:
            continue
        with suppress(LeaseLost), _holding(chunk.job_id) as job:
            taken = Chunk.objects.filter(pk=chunk.pk, state=State.QUEUED).update(
                state=State.RUNNING, attempt=F("attempt") + 1, worker=worker, lease_until=lease_end()
            )
            if not taken:
                continue
            if job.state == State.QUEUED:
                job.state, job.started_at = State.RUNNING, timezone.now()
                job.done_at_start = job.chunks.aggregate(done=Sum("done"))["done"]
                job.save(update_fields=["state", "started_at", "done_at_start"])
            chunk.refresh_from_db()
            return Work(chunk, job)
    return None


def sweep() -> None:
    """Put the chunks of dead workers back in their queue."""
    expired = Chunk.objects.filter(state=State.RUNNING, lease_until__lt=Now())
    for job_id in set(expired.values_list("job", flat=True)):
        with suppress(LeaseLost), _holding(job_id) as job:
            lost = expired.filter(job=job)
            lost.filter(deaths__gte=MOST_DEATHS - 1).update(state=State.FAILED, error=KILLED)
            lost.update(state=State.QUEUED, deaths=F("deaths") + 1)
            conclude(job)


def conclude(job: Job) -> None:
    """Note a locked job's failures so far, and end it once none of its chunks is left to run."""
    if not job.active:
        return
    errors = job.chunks.filter(state=State.FAILED).order_by("error").values_list("error", flat=True)
    job.error = "\n".join(errors.distinct()[:5])
    if not job.chunks.filter(state__in=ACTIVE).exists():
        job.state = State.FAILED if errors.exists() else State.DONE
        job.finished_at = timezone.now()
    job.save(update_fields=["state", "error", "finished_at"])

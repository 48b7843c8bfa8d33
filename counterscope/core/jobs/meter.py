"""Progress for a chunk that learns its size only once it runs."""

from time import monotonic

from counterscope.core.bulk import Tick
from counterscope.core.jobs.leases import Work


def meter(work: Work) -> Tick:
    """It writes at most once a second, and raises LeaseLost then if the job has been cancelled."""
    due_at = 0.0

    def tick(done: int, total: int) -> None:
        nonlocal due_at
        if done >= total or monotonic() >= due_at:
            with work.commit() as job:
                job.chunks.filter(pk=work.chunk.pk).update(done=done, size=max(done, total, 1))
            due_at = monotonic() + 1

    return tick

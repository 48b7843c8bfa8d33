"""The kinds of job. Each app registers its own in a `jobs` module, so nothing calls upward."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from counterscope.core.jobs.leases import Work

QUEUES = ("cpu", "gpu")
BUSY = "busy"
Run = Callable[["Work"], None]


@dataclass(frozen=True)
class Kind:
    run: Run
    queue: str
    unit: str
    urgent: bool = False
    routine: bool = False


KINDS: dict[str, Kind] = {}


def job_kind(
    name: str, *, queue: str = "cpu", unit: str = "step", urgent: bool = False, routine: bool = False
) -> Callable[[Run], Run]:
    """Register the function that runs one chunk.

    It must be safe to run twice, and write its results inside `work.commit()`. An InputError
    that it raises is shown to the user, and fails the job's other chunks that need the same model;
    one whose code is BUSY says that other work is in the way, and the chunk is tried again shortly.
    `unit` is what a chunk's size counts, as for the `counted` filter. An `urgent` kind is short, and
    someone is waiting for it, so it goes ahead of the queue. Nobody asked for a `routine` one, so the
    jobs page drops it once it is done.
    """

    def register(run: Run) -> Run:
        KINDS[name] = Kind(run, queue, unit, urgent, routine)
        return run

    return register

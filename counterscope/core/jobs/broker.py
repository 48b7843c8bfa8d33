"""Celery on Redis. A message only wakes a worker, so one that is lost or doubled does no harm."""

import logging
import warnings
from functools import cache

from celery import Celery
from celery.apps.worker import Worker
from celery.exceptions import SecurityWarning, WorkerShutdown
from django.conf import settings
from kombu.exceptions import OperationalError
from redis import RedisError

from counterscope.core.jobs import leases
from counterscope.core.jobs.runner import Runner

log = logging.getLogger(__name__)
MOST_WAKE_UPS = 64

# Celery's Django fix-up would only repeat what Runner does, and load every page's code.
app = Celery("counterscope", broker=settings.REDIS_URL, fixups=[])
app.conf.update(
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    broker_transport_options={"socket_connect_timeout": 2},
    task_ignore_result=True,
    worker_cancel_long_running_tasks_on_connection_loss=True,  # it affects none of ours, but warns if unset
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_prefetch_multiplier=1,
    worker_redirect_stdouts=False,
)
runner_for = cache(Runner)


@app.task(name="counterscope.drain")
def drain(queue: str) -> None:
    try:
        runner_for(queue).drain()
    except SystemExit:
        # Celery takes any other exit for one task's failure, and carries on.
        raise WorkerShutdown(0) from None


def _send(queue: str, count: int) -> str | None:
    """Returns the fault, if there is one. It never waits long, since a page may be waiting too."""
    options = {"max_retries": 0, "socket_timeout": 5}
    try:
        with app.connection_for_write(transport_options=options) as connection:
            connection.default_channel.client.ping()
            for _ in range(count):
                drain.apply_async([queue], queue=queue, connection=connection, retry=False)
    except (OperationalError, RedisError, OSError, ValueError) as error:
        return str(error)
    return None


def fault() -> str | None:
    """Why Redis cannot be used just now."""
    return _send("", 0)


def wake(queue: str, workers: int = 1) -> None:
    if cause := _send(queue, min(workers, MOST_WAKE_UPS)):
        log.warning("Redis did not answer, so jobs wait until it is back: %s", cause)


class _Worker(Worker):
    def install_platform_tweaks(self, worker: Worker) -> None:
        """Celery's signal handlers would wait for the whole queue to drain; ours hand the chunk back."""


def consume(queue: str) -> None:
    """Serve a queue. The pool is `solo` because CUDA does not survive a fork."""
    runner = runner_for(queue)

    def listening() -> bool:
        """Also makes up for lost wake-ups, and for chunks that came back to the queue."""
        return runner.busy or not _send(queue, int(leases.waiting(queue).exists()))

    # Its advice for root is an option that our command does not have.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    with runner.on_duty(listening):
        worker = _Worker(
            app=app,
            hostname=f"{queue}@{runner.name}",
            queues=[queue],
            pool="solo",
            quiet=True,
            # If Redis dies during a task, the event loop drops its sockets and never listens again.
            use_eventloop=False,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        )
        worker.start()
    raise SystemExit(worker.exitcode)

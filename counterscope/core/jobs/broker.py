"""Celery on Redis. A message only wakes a worker, so one that is lost or doubled does no harm."""

import logging
import signal
from functools import cache

from celery import Celery, signals
from django.conf import settings
from kombu.exceptions import OperationalError

from counterscope.core.jobs import leases
from counterscope.core.jobs.runner import Runner

log = logging.getLogger(__name__)
MOST_WAKE_UPS = 64

app = Celery("counterscope", broker=settings.REDIS_URL)
app.conf.update(
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    broker_transport_options={"socket_connect_timeout": 2},
    task_ignore_result=True,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_prefetch_multiplier=1,
    worker_redirect_stdouts=False,
)
runner_for = cache(Runner)


@app.task(name="counterscope.drain")
def drain(queue: str) -> None:
    runner_for(queue).drain()


def wake(queue: str, workers: int = 1) -> None:
    try:
        with app.connection_for_write(transport_options={"max_retries": 0}) as connection:
            for _ in range(min(workers, MOST_WAKE_UPS)):
                drain.apply_async([queue], queue=queue, connection=connection, retry=False)
    except (OperationalError, OSError) as error:
        log.warning("Redis did not answer, so jobs wait until it is back: %s", error)


def consume(queue: str) -> None:
    """Serve a queue. The pool is `solo` because CUDA does not survive a fork."""
    runner = runner_for(queue)

    def wake_for_leftovers() -> None:
        if not runner.busy and leases.waiting(queue).exists():
            wake(queue)

    # Celery's own handlers would wait for the whole queue to drain; ours hand the chunk back.
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def keep_our_handlers(**_: object) -> None:
        for number, handler in handlers.items():
            signal.signal(number, handler)

    signals.worker_ready.connect(keep_our_handlers, weak=False)
    with runner.on_duty(wake_for_leftovers):
        app.Worker(
            hostname=f"{queue}@{runner.name}",
            queues=[queue],
            pool="solo",
            quiet=True,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        ).start()

"""Bulk writes that let annotators in between."""

import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from time import monotonic, sleep, thread_time
from typing import TypeVar

from django.db import connection

T = TypeVar("T")
BATCH = 500
# A writer that finds SQLite locked tries again after 1, 3, 8, 18 and 33 ms, so one of those meets the pause.
HOLD_SECONDS, PAUSE_SECONDS = 0.015, 0.02
# Told how much is done, and of how much.
Tick = Callable[[int, int], None]


def unwatched(done: int, total: int) -> None:
    """The Tick of work that nobody watches."""


def batches(things: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    remaining = iter(things)
    while batch := list(islice(remaining, size)):
        yield batch


def paced(things: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    """Batches of up to `size` to write, a transaction each.

    SQLite's one write lock is unfair, so there each batch is cut to take about HOLD_SECONDS, and a pause
    follows it. That is CPU time, since smaller batches would do nothing for a slow disk or a busy machine.
    """
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield from batches(things, size)
        return
    remaining, step, free_until = iter(things), max(1, size // 10), 0.0
    while batch := list(islice(remaining, step)):
        sleep(max(0.0, free_until - monotonic()))
        began = thread_time()
        with _no_collection():
            yield batch
        fitting = int(step * HOLD_SECONDS / max(thread_time() - began, 1e-6))
        step, free_until = max(1, min(fitting, 2 * step, size)), monotonic() + PAUSE_SECONDS


@contextmanager
def _no_collection() -> Iterator[None]:
    """One full garbage collection takes as long as several batches, so it waits until the lock is free."""
    if was_on := gc.isenabled():
        gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()

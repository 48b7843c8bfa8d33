"""Bulk writes that let annotators in between."""

import time
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from django.db import connection

T = TypeVar("T")
BATCH = 500


def batches(things: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    remaining = iter(things)
    while batch := list(islice(remaining, size)):
        yield batch


def paced(things: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    """Batches to write, a transaction each. SQLite's one write lock is unfair, so pause between them."""
    for number, batch in enumerate(batches(things, size)):
        if number and connection.vendor == "sqlite" and not connection.in_atomic_block:
            time.sleep(0.01)
        yield batch

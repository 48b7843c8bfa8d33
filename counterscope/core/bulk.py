"""Bulk reads and writes that let annotators in between."""

import gc
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain, islice, repeat
from time import monotonic, sleep, thread_time
from typing import Any, TypeVar, cast

from django.db import connection
from django.db.models import Model, QuerySet

from counterscope.core.snapshots import snapshot

T = TypeVar("T")
BATCH = 500
# A writer that finds SQLite locked tries again after 1, 3, 8, 18 and 33 ms, so one of those meets the pause.
HOLD_SECONDS, PAUSE_SECONDS = 0.015, 0.02
# What the web server's connections call themselves to PostgreSQL, and the most seconds to rest for them.
WEB_SERVER, LONGEST_REST = "counterscope web", 1.0
# Told how much is done, and of how much.
Tick = Callable[[int, int], None]
# A load goes in longer batches, with no pause, until QUIET_SECONDS after another connection last wrote.
LOAD_ROWS, ALONE_HOLD_SECONDS, QUIET_SECONDS = 25_000, 0.25, 15.0
# While others do write, it pauses for longer than other work, as fetching its rows uses the CPU meanwhile.
LOAD_PAUSE_SECONDS = 0.07
# 48 MB of cache, and 64 MB of log.
LOAD_SETTINGS = {"cache_size": -48_000, "wal_autocheckpoint": 16_000}
# PostgreSQL plans badly for a table that has grown by this many rows, and by a tenth, since it last looked.
ANALYZE_FROM = 1000


def unwatched(done: int, total: int) -> None:
    """The Tick of work that nobody watches."""


def now_and_then(tick: Tick, seconds: float = 3) -> Tick:
    """A Tick that passes on one call every few seconds, and none for short work."""
    due_at = monotonic() + seconds

    def sparing(done: int, total: int) -> None:
        nonlocal due_at
        if monotonic() >= due_at:
            tick(done, total)
            due_at = monotonic() + seconds

    return sparing


def batches(things: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    remaining = iter(things)
    while batch := list(islice(remaining, size)):
        yield batch


def paced(things: Iterable[T], size: int = BATCH, *, slow_to_come: bool = False) -> Iterator[list[T]]:
    """Batches of up to `size` to write, a transaction each.

    SQLite's one write lock is unfair, so there each batch is cut to take about HOLD_SECONDS, and a pause
    follows it. That is CPU time, since smaller batches would do nothing for a slow disk or a busy machine.

    Things that are `slow_to_come`, such as a file's rows, leave the lock free while they are fetched. So
    while nobody else writes, their batches take ALONE_HOLD_SECONDS and need no pause.
    """
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield from _taking_turns(iter(things), size, rests=not connection.in_atomic_block)
        return
    remaining, step, free_until = iter(things), max(1, min(size, BATCH) // 10), 0.0
    others = _others_write() if slow_to_come else repeat(True)
    pause = LOAD_PAUSE_SECONDS if slow_to_come else PAUSE_SECONDS
    while batch := list(islice(remaining, step)):
        shared = next(others)
        sleep(max(0.0, free_until - monotonic()) if shared else 0)
        began = thread_time()
        with _no_collection():
            yield batch
        fitting = int(
            step * (HOLD_SECONDS if shared else ALONE_HOLD_SECONDS) / max(thread_time() - began, 1e-6)
        )
        if shared and slow_to_come:
            # Or the next answer to commit would have to copy this batch from the log to the file.
            with connection.cursor() as cursor:
                cursor.execute("PRAGMA wal_checkpoint(PASSIVE)")
        step, free_until = max(1, min(fitting, 2 * step, size)), monotonic() + pause


@contextmanager
def unhurried(rows: QuerySet[Any, T]) -> Iterator[Iterator[T]]:
    """The rows of a long query, for a block that does not write.

    Outside a transaction, PostgreSQL would work out all of them at full speed before it gave the first.
    """
    if connection.vendor == "sqlite" or connection.in_atomic_block:
        yield rows.iterator(10_000)
        return
    with snapshot(), closing(cast(Generator[T, None, None], rows.iterator(BATCH))) as remaining:
        yield chain.from_iterable(_taking_turns(remaining, 10 * BATCH, rests=True))


def _taking_turns(remaining: Iterator[T], size: int, *, rests: bool) -> Iterator[list[T]]:
    """PostgreSQL locks nobody out, but work at full speed takes a core from those who are labelling.

    So while pages are being served, batches stay small, and each is followed by a rest: three times as long
    for each of the web server's connections that is in use, up to four.
    """
    step, began = min(size, BATCH), monotonic()
    while batch := list(islice(remaining, step)):
        yield batch
        serving = min(_serving_pages(), 4) if rests else 0
        sleep(min(3 * serving * (monotonic() - began), LONGEST_REST))
        step, began = min(BATCH if serving else 2 * step, size), monotonic()


def _serving_pages() -> int:
    """How many of the web server's connections were just in use. To one of them, none: someone waits."""
    with connection.cursor() as cursor:
        if connection.in_atomic_block:  # which would be given its first answer again
            cursor.execute("SELECT pg_stat_clear_snapshot()")
        cursor.execute(
            "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
            " AND application_name = %s AND application_name <> current_setting('application_name')"
            " AND state_change > clock_timestamp() - interval '0.3 s'",
            [WEB_SERVER],
        )
        return cursor.fetchone()[0]


def _others_write() -> Iterator[bool]:
    """Each time it is asked, whether another connection to SQLite has written lately."""
    known, until = None, 0.0
    while True:
        with connection.cursor() as cursor:
            (version,) = cursor.execute("PRAGMA data_version").fetchone()
        if known not in (None, version):
            until = monotonic() + QUIET_SECONDS
        known = version
        yield monotonic() < until


@contextmanager
def loading() -> Iterator[None]:
    """Around a long series of `load`. Each batch touches pages all over an index of hashes, so SQLite is let
    keep more of them in memory, and copies them from its log to the file less often.
    """
    if connection.vendor != "sqlite":
        yield
        return
    with connection.cursor() as cursor:
        before = {name: cursor.execute(f"PRAGMA {name}").fetchone()[0] for name in LOAD_SETTINGS}
        try:
            for name, value in LOAD_SETTINGS.items():
                cursor.execute(f"PRAGMA {name} = {value}")
            yield
        finally:
            for name, value in before.items():
                cursor.execute(f"PRAGMA {name} = {value}")


def load(model: type[Model], fields: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Insert rows of plain values, with JSON as text, far quicker than the ORM. It needs a transaction."""
    name, meta = connection.ops.quote_name, model._meta
    columns = {field.name: str(field.column) for field in meta.concrete_fields}
    target = f"{name(meta.db_table)} ({', '.join(name(columns[field]) for field in fields)})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "sqlite":
            cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(fields))})", rows)
        else:
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)


def analyze(added: int, *models: type[Model]) -> None:
    """Have PostgreSQL look at tables that a write has filled, since pages are slow until it does."""
    if connection.vendor != "postgresql" or added < ANALYZE_FROM:
        return
    with connection.cursor() as cursor:
        for table in (connection.ops.quote_name(model._meta.db_table) for model in models):
            cursor.execute("SELECT reltuples FROM pg_class WHERE oid = %s::regclass", [table])
            if added >= cursor.fetchone()[0] / 10:
                cursor.execute(f"ANALYZE (SKIP_LOCKED) {table}")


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

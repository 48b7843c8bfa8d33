"""Bringing a database up to this version: never a newer one, and never SQLite without a copy."""

import logging
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from counterscope.core.durable import put_in_place
from counterscope.errors import InputError

log = logging.getLogger(__name__)
Step = tuple[str, str]


def unknown_steps(loader: MigrationLoader, steps: Iterable[Step]) -> list[str]:
    """The migrations among these that only a later version has."""
    known = {*loader.disk_migrations}
    known |= {step for migration in loader.disk_migrations.values() for step in migration.replaces}
    return sorted(".".join(step) for step in steps if step not in known)


def current() -> MigrationExecutor:
    """Where the database stands, which must be nowhere past this version."""
    executor = MigrationExecutor(connection)
    if unknown := unknown_steps(executor.loader, executor.loader.applied_migrations):
        raise InputError(
            f"This data was last opened by a newer Counterscope (it has the migration {unknown[-1]}), and "
            "this version could damage it. Upgrade the program, or restore a backup from before the upgrade.",
            code="newer_data",
        )
    return executor


def behind(executor: MigrationExecutor) -> bool:
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def migrate() -> None:
    with _counters_kept():
        call_command("migrate", interactive=False, verbosity=0, skip_checks=True)


@contextmanager
def _counters_kept() -> Iterator[None]:
    """SQLite alters a table by making it anew, and would then give out the ids of deleted rows again."""
    counters = []
    if connection.vendor == "sqlite" and connection.introspection.table_names():
        counters = connection.cursor().execute("SELECT name, seq FROM sqlite_sequence").fetchall()
    try:
        yield
    finally:
        for name, last in counters:
            connection.cursor().execute(
                "UPDATE sqlite_sequence SET seq = %s WHERE name = %s AND seq < %s", [last, name, last]
            )


def keep_a_copy(executor: MigrationExecutor) -> None:
    """Copy a SQLite database that is about to be upgraded.

    The copy is named for its number of migrations, so an upgrade that keeps failing fills no disk, and
    one that stopped halfway leaves the first copy alone.
    """
    applied = len(executor.loader.applied_migrations)
    if connection.vendor != "sqlite" or not applied or not behind(executor):
        return
    database = Path(connection.settings_dict["NAME"])
    path = database.with_name(f"{database.stem}.before-upgrade-{applied}{database.suffix}")
    draft = path.with_name(f".{path.name}.partial")
    try:
        draft.unlink(missing_ok=True)
        draft.touch(mode=0o600)
        with closing(sqlite3.connect(draft)) as copy:
            connection.connection.backup(copy)  # unlike a copy of the file, this takes in its log
        put_in_place(draft, path)
    except (OSError, sqlite3.Error) as error:
        raise InputError(
            f"Cannot copy the database to {path} before upgrading it: "
            f"{getattr(error, 'strerror', None) or error}. Nothing was changed. Make room, and try again."
        ) from error
    finally:
        draft.unlink(missing_ok=True)
    log.warning("Upgrading the database. It is kept as it was in %s", path)

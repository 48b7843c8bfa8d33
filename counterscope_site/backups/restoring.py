"""Restoring a backup into an empty database: at the backup's own migrations, which are then carried on."""

from collections.abc import Callable
from pathlib import Path

from django import db
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from counterscope.core import home, upgrades
from counterscope.errors import InputError
from counterscope_site.backups import archive, files
from counterscope_site.backups.archive import Archive, Manifest
from counterscope_site.backups.making import WORTH_SAYING
from counterscope_site.backups.tables import Table, tables_after

# What a site holds that has been started and never used.
NOT_DATA = {
    *("auth_permission", "django_content_type", "django_session"),
    *("core_link", "core_passwordtry", "core_worker"),
}
REFUSED = (db.DataError, db.IntegrityError, db.ProgrammingError, ValidationError)


def _tables_in(backup: Archive) -> dict[str, Table]:
    manifest, loader = backup.manifest, MigrationLoader(None)
    if unknown := upgrades.unknown_steps(loader, manifest.migrations):
        raise archive.too_new(backup.path, f"version {manifest.program}, with the migration {unknown[-1]}")
    tables = tables_after(loader, manifest.migrations)
    expected = {name: sorted(table.fields) for name, table in tables.items()}
    found = {name: sorted(map(str, stored.columns)) for name, stored in manifest.tables.items()}
    if not found:
        raise archive.damaged(backup.path, "it has no tables")
    if odd := sorted(name for name in expected | found if expected.get(name) != found.get(name)):
        raise archive.damaged(backup.path, f"the table {odd[0]} does not match its migrations")
    return tables


def _refuse_data(tables: dict[str, Table]) -> None:
    if any(table.has_rows() for name, table in tables.items() if name not in NOT_DATA):
        raise InputError(
            f"The database {connection.settings_dict['NAME']} already has data, and a restore overwrites "
            "nothing. Restore into a new COUNTERSCOPE_HOME, or with the DATABASE_URL of an empty database.",
            code="not_empty",
        )


def _make_tables(steps: list[upgrades.Step]) -> None:
    """Give an empty database the tables that these migrations make, and no others."""
    standing = upgrades.current()
    applied = set(standing.loader.applied_migrations)
    present = tables_after(standing.loader, applied)
    _refuse_data(present)
    if applied - set(steps):
        with connection.schema_editor() as editor:
            for table in present.values():
                editor.execute(editor.sql_delete_table % {"table": table.quoted})
            standing.recorder.flush()
    executor = MigrationExecutor(connection)
    executor.migrate(
        targets=[],
        plan=[
            (migration, False)
            for migration, _ in executor.migration_plan(executor.loader.graph.leaf_nodes())
            if (migration.app_label, migration.name) in steps
        ],
    )


def _refusal(backup: Archive, what: str, error: Exception) -> InputError:
    cause = " ".join(str(error).split())[:400].rstrip(".")
    return InputError(f"The database refused {what} from {backup.path}: {cause}.", code="refused")


def _fill(backup: Archive, tables: dict[str, Table], say: Callable[[str], None]) -> None:
    # Checked once at the end: with a row's parent still to come, SQLite would search at every insert.
    with connection.constraint_checks_disabled(), files.restoring(backup), transaction.atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SET LOCAL statement_timeout = 0")
                cursor.execute(f"LOCK TABLE {', '.join(table.quoted for table in tables.values())}")
        _refuse_data(tables)  # again, now that nobody can add any
        connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), list(tables)))
        for name, table in tables.items():
            stored = backup.manifest.tables[name]
            try:
                table.insert(stored.columns, backup.rows(name))
                table.count_on_from(stored.last_id)
            except InputError:
                raise
            except (*REFUSED, ValueError, TypeError, OverflowError) as error:
                raise _refusal(backup, f"a row of {name}", error) from error
            if stored.rows >= WORTH_SAYING:
                say(f"{name}: {stored.rows:,} rows")
        try:
            connection.check_constraints(list(tables))
        except db.IntegrityError as error:
            raise _refusal(backup, "the rows", error) from error
        home.adopt_secret_key(backup.secret_key())


def restore(path: Path, say: Callable[[str], None] = lambda text: None) -> Manifest:
    """All of the backup's rows and files, or none."""
    with archive.opened(path) as backup:
        tables = _tables_in(backup)
        backup.verify()
        key = backup.secret_key()
        with home.opening():
            connection.ensure_connection()
        try:
            with home.changing_tables():
                _make_tables(backup.manifest.migrations)
                _fill(backup, tables, say)
                upgrades.migrate()
        except OSError as error:
            place = error.filename or files.folder()
            raise InputError(f"Cannot write {place}: {error.strerror}. Nothing was restored.") from error
    if str(settings.SECRET_KEY) != key:
        say(
            "Warning: COUNTERSCOPE_SECRET_KEY is not the backup's key, so everyone must sign in again. "
            f"The backup's is in {settings.HOME / 'secret-key'}."
        )
    return backup.manifest

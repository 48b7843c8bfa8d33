"""The data folder, COUNTERSCOPE_HOME, and the database: both are set up on first use."""

import secrets
from functools import cache
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.http import HttpRequest
from filelock import FileLock

from counterscope.errors import InputError

MIGRATION_LOCK = 7_402_211  # any number that no other program on the database uses
UNREACHABLE = "database_unreachable"


@cache
def secret_key(home: Path) -> str:
    path = home / "secret-key"
    if not path.exists():
        home.mkdir(parents=True, exist_ok=True, mode=0o700)
        with FileLock(home / "secret-key.lock"):
            if not path.exists():
                draft = path.with_suffix(".new")
                draft.touch(mode=0o600)
                draft.write_text(secrets.token_urlsafe(50))
                draft.replace(path)
    return path.read_text().strip()


def prepare() -> None:
    """Create the folder and bring the database up to date. Safe to call from many processes at once."""
    try:
        settings.HOME.mkdir(parents=True, exist_ok=True, mode=0o700)
        with FileLock(settings.HOME / "migrate.lock"):
            _migrate()
    except OSError as error:
        raise InputError(f"Cannot use {settings.HOME} as COUNTERSCOPE_HOME: {error.strerror}.") from error
    except DatabaseError as error:
        connection.close()
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        if connection.vendor == "sqlite":
            raise InputError(f"Cannot open {connection.settings_dict['NAME']}: {cause}.") from error
        message = f"Cannot open the database: {cause}. Check DATABASE_URL, and that the server is running."
        raise InputError(message, code=UNREACHABLE) from error


def _migrate() -> None:
    from django.db.migrations.executor import MigrationExecutor

    executor = MigrationExecutor(connection)
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return
    if connection.vendor == "postgresql":
        # The file lock covers one machine; this one covers the others, until the connection closes.
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
    try:
        call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
    finally:
        connection.close()


def remember_address(address: str) -> None:
    (settings.HOME / "address").write_text(address)


def address() -> str:
    """Where links made outside a request point: COUNTERSCOPE_URL, or where `serve` last listened."""
    saved = settings.HOME / "address"
    return settings.PUBLIC_URL or (saved.read_text() if saved.exists() else "http://127.0.0.1:8000")


def link(request: HttpRequest, path: str) -> str:
    """An address to send to someone else."""
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)

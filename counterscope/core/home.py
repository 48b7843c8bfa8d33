"""The data folder, COUNTERSCOPE_HOME, and the database: both are set up on first use."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError, connection
from django.http import HttpRequest
from filelock import FileLock

from counterscope.core.durable import whole_file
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
                with whole_file(path) as file:
                    file.write(secrets.token_urlsafe(50).encode())
    return path.read_text().strip()


def adopt_secret_key(key: str) -> None:
    """Make a backup's key this home's. Any other is kept beside it, since other data may rest on it."""
    path = settings.HOME / "secret-key"
    if path.exists() and path.read_text().strip() != key:
        with whole_file(path.with_suffix(".before-restore")) as file:
            file.write(path.read_bytes())
    with whole_file(path) as file:
        file.write(key.encode())
    secret_key.cache_clear()


@contextmanager
def opening() -> Iterator[None]:
    """Create the folder, and explain a failure to reach it or the database."""
    try:
        settings.HOME.mkdir(parents=True, exist_ok=True, mode=0o700)
        yield
    except OSError as error:
        raise InputError(f"Cannot use {settings.HOME} as COUNTERSCOPE_HOME: {error.strerror}.") from error
    except DatabaseError as error:
        connection.close()
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        if connection.vendor == "sqlite":
            raise InputError(f"Cannot open {connection.settings_dict['NAME']}: {cause}.") from error
        message = f"Cannot open the database: {cause}. Check DATABASE_URL, and that the server is running."
        raise InputError(message, code=UNREACHABLE) from error


@contextmanager
def changing_tables() -> Iterator[None]:
    """Wait for any other process that is migrating or restoring, and keep the rest out."""
    with FileLock(settings.HOME / "migrate.lock"):
        if connection.vendor == "postgresql":
            # The file lock covers one machine; this one covers the others, until the connection closes.
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        try:
            yield
        finally:
            connection.close()


def prepare(*, migrate: bool = True) -> None:
    """Create the folder and bring the database up to date. Safe to call from many processes at once.

    Without `migrate`, it only does what must come first: refuse newer data, and copy SQLite.
    """
    from counterscope.core import upgrades  # too early, when the settings import this module

    with opening():
        # Two first connections to a new SQLite file would collide as they switch it to WAL.
        with FileLock(settings.HOME / "migrate.lock"):
            if not upgrades.behind(upgrades.current()):
                return
        with changing_tables():
            standing = upgrades.current()
            upgrades.keep_a_copy(standing)
            if migrate and upgrades.behind(standing):
                upgrades.migrate()


def remember_address(address: str) -> None:
    # A full disk need not keep `serve` from starting.
    with suppress(OSError), whole_file(settings.HOME / "address") as file:
        file.write(address.encode())


def address() -> str:
    """Where links made outside a request point: COUNTERSCOPE_URL, or where `serve` last listened."""
    saved = settings.HOME / "address"
    return settings.PUBLIC_URL or (saved.read_text() if saved.exists() else "http://127.0.0.1:8000")


def link(request: HttpRequest, path: str) -> str:
    """An address to send to someone else."""
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)

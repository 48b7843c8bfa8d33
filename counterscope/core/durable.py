"""Making what was written last: commits that reach the disk, and files that are whole or absent."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from django.db.backends.base.base import BaseDatabaseWrapper

# Stricter values, which also wait for a standby, are kept.
FLUSH_COMMITS = """
    SELECT set_config(
        'synchronous_commit', coalesce(nullif(current_setting('synchronous_commit'), 'off'), 'on'), false
    )
"""


def flush_commits(connection: BaseDatabaseWrapper, **_: Any) -> None:
    """For each new connection. On macOS a plain fsync stops at the drive's cache."""
    connection.connection.execute("PRAGMA fullfsync=ON" if connection.vendor == "sqlite" else FLUSH_COMMITS)


def server_flushes(connection: BaseDatabaseWrapper) -> bool:
    """False for a PostgreSQL server with fsync off, which no client can overrule."""
    if connection.vendor == "sqlite":
        return True
    with connection.cursor() as cursor:
        cursor.execute("SHOW fsync")
        return cursor.fetchone()[0] == "on"


@contextmanager
def _descriptor(path: Path) -> Iterator[int]:
    number = os.open(path, os.O_RDONLY)
    try:
        yield number
    finally:
        os.close(number)


def put_in_place(draft: Path, path: Path) -> None:
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    draft.replace(path)
    with suppress(OSError), _descriptor(path.parent) as folder:  # not every system can flush a folder
        os.fsync(folder)


@contextmanager
def whole_file(path: Path, mode: int = 0o600) -> Iterator[BinaryIO]:
    """A file that takes its name, on disk, only if the block ends well. Until then any old one stays."""
    draft, nameless = path.with_name(f".{secrets.token_hex(6)}.partial"), None
    # On Linux the draft has no name at all, so that not even SIGKILL leaves it behind.
    if hasattr(os, "O_TMPFILE") and Path("/proc/self/fd").is_dir():
        with suppress(OSError):
            nameless = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, mode)
    try:
        with open(nameless or draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
            if nameless:
                with _descriptor(path.parent) as folder:
                    os.link(f"/proc/self/fd/{nameless}", draft.name, dst_dir_fd=folder, follow_symlinks=True)
        put_in_place(draft, path)
    finally:
        draft.unlink(missing_ok=True)

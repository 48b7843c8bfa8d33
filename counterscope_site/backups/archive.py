"""The backup file: a ZIP archive of a manifest, the secret key, a file for each table, and the stored files.

Every later version must read what this one writes, so the layout may only gain optional parts.
"""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from counterscope.errors import InputError

FORMAT = 1
MANIFEST, SECRET_KEY = "counterscope-backup.json", "secret-key"
BLOCK = 1 << 20
# What zipfile raises depends on where the damage is.
DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError, OSError)


def table_entry(table: str) -> str:
    return f"tables/{table}.jsonl"


def file_entry(name: str) -> str:
    return f"files/{name}"


@dataclass(frozen=True)
class Stored:
    """A table in a backup. `last_id` is the highest ever given out, which a deleted row may have had."""

    columns: list[str]
    rows: int
    last_id: int


@dataclass(frozen=True)
class Manifest:
    format: int
    program: str
    made_at: str
    migrations: list[tuple[str, str]]
    tables: dict[str, Stored]
    files: list[str]

    def summary(self, path: Path) -> dict[str, Any]:
        rows = sum(table.rows for table in self.tables.values())
        return {"file": str(path), "made_at": self.made_at, "rows": rows, "files": len(self.files)}


def damaged(path: Path, cause: object) -> InputError:
    return InputError(f"{path} is damaged: {str(cause).rstrip('.')}. Use another copy.", code="damaged")


def too_new(path: Path, sign: str) -> InputError:
    return InputError(
        f"{path} was made by a newer Counterscope ({sign}). Upgrade this one, then restore it.",
        code="newer_backup",
    )


def is_safe(name: str) -> bool:
    """Whether a path stays inside the folder that it is put in, on any system."""
    parts = name.split("/")
    return not any(part in ("", ".", "..") for part in parts) and not {"\\", ":", "\0"} & set(name)


def is_backup(path: Path) -> bool:
    try:
        with ZipFile(path) as archive:
            return MANIFEST in archive.namelist()
    except DAMAGE:
        return False


def key_in(path: Path) -> str | None:
    """A backup's secret key, which tells one site from another. None if it cannot be read."""
    try:
        with ZipFile(path) as archive:
            return archive.read(SECRET_KEY).decode()
    except (*DAMAGE, KeyError):
        return None


class Archive:
    """A backup to read. Whatever is wrong with it is an InputError."""

    def __init__(self, path: Path, entries: ZipFile) -> None:
        self.path, self.entries = path, entries
        names = entries.namelist()
        if MANIFEST not in names:
            if any(name.endswith(f"/{MANIFEST}") for name in names):
                raise InputError(
                    f"{path} has the backup inside a folder. Zip that folder's contents instead."
                )
            raise InputError(f"{path} is not a Counterscope backup: it has no {MANIFEST}.")
        self.manifest = manifest = self._manifest()
        # An archive that was packed again by another tool has entries for its folders.
        for name in [*(name.removesuffix("/") for name in names), *manifest.files]:
            if not is_safe(name):
                raise InputError(f"{path} holds the unsafe path {name!r}, so it was not made by `backup`.")
        self.names = [SECRET_KEY, *map(table_entry, manifest.tables), *map(file_entry, manifest.files)]
        if absent := set(self.names) - set(names):
            raise damaged(path, f"{min(absent)} is missing")

    def _manifest(self) -> Manifest:
        content = b"".join(self.blocks(MANIFEST))
        try:
            given = json.loads(content)
            if int(given["format"]) > FORMAT:
                raise too_new(self.path, f"it is in format {given['format']}")
            tables = {
                name: Stored(list(table["columns"]), int(table["rows"]), int(table["last_id"]))
                for name, table in given["tables"].items()
            }
            steps = [(str(app), str(name)) for app, name in given["migrations"]]
            made = str(given["program"]), str(given["made_at"])
            return Manifest(int(given["format"]), *made, steps, tables, list(map(str, given["files"])))
        except InputError:
            raise
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError) as error:
            raise damaged(self.path, f"{MANIFEST} cannot be read") from error

    def blocks(self, name: str) -> Iterator[bytes]:
        try:
            with self.entries.open(name) as entry:
                yield from iter(lambda: entry.read(BLOCK), b"")
        except DAMAGE as error:
            raise damaged(self.path, f"{name} cannot be read ({error})") from error

    def verify(self) -> None:
        """Read everything once, which checks each entry's checksum."""
        for name in self.names:
            for _ in self.blocks(name):
                pass

    def secret_key(self) -> str:
        if key := b"".join(self.blocks(SECRET_KEY)).decode(errors="replace").strip():
            return key
        raise damaged(self.path, "its secret key is empty")

    def rows(self, table: str) -> Iterator[list[Any]]:
        stored, name, count = self.manifest.tables[table], table_entry(table), 0
        try:
            with self.entries.open(name) as entry:
                for line in filter(bytes.strip, entry):
                    row = json.loads(line)
                    if not isinstance(row, list) or len(row) != len(stored.columns):
                        raise ValueError(f"it is not a row of {len(stored.columns)} values")
                    count += 1
                    yield row
        except DAMAGE as error:
            raise damaged(self.path, f"row {count + 1:,} of {name} cannot be read ({error})") from error
        if count != stored.rows:
            raise damaged(self.path, f"{name} should have {stored.rows:,} rows, and has {count:,}")


@contextmanager
def opened(path: Path) -> Iterator[Archive]:
    try:
        if (path / MANIFEST).exists():
            raise InputError(
                f"{path} is an unpacked backup. Name the ZIP file, or zip the folder's contents."
            )
        with path.open("rb") as file:
            start = file.read(len(b"SQLite"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    try:
        entries = ZipFile(path)
    except DAMAGE as error:
        if start.startswith(b"PK"):
            raise damaged(path, "its list of contents is unreadable, as when a copy is cut short") from error
        what = {b"": "is empty", b"SQLite": "is a SQLite database"}.get(start, "is not a ZIP archive")
        raise InputError(f"{path} {what}. Name a file that `counterscope backup` made.") from error
    with entries:
        yield Archive(path, entries)

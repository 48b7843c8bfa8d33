"""Making a backup, from one snapshot, while the site is in use."""

import json
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.utils import timezone

from counterscope.core import home, upgrades
from counterscope.core.bulk import batches
from counterscope.core.durable import whole_file
from counterscope.core.snapshots import snapshot
from counterscope.errors import InputError
from counterscope_site.backups import archive, files
from counterscope_site.backups.archive import Manifest, Stored
from counterscope_site.backups.tables import Table, as_text, tables_after

WORTH_SAYING = 100_000


def _check_place(path: Path) -> None:
    if path.is_relative_to(files.folder()):
        raise InputError(f"{path} is among the files to back up. Choose a place outside {files.folder()}.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'study.zip'}.")
    if path.exists() and not (path.is_file() and (archive.is_backup(path) or not path.stat().st_size)):
        raise InputError(f"{path} exists and is not a backup, so it will not be replaced.")
    if archive.key_in(path) not in (None, str(settings.SECRET_KEY)):
        raise InputError(
            f"{path} is a backup of another site, or from before the secret key changed, so it will not be "
            "replaced. Check COUNTERSCOPE_HOME, or choose another name."
        )


def _write(table: Table, entries: ZipFile) -> Stored:
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=as_text).encode
    count = 0
    with (
        entries.open(archive.table_entry(table.name), "w", force_zip64=True) as entry,
        closing(table.rows()) as rows,
    ):
        for batch in batches(rows):
            entry.write("".join([f"{encode(row)}\n" for row in batch]).encode())
            count += len(batch)
    return Stored(list(table.fields), count, table.last_id())


def _write_all(entries: ZipFile, say: Callable[[str], None]) -> Manifest:
    with files.Held() as held:
        # A file that the snapshot needs may be deleted just after it, or have been added just before.
        held.look()
        with snapshot():
            loader = upgrades.current().loader
            made_at, steps = timezone.now().isoformat(timespec="seconds"), sorted(loader.applied_migrations)
            held.look()
            stored = {}
            for name, table in tables_after(loader, steps).items():
                stored[name] = _write(table, entries)
                if stored[name].rows >= WORTH_SAYING:
                    say(f"{name}: {stored[name].rows:,} rows")
        names = held.write(entries)
    manifest = Manifest(archive.FORMAT, version("counterscope"), made_at, steps, stored, names)
    entries.writestr(archive.SECRET_KEY, str(settings.SECRET_KEY))
    entries.writestr(archive.MANIFEST, json.dumps(asdict(manifest)))
    return manifest


def back_up(path: Path, say: Callable[[str], None] = lambda text: None) -> Manifest:
    """The database is not upgraded first, so a new version can back up what an old one is serving."""
    with home.opening():
        if not upgrades.current().loader.applied_migrations:
            raise InputError("There is nothing to back up here. Check COUNTERSCOPE_HOME and DATABASE_URL.")
    path = path.resolve()
    try:
        _check_place(path)
        with whole_file(path) as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=3) as entries:
            return _write_all(entries, say)
    except OSError as error:
        stored_file = error.filename and Path(error.filename).is_relative_to(files.folder())
        fault = f"Cannot read {error.filename}" if stored_file else f"Cannot write {path}"
        raise InputError(f"{fault}: {error.strerror}. No backup was made.") from error

"""The stored files, uploads and trained models, out of their folder and back into it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from zipfile import ZipFile, ZipInfo

from django.conf import settings

from counterscope.core.durable import whole_file
from counterscope.errors import InputError
from counterscope_site.backups.archive import BLOCK, Archive, file_entry, is_safe

MOST_HELD = 150  # macOS lets a process open 256 files


def folder() -> Path:
    root = Path(settings.MEDIA_ROOT)
    if settings.HOME.is_relative_to(root):
        raise InputError(f"COUNTERSCOPE_FILES ({root}) holds COUNTERSCOPE_HOME; give it a folder of its own.")
    return root


def _newest_first() -> list[str]:
    def unreadable(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise error

    root, changed = folder(), {}
    for parent, folders, names in os.walk(root, onerror=unreadable, followlinks=True):
        folders[:] = set(folders) - {"lost+found"}
        for path in (Path(parent, name) for name in names):
            with suppress(FileNotFoundError):
                if path.is_file():
                    changed[path.relative_to(root).as_posix()] = path.stat().st_mtime
    return sorted(changed, key=lambda name: (-changed[name], name))


class Held(ExitStack):
    """The files as they are now. The newest are held open, since a job may be about to delete one."""

    def __init__(self) -> None:
        super().__init__()
        self.files: dict[str, BinaryIO | None] = {}

    def look(self) -> None:
        for place, name in enumerate(_newest_first()):
            if not is_safe(name):
                raise InputError(f"Rename {folder() / name}: a backup cannot hold a name with \\ or : in it.")
            with suppress(FileNotFoundError):
                if name not in self.files:
                    held = place < MOST_HELD
                    self.files[name] = self.enter_context((folder() / name).open("rb")) if held else None

    def write(self, archive: ZipFile) -> list[str]:
        """Returns their names. They are not compressed, as weights hardly shrink."""
        written = []
        for name, held in sorted(self.files.items()):
            with (
                suppress(FileNotFoundError),
                held or (folder() / name).open("rb") as file,
                archive.open(ZipInfo(file_entry(name)), "w", force_zip64=True) as entry,
            ):
                shutil.copyfileobj(file, entry, BLOCK)
                written.append(name)
        return written


def _same(archive: Archive, name: str) -> bool:
    with (folder() / name).open("rb") as file:
        blocks = archive.blocks(file_entry(name))
        return all(block == file.read(len(block)) for block in blocks) and not file.read(1)


@contextmanager
def restoring(archive: Archive) -> Iterator[None]:
    """Put the files in place, and take them away again if the block fails. None is ever overwritten."""
    root = folder()

    def tidy(path: Path) -> None:
        with suppress(OSError):
            path.rmdir() if path.is_dir() else path.unlink()

    with ExitStack() as undo:
        for name in archive.manifest.files:
            path = root / name
            if path.exists():
                if path.is_file() and _same(archive, name):
                    continue
                raise InputError(
                    f"{path} exists, and differs from the backup's. Move it away, and try again."
                )
            for parent in reversed(path.parents):
                if not parent.exists():
                    parent.mkdir()
                    undo.callback(tidy, parent)
            with whole_file(path, 0o644) as file:
                file.writelines(archive.blocks(file_entry(name)))
            undo.callback(tidy, path)
        yield
        undo.pop_all()

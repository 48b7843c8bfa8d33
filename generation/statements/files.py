"""An extractor's files in the default storage, which is all that workers on other machines can see.

Each save goes to a subfolder of its own, named for the attempt and the step, and counts only once the
database points to it. So a worker that has lost its lease never writes over its successor's files.
"""

import json
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import astuple
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, default_storage

from counterscope.errors import InputError
from counterscope.inference.seq2seq.pairs import Pair
from generation.models import Extractor

PAIRS_FILE = "pairs.json"


class _Movable(File):
    """A storage on the same disk moves such a file instead of copying its gigabytes."""

    def temporary_file_path(self) -> str:
        return str(self.name)


def version(attempt: int, step: int | None) -> str:
    """A subfolder's name, which sorts after every earlier save. No step means the finished model."""
    return f"{attempt:05}-" + ("model" if step is None else f"{step:010}")


def save_pairs(extractor: Extractor, train: Sequence[Pair], held_out: Sequence[Pair]) -> None:
    content = json.dumps([[astuple(pair) for pair in part] for part in (train, held_out)])
    with _writing():
        default_storage.save(f"{extractor.folder}/{PAIRS_FILE}", ContentFile(content.encode()))


def read_pairs(extractor: Extractor) -> tuple[list[Pair], list[Pair]]:
    name = f"{extractor.folder}/{PAIRS_FILE}"
    if not default_storage.exists(name):
        raise _missing(extractor)
    with default_storage.open(name) as file:
        train, held_out = json.load(file)
    return [Pair(*fields) for fields in train], [Pair(*fields) for fields in held_out]


def upload(extractor: Extractor, name: str, write: Callable[[Path], None]) -> None:
    """Store what `write` puts in a folder."""
    draft = _on_this_machine(extractor) / f"{name}.draft"
    try:
        with _writing():
            write(draft)
            for path in sorted(draft.iterdir()):
                with path.open("rb") as file:
                    default_storage.save(f"{extractor.folder}/{name}/{path.name}", _Movable(file))
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def local_folder(extractor: Extractor, name: str) -> Path:
    """A saved folder as a path, downloaded once if the storage is not a disk."""
    stored, local = f"{extractor.folder}/{name}", _on_this_machine(extractor) / name
    if local.is_dir():
        return local
    if not (names := _listing(stored)[1]):
        raise _missing(extractor)
    if isinstance(default_storage, FileSystemStorage):
        return Path(default_storage.path(stored))
    with _writing():
        local.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f"{name}.", dir=local.parent) as draft:
            for file in names:
                with default_storage.open(f"{stored}/{file}") as source, Path(draft, file).open("wb") as copy:
                    shutil.copyfileobj(source, copy)
            if not local.is_dir():  # another worker on this machine may have been quicker
                Path(draft).rename(local)
    return local


def remove_before(extractor: Extractor, name: str) -> None:
    """Remove earlier saves, whole or not. Later ones may be those of a worker that has taken over."""
    for earlier in _listing(extractor.folder)[0]:
        if earlier < name:
            remove(extractor, earlier)
    for local in _on_this_machine(extractor).glob("*"):
        if local.name < name:
            shutil.rmtree(local, ignore_errors=True)


def remove(extractor: Extractor, name: str) -> None:
    _remove_tree(f"{extractor.folder}/{name}")
    shutil.rmtree(_on_this_machine(extractor) / name, ignore_errors=True)


def remove_all(extractor: Extractor) -> None:
    _remove_tree(extractor.folder)
    shutil.rmtree(_on_this_machine(extractor), ignore_errors=True)


def _remove_tree(folder: str) -> None:
    folders, names = _listing(folder)
    for inner in folders:
        _remove_tree(f"{folder}/{inner}")
    for name in names:
        default_storage.delete(f"{folder}/{name}")
    with suppress(OSError):  # a worker is still writing here, and clears up when its commit is refused
        default_storage.delete(folder)


def _listing(folder: str) -> tuple[list[str], list[str]]:
    try:
        return default_storage.listdir(folder)
    except FileNotFoundError:
        return [], []


def _on_this_machine(extractor: Extractor) -> Path:
    # Not the system's temporary folder, which is often too small for a checkpoint.
    return settings.HOME / "cache" / extractor.folder


def _missing(extractor: Extractor) -> InputError:
    return InputError(
        f"The files of “{extractor.name}” are not in this worker's storage. Check that it shares the "
        "server's storage, and that they have not been deleted.",
        code="missing_files",
    )


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"The extractor's files could not be written: {error.strerror or error}. Check the disk, then "
            "try again.",
            code="storage",
        ) from error

"""A release's checksums and its ZIP file."""

import hashlib
import shutil
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from counterscope.errors import InputError
from counterscope.tables.table import listed

SUMS = "SHA256SUMS"
MOST_SUMS_BYTES = 1_000_000


def digest(file: Any) -> str:
    with file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _files(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def checksums(folder: Path) -> dict[str, str]:
    return {name: digest((folder / name).open("rb")) for name in _files(folder)}


def pack(folder: Path, name: str, target: IO[bytes]) -> None:
    """Add the checksums, as `sha256sum` writes them, and put it all under `name` in a ZIP file."""
    lines = (f"{sha256}  {path}\n" for path, sha256 in checksums(folder).items())
    (folder / SUMS).write_bytes("".join(lines).encode())
    with ZipFile(target, "w") as packed:
        for path in _files(folder):
            entry = ZipInfo.from_file(folder / path, f"{name}/{path}")
            entry.compress_type = ZIP_STORED if path.endswith(".parquet") else ZIP_DEFLATED
            entry.external_attr = 0o100644 << 16
            with (folder / path).open("rb") as file, packed.open(entry, "w") as copy:
                shutil.copyfileobj(file, copy)


def verify(source: Path | IO[bytes], name: str) -> int:
    """Check a release's folder or ZIP file against its own checksums. Returns the number of files."""
    try:
        if isinstance(source, Path) and source.is_dir():
            return _verify(name, _files(source), lambda path: (source / path).open("rb"))
        with ZipFile(source) as packed:
            entries = [entry for entry in packed.namelist() if not entry.endswith("/")]
            top = next((one.removesuffix(SUMS) for one in entries if one.rpartition("/")[2] == SUMS), "")
            paths = [entry.removeprefix(top) for entry in entries]
            return _verify(name, paths, lambda path: packed.open(entries[paths.index(path)]))
    except (BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeDecodeError) as error:
        raise InputError(f"{name} is damaged, or is not a release: {error}", code="damaged") from error
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from error


def _verify(name: str, paths: list[str], opened: Callable[[str], IO[bytes]]) -> int:
    if SUMS not in paths:
        raise InputError(f"{name} has no file {SUMS}, so it is not a whole release.", code="damaged")
    with opened(SUMS) as file:
        lines = file.read(MOST_SUMS_BYTES).decode().splitlines()
    wanted = {path: sha256 for sha256, _, path in (line.partition("  ") for line in lines)}
    # Git and file managers leave hidden files of their own.
    others = {path for path in paths if not any(part.startswith(".") for part in path.split("/"))}
    wrong = {
        "changed": [path for path in paths if path in wanted and digest(opened(path)) != wanted[path]],
        "missing": sorted(set(wanted) - set(paths)),
        "added": sorted(others - {*wanted, SUMS}),
    }
    if found := [f"{what}: {listed(those)}" for what, those in wrong.items() if those]:
        raise InputError(f"{name} is not as it was released; {'; '.join(found)}.", code="damaged")
    return len(wanted)

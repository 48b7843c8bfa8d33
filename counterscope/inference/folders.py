"""The revision of a model that is kept in a folder. Nothing here imports torch."""

import hashlib
from functools import lru_cache
from pathlib import Path

# No loader reads these, and people leave them beside a model.
NOT_THE_MODEL = {".md", ".log", ".out", ".csv", ".png", ".pdf"}


def folder_revision(folder: Path) -> str:
    """A hash of names and contents, so that copies of a folder on two workers agree."""
    digest = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        if path.is_file() and not path.name.startswith(".") and path.suffix not in NOT_THE_MODEL:
            stat = path.stat()
            # Copying tools can keep the time of modification, but not that of the last change.
            version = (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
            digest.update(path.name.encode() + b"\0" + _file_hash(path, version))
    return f"sha256:{digest.hexdigest()[:32]}"


@lru_cache(maxsize=1024)
def _file_hash(path: Path, version: tuple[int, int, int]) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()

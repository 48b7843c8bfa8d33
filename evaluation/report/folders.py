"""Writing a report into a folder, which may hold an earlier report and files of the user's own."""

import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from counterscope.errors import InputError

LISTING = ".counterscope-report"


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """All is written before anything is replaced. An earlier report's other files go, lest they be cited."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        listing = folder / LISTING
        earlier = set(listing.read_text(encoding="utf-8").splitlines()) if listing.exists() else set()
        if foreign := [name for name in files if name not in earlier and os.path.lexists(folder / name)]:
            raise InputError(
                f"{folder / foreign[0]} exists, and is not from an earlier report. Move it, or name another "
                "folder."
            )
        draft = Path(tempfile.mkdtemp(prefix=".draft-", dir=folder))
        try:
            for name, content in files.items():
                for base in (draft, folder):
                    (base / name).parent.mkdir(exist_ok=True)
                (draft / name).write_bytes(content)
            listing.write_text("\n".join(sorted(earlier | files.keys())), encoding="utf-8")
            for name in files:
                (draft / name).replace(folder / name)
        finally:
            shutil.rmtree(draft)
        for name in earlier - files.keys():
            if (folder / name).resolve().is_relative_to(folder.resolve()):
                (folder / name).unlink(missing_ok=True)
        listing.write_text("\n".join(sorted(files)), encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write the report into {folder}: {error.strerror}.") from error

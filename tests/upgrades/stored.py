"""The stored projects. `python -m tests.upgrades.stored` adds this version's; none is ever changed."""

import json
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from tests.services import Site

FOLDER = Path(__file__).parent / "projects"
VERSIONS = sorted(path.name for path in FOLDER.glob("*"))
FIRST = FOLDER / "0.1.0" / "backup.zip"


def exports_of(site):
    return json.loads(site.python("from tests.upgrades import inside; inside.print_exports()"))


def expected_exports(name):
    with ZipFile(FOLDER / name / "exports.zip") as archive:
        return {entry: archive.read(entry).decode() for entry in archive.namelist()}


def add(folder):
    if folder.exists():
        sys.exit(f"{folder} exists, and a stored project is never replaced.")
    with tempfile.TemporaryDirectory() as home:
        site = Site(home, {"COUNTERSCOPE_SECRET_KEY": "the key of a stored project, which guards nothing"})
        site.python("from tests.upgrades import inside; inside.build()")
        exports = exports_of(site)
        folder.mkdir(parents=True)
        site.command("backup", folder / "backup.zip")
    with ZipFile(folder / "exports.zip", "w", ZIP_DEFLATED) as archive:
        for name, content in exports.items():
            archive.writestr(name, content)


if __name__ == "__main__":
    add(FOLDER / version("counterscope"))

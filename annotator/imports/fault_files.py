"""The rows at fault in an import, kept as a file for as long as an upload is."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management.base import CommandParser
from django.http import FileResponse, Http404
from django.urls import reverse

from counterscope.core.durable import whole_file
from counterscope.core.models import Project
from counterscope.errors import FileFaults, InputError
from counterscope.tables.faults import faults_csv
from counterscope.tables.table import Table
from counterscope.tables.writing import CONTENT_TYPES


def _path(project: Project, key: str) -> str:
    return f"uploads/{project.pk}/{key}.faults"


@contextmanager
def kept(project: Project, tables: Sequence[Table]) -> Iterator[None]:
    """Store the faults that the block raises, and give the error their address."""
    try:
        yield
    except FileFaults as error:
        content = b"".join(faults_csv(error, tables))
        key = hashlib.sha256(content).hexdigest()[:16]
        default_storage.delete(_path(project, key))  # the same faults, found earlier, would expire sooner
        default_storage.save(_path(project, key), ContentFile(content))
        error.download = reverse("api_faults", args=[project.slug, key])
        raise


def page_of(project: Project, error: FileFaults) -> str | None:
    """The same download for a browser."""
    return error.download and reverse("faults", args=[project.slug, error.download.split("/")[-2]])


@contextmanager
def offered(project: Project, tables: Sequence[Table], context: dict[str, object]) -> Iterator[None]:
    """As `kept`, for a page whose context gets the link as `faults_page`."""
    try:
        with kept(project, tables):
            yield
    except FileFaults as error:
        context["faults_page"] = page_of(project, error)
        raise


def download(project: Project, key: str) -> FileResponse:
    if not re.fullmatch(r"[0-9a-f]{16}", key) or not default_storage.exists(_path(project, key)):
        raise Http404
    file = default_storage.open(_path(project, key))
    return FileResponse(file, as_attachment=True, filename="faults.csv", content_type=CONTENT_TYPES["csv"])


def add_arguments(parser: CommandParser) -> None:
    """What every command that imports takes."""
    parser.add_argument("--dry-run", action="store_true", help="check everything, and change nothing")
    parser.add_argument(
        "--faults", type=Path, metavar="FILE", help="write the rows at fault to this CSV file"
    )


@contextmanager
def written_to(path: Path | None, inputs: Sequence[str], tables: Sequence[Table]) -> Iterator[None]:
    """For a command's --faults. The block may add to `tables`."""
    if path and path.resolve() in [Path(one).resolve() for one in inputs]:
        raise InputError(f"--faults would overwrite {path}, which is to be imported.")
    try:
        yield
    except FileFaults as error:
        if path is None:
            raise
        try:
            with whole_file(path, 0o644) as file:
                file.writelines(faults_csv(error, tables))
        except OSError as failure:
            raise InputError(f"{error}\n{path} cannot be written ({failure.strerror}).") from None
        raise InputError(f"{error}\nThe rows at fault are in {path}.") from None

"""Files uploaded in the browser: kept while the lead looks at the preview, then imported by a job."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.http import Http404
from django.urls import reverse
from django.utils import timezone

from annotator.answer_import import import_answers
from annotator.item_import import import_items
from counterscope.core.jobs import control
from counterscope.core.jobs.kinds import job_kind
from counterscope.core.jobs.leases import Work
from counterscope.core.jobs.meter import meter
from counterscope.core.models import Job, Project, User
from counterscope.errors import InputError
from counterscope.tables.reading import read_table
from counterscope.tables.table import Table

KEPT_FOR = timedelta(days=2)
# Up to this size a preview checks every row, and the import needs no worker.
SMALL_BYTES = 4_000_000
# An answer is a short row, and many rows in the database.
SMALL_ANSWERS_BYTES = 400_000
ANSWERS = "import_answers"


def _path(project: Project, key: str) -> str:
    return f"uploads/{project.pk}/{key}"


def keep(project: Project, file: UploadedFile) -> str:
    """Store a file that can be read as a table, and return its key, which ends in its name."""
    read_table(file, file.name)  # type: ignore[arg-type]
    with suppress(FileNotFoundError):
        for old in default_storage.listdir(_path(project, ""))[1]:
            if default_storage.get_modified_time(_path(project, old)) < timezone.now() - KEPT_FOR:
                discard(project, old)
    name = re.sub(r"[^\w.-]+", "_", file.name or "")[-60:]
    key = f"{secrets.token_hex(8)}-{name}"
    file.seek(0)
    return default_storage.save(_path(project, key), file).rpartition("/")[2]


def is_small(project: Project, key: str) -> bool:
    if not re.fullmatch(r"[0-9a-f]{16}-[\w.-]*", key) or not default_storage.exists(_path(project, key)):
        raise Http404
    return default_storage.size(_path(project, key)) <= SMALL_BYTES


@contextmanager
def opened(project: Project, key: str) -> Iterator[Table]:
    if not default_storage.exists(_path(project, key)):
        raise InputError("The uploaded file is no longer kept. Upload it again.")
    with default_storage.open(_path(project, key)) as file:
        yield read_table(file, key.partition("-")[2])  # type: ignore[arg-type]


def discard(project: Project, key: str) -> None:
    default_storage.delete(_path(project, key))


def start_import(project: Project, key: str, options: dict[str, Any], by: User) -> Job:
    title, url = f"Import {key.partition('-')[2]}", reverse("items", args=[project.slug])
    return control.submit(
        "import", title, project=project, by=by, params={"key": key, "options": options}, url=url
    )


@job_kind("import")
def run_import(work: Work) -> None:
    project = Project.objects.get(jobs=work.job)
    with opened(project, work.params["key"]) as table:
        summary = import_items(
            project, [table], **work.params["options"], author=work.job.created_by, on_batch=work.check
        )
    with work.commit() as job:
        job.result = {"summary": summary.sentence()}
        job.save(update_fields=["result"])


def start_answers_import(project: Project, key: str, options: dict[str, Any], by: User) -> Job:
    title, url = f"Import the answers in {key.partition('-')[2]}", reverse("rounds", args=[project.slug])
    return control.submit(
        ANSWERS, title, project=project, by=by, params={"key": key, "options": options}, url=url
    )


@job_kind(ANSWERS, unit="answer")
def run_answers_import(work: Work) -> None:
    project = Project.objects.get(jobs=work.job)
    with opened(project, work.params["key"]) as table:
        summary = import_answers(project, table, **work.params["options"], tick=meter(work))
    with work.commit() as job:
        job.result = {"summary": summary.sentence()}
        job.save(update_fields=["result"])

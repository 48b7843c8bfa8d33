"""Uploaded files: kept while the lead checks them, then imported at once or, if they are large, by a job."""

import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from datetime import datetime, timedelta
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.http import Http404
from django.urls import reverse
from django.utils import timezone

from annotator import counts
from annotator.imports import fault_files
from annotator.imports.answer_import import import_answers
from annotator.imports.item_import import import_items
from counterscope.core.chores import chore
from counterscope.core.jobs import control
from counterscope.core.jobs.kinds import job_kind
from counterscope.core.jobs.leases import Work
from counterscope.core.jobs.meter import meter
from counterscope.core.models import ACTIVE, Job, Project, User
from counterscope.errors import FileFaults, InputError
from counterscope.tables.faults import faults_of
from counterscope.tables.reading import read_table
from counterscope.tables.table import Table

KEPT_FOR = timedelta(days=2)
# Up to this size a preview checks every row, and the import needs no worker.
SMALL_BYTES = 4_000_000
# An answer is a short row, and many rows in the database.
SMALL_ANSWERS_BYTES = 400_000
# How many times its size a packed file is taken to hold.
PACKED, PACKED_SUFFIXES = 8, (".xlsx", ".zip", ".parquet")
GONE = "The uploaded file is no longer kept. Upload it again."
ITEMS, ANSWERS = "import", "import_answers"


def _path(project: Project, key: str) -> str:
    return f"uploads/{project.pk}/{key}"


def name_of(key: str) -> str:
    return key.partition("-")[2]


def keep(project: Project, file: UploadedFile) -> str:
    """Store a file that can be read as a table, and return its key, which ends in its name."""
    read_table(file, file.name)  # type: ignore[arg-type]
    discard_older(project, timezone.now() - KEPT_FOR)
    name = re.sub(r"[^\w.-]+", "_", file.name or "")[-60:]
    key = f"{secrets.token_hex(8)}-{name}"
    file.seek(0)
    return default_storage.save(_path(project, key), file).rpartition("/")[2]


def is_kept(project: Project, key: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{16}-[\w.-]{0,60}", key)) and default_storage.exists(
        _path(project, key)
    )


def is_small(project: Project, key: str, kind: str = ITEMS) -> bool:
    if not is_kept(project, key):
        raise Http404
    size = default_storage.size(_path(project, key)) * (
        PACKED if key.lower().endswith(PACKED_SUFFIXES) else 1
    )
    return size <= (SMALL_BYTES if kind == ITEMS else SMALL_ANSWERS_BYTES)


def needs_job(project: Project, key: str, kind: str, dry_run: bool) -> bool:
    return not is_small(project, key, kind) or (not dry_run and counts.project_is_large(project))


@contextmanager
def as_file(project: Project, key: str) -> Iterator[File]:
    if not is_kept(project, key):
        raise InputError(GONE)
    with default_storage.open(_path(project, key)) as file:
        yield File(file, name_of(key))


@contextmanager
def opened(project: Project, key: str) -> Iterator[Table]:
    with as_file(project, key) as file:
        yield read_table(file, file.name)  # type: ignore[arg-type]


def discard(project: Project, key: str) -> None:
    default_storage.delete(_path(project, key))


def discard_older(project: Project, since: datetime) -> None:
    """Uploads and files of faults, but for those that a job has yet to read."""
    if not default_storage.exists(_path(project, "")):
        return
    needed = {
        params.get("key") for params in project.jobs.filter(state__in=ACTIVE).values_list("params", flat=True)
    }
    for key in set(default_storage.listdir(_path(project, ""))[1]) - needed:
        with suppress(FileNotFoundError):  # another worker was quicker
            if default_storage.get_modified_time(_path(project, key)) <= since:
                discard(project, key)


@chore
def discard_expired() -> None:
    """They hold messages, and often raters' names."""
    for project in Project.objects.live():
        discard_older(project, timezone.now() - KEPT_FOR)


def run(
    project: Project, key: str, kind: str, options: dict[str, Any], by: User | None, **watch: Any
) -> dict[str, Any]:
    """Import a kept file now, and return what the command's --json prints."""
    with opened(project, key) as table, fault_files.kept(project, [table]):
        if kind == ITEMS:
            return import_items(project, [table], **options, author=by, **watch).as_dict()
        return import_answers(project, table, **options, author=by, **watch).as_dict()


def start_import(project: Project, key: str, options: dict[str, Any], by: User, kind: str = ITEMS) -> Job:
    what = name_of(key) if kind == ITEMS else f"the answers in {name_of(key)}"
    title = f"{'Check' if options.get('dry_run') else 'Import'} {what}"
    url = reverse("items" if kind == ITEMS else "rounds", args=[project.slug])
    return control.submit(
        kind, title, project=project, by=by, params={"key": key, "options": options}, url=url
    )


def _run_as_job(work: Work, **watch: Any) -> None:
    project, job = Project.objects.get(jobs=work.job), work.job
    key, options = work.params["key"], work.params["options"]
    note_outcome(work, project, lambda: run(project, key, job.kind, options, job.created_by, **watch))


def note_outcome(work: Work, project: Project, importing: Callable[[], dict[str, Any]]) -> None:
    """Make an import's result, or its faults, the job's."""

    def note(result: dict[str, Any]) -> None:
        with work.commit() as job:
            job.result = result
            job.save(update_fields=["result"])

    try:
        note(importing())
    except FileFaults as error:
        faults = [{k: v for k, v in asdict(fault).items() if k != "cells"} for fault in faults_of(error)]
        note(
            {
                "faults": faults,
                "faults_url": error.download,
                "faults_page": fault_files.page_of(project, error),
            }
        )
        raise


@job_kind(ITEMS)
def run_import(work: Work) -> None:
    _run_as_job(work, on_batch=work.check)


@job_kind(ANSWERS, unit="answer")
def run_answers_import(work: Work) -> None:
    _run_as_job(work, tick=meter(work))

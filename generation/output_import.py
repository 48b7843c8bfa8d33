"""Importing outputs that were made elsewhere: all of a file, or none of it."""

import secrets
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import Any, BinaryIO, cast

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import IntegrityError, transaction
from django.urls import reverse
from django.utils import timezone

from counterscope.core.bulk import analyze, batches, paced
from counterscope.core.jobs.control import submit
from counterscope.core.jobs.leases import Work
from counterscope.core.models import Job, Project, User
from counterscope.errors import Conflict
from counterscope.tables.reading import read_table
from counterscope.tables.table import Table
from generation.conditions import conditions_of
from generation.flags import flags_for
from generation.models import Output, OutputImport
from generation.output_files import read_outputs
from generation.outputs import all_outputs

KIND = "import_outputs"


@dataclass(frozen=True)
class Imported:
    """`superseded` counts the added outputs that take over from an earlier one, which stays.

    `restored` counts those that were there but had been displaced, and are in force again.
    """

    added: int
    unchanged: int
    superseded: int
    restored: int = 0

    def as_forecast(self) -> dict[str, Any]:
        said = str(self).replace("Outputs added", "Outputs to add")
        return asdict(self) | {"dry_run": True, "summary": said}

    def __str__(self) -> str:
        rest = f", {self.superseded:,} of them in place of earlier replies" if self.superseded else ""
        back = f" Back in force, in place of later replies: {self.restored:,}." if self.restored else ""
        return f"Outputs added: {self.added:,}{rest}. Already there: {self.unchanged:,}.{back}"


def import_outputs(
    project: Project,
    table: Table,
    mapping: Mapping[str, str] = {},
    *,
    defaults: Mapping[str, str] = {},
    dry_run: bool = False,
    commit: Callable[[], AbstractContextManager[object]] = transaction.atomic,
) -> Imported:
    """A job passes its own `commit`, so that a cancelled import never shows."""
    outputs = read_outputs(project, table, mapping, defaults)
    if dry_run:
        return _counted(outputs, *_sift(project, outputs))
    record = _begin(project, table.name)
    try:
        new, superseded, restored = _sift(project, outputs)
        conditions = conditions_of(project)
        for batch in paced(new, 200):
            for output in batch:
                output.source, output.chosen_at = record, timezone.now()
                output.flags = flags_for(output, conditions.get(output.condition))
            with commit():
                _touch(record)
                Output.objects.bulk_create(batch)
        with commit():
            _touch(record, finished=bool(new))
            for ids in batches(restored):
                Output.objects.filter(pk__in=ids).update(chosen_at=timezone.now())
    finally:
        _purge(record.pk)
    analyze(len(new), Output)
    return _counted(outputs, new, superseded, restored)


def _counted(outputs: list[Output], new: list[Output], superseded: int, restored: list[int]) -> Imported:
    return Imported(len(new), len(outputs) - len(new) - len(restored), superseded, len(restored))


def _sift(project: Project, outputs: list[Output]) -> tuple[list[Output], int, list[int]]:
    """The new outputs, how many of them take over, and the ids of displaced ones that the file asks for."""
    stored: dict[tuple[int, str, str], dict[str, int]] = {}
    in_force: dict[tuple[int, str, str], str] = {}
    for ids in batches({output.item_id for output in outputs}):
        known = all_outputs(project).filter(item__in=ids).order_by("chosen_at", "pk")
        for pk, item_id, model, condition, text in known.values_list(
            "pk", "item", "model", "condition", "text"
        ):
            stored.setdefault((item_id, model, condition), {})[text.strip()] = pk
            in_force[item_id, model, condition] = text.strip()
    new, superseded, restored = [], 0, []
    for output in outputs:
        cell = (output.item_id, output.model, output.condition)
        if in_force.get(cell) == output.text:
            continue
        if output.text in stored.get(cell, {}):
            restored.append(stored[cell][output.text])
        else:
            new.append(output)
            superseded += cell in in_force
        in_force[cell] = output.text
    return new, superseded, restored


def _begin(project: Project, name: str) -> OutputImport:
    # Half a job's lease, so that a killed import is known for dead by the time its job runs again.
    silent_since = timezone.now() - timedelta(seconds=settings.JOB_LEASE_SECONDS / 2)
    for dead in OutputImport.objects.filter(project=project, finished=False, touched_at__lt=silent_since):
        _purge(dead.pk)
    try:
        with transaction.atomic():
            return OutputImport.objects.create(project=project, file=name)
    except IntegrityError:
        raise Conflict(
            "Another import of outputs is under way. Try again in a minute.", code="busy"
        ) from None


def _touch(record: OutputImport, finished: bool = False) -> None:
    # A purge blanks the name first, so an import that was only slow cannot finish with rows missing.
    live = OutputImport.objects.filter(pk=record.pk).exclude(file="")
    if not live.update(touched_at=timezone.now(), finished=finished):
        raise Conflict("The import stalled and another took its place. Nothing was added; try again.")


def _purge(pk: int) -> None:
    unfinished = OutputImport.objects.filter(pk=pk, finished=False)
    if unfinished.update(file=""):
        for ids in paced(list(Output.objects.filter(source=pk).values_list("pk", flat=True))):
            Output.objects.filter(pk__in=ids).delete()
        unfinished.delete()


def import_later(
    project: Project, upload: File, mapping: Mapping[str, str], by: User, defaults: Mapping[str, str] = {}
) -> Job:
    """Check the file now, so that its faults go on the form, and leave flagging and saving to a worker."""
    name = upload.name or "upload"
    read_outputs(project, read_table(cast(BinaryIO, upload), name), mapping, defaults)
    upload.seek(0)
    stored = default_storage.save(f"uploads/outputs-{secrets.token_hex(12)}", upload)
    params = {"stored": stored, "name": name, "mapping": dict(mapping), "defaults": dict(defaults)}
    job = submit(KIND, f"Import outputs from {name}", project=project, by=by, params=params)
    job.url = reverse("output_import", args=[project.slug, job.pk])
    job.save(update_fields=["url"])
    return job


def run_import(work: Work) -> None:
    params, project = work.params, work.job.project
    assert project
    if not work.job.result:
        with default_storage.open(params["stored"]) as file:
            table = read_table(cast(BinaryIO, file), params["name"])
            imported = import_outputs(
                project, table, params["mapping"], defaults=params.get("defaults", {}), commit=work.commit
            )
        with work.commit() as job:
            job.result = asdict(imported)
            job.save(update_fields=["result"])
    default_storage.delete(params["stored"])

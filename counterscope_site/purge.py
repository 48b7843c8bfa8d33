"""Erasing a deleted project for good, in transactions short enough for others to label meanwhile.

What is left in the database is the only record of progress, so the job can stop anywhere and start again.
The tables are found from their foreign keys, so a new model is erased without being listed here.
"""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import Any

from django.core.files.storage import default_storage
from django.db import connection, models, transaction
from django.db.models import ManyToOneRel, Model, QuerySet
from django.utils import timezone

from annotator.classifiers import files as classifier_files
from annotator.crowd.joining import PARTICIPANT
from annotator.models import Gold, Item, Rater, Round, Task, Vote
from annotator.releases import making
from counterscope.core import audit, stored_folders
from counterscope.core.chores import chore
from counterscope.core.jobs import control
from counterscope.core.jobs.kinds import job_kind
from counterscope.core.jobs.leases import Work
from counterscope.core.models import Job, Project, User
from counterscope.errors import Conflict
from counterscope_site import deletion
from generation import output_import
from generation.models import Output
from generation.statements import extractors, files

KIND = "purge_project"
BATCHES_IN_A_CHUNK = 400
FEW_ROWS, MOST_ROWS = 100, 900
BATCH_SECONDS, SLOW_SECONDS, PAUSE_SECONDS = 0.025, 0.15, 0.025
# These go before other rows that refer to the same one. Reached that way, each is found by an index.
FIRST: list[type[Model]] = [Round, Task, Gold, Vote, Output, Item]


@chore
def queue_due() -> None:
    for project in Project.objects.filter(deleted_at__lte=timezone.now() - Project.UNDO_FOR):
        start(project)


def start(project: Project) -> Job | None:
    """The job that erases it, from which there is no way back. None if it is restored or gone."""
    begun = Project.objects.filter(pk=project.pk, purging=True).exists()
    if begun and (job := Job.objects.filter(kind=KIND, params__project=project.pk).order_by("pk").last()):
        if not job.active:
            with suppress(Conflict):  # another worker was quicker
                control.resume(job)
        return job
    with transaction.atomic():
        waiting = Project.objects.filter(pk=project.pk, deleted_at=project.deleted_at, purging=False)
        if project.deleted_at is None or not waiting.update(purging=True):
            return None
        audit.record(
            None, audit.Topic.DELETIONS, f"Began to erase the project “{project.name}” ({project.slug})."
        )
        return control.submit(KIND, f"Erase {project.slug}", project=None, params={"project": project.pk})


@job_kind(KIND)
def erase_some(work: Work) -> None:
    project = Project.objects.filter(pk=work.params["project"], purging=True).first()
    if project is None:
        return
    deletion.stop_jobs(project)
    _remove_files(project)
    sizes: dict[type[Model], int] = defaultdict(lambda: 1)
    batches = _batches_under(Project, [project.pk], sizes)
    for batch in islice(batches, BATCHES_IN_A_CHUNK):
        with work.commit():
            seconds = _delete(batch)
        sizes[batch.model] = _next_size(sizes[batch.model], seconds)
        time.sleep(PAUSE_SECONDS if connection.vendor == "sqlite" else 0)  # its one write lock is unfair
    more = next(batches, None) is not None
    with work.commit() as job:
        if more:  # at the end of the queue, so that other jobs get their turn
            job.chunks.create(queue=job.queue)
        elif Project.objects.filter(pk=project.pk).delete()[0]:
            said = f"Erased the project “{project.name}” ({project.slug}) for good."
            audit.record(None, audit.Topic.DELETIONS, said, by=audit.WORKER)


def _delete(batch: QuerySet[Any]) -> float:
    """Returns its seconds, without the commit's: smaller batches would do nothing for a slow disk."""
    began = time.monotonic()
    # A participant's account is nothing without their rater.
    raters = batch.filter(user__is_active=False) if batch.model is Rater else Rater.objects.none()
    accounts = list(raters.values_list("user", flat=True))
    batch.delete()
    User.objects.filter(pk__in=accounts, username__startswith=PARTICIPANT, raters=None).delete()
    if connection.vendor == "postgresql":
        connection.check_constraints()  # much of the work, which it would otherwise leave to the commit
    return max(time.monotonic() - began, 1e-6)


def _next_size(size: int, seconds: float) -> int:
    """What a row costs depends on the tables that refer to it, so each model finds its own size."""
    rate = size / seconds
    # A small batch is mostly overhead, so shrinking it further pays only if it is truly slow.
    fitting = max(rate * BATCH_SECONDS, min(rate * SLOW_SECONDS, FEW_ROWS))
    return max(1, min(int(fitting), 4 * size, MOST_ROWS))


def _remove_files(project: Project) -> None:
    """Before the rows that name them, or a crash in between would leave files that nothing knows of."""
    for extractor in project.extractors.all():
        files.remove_all(extractor)
        extractors.delete(extractor)
    classifier_files.remove_project(project.pk)
    for job in project.jobs.filter(kind=output_import.KIND):
        default_storage.delete(job.params["stored"])
    for folder in (f"uploads/{project.pk}", making.folder_of(project)):
        stored_folders.remove(folder)


def _batches_under(
    model: type[Model], ids: list[Any], sizes: dict[type[Model], int]
) -> Iterator[QuerySet[Any]]:
    """All that depends on these rows, leaves first. Delete each batch before asking for the next."""
    for child, field in _referrers(model):
        rows = child._base_manager.filter(**{f"{field}__in": ids}).order_by().values_list("pk", flat=True)
        while found := list(rows[:MOST_ROWS]):
            yield from _batches_under(child, found, sizes)
            while found:
                batch, found = found[: sizes[child]], found[sizes[child] :]
                yield child._base_manager.filter(pk__in=batch)


@cache
def _referrers(model: type[Model]) -> list[tuple[type[Model], str]]:
    """Each model and field that cannot do without this model's rows, PROTECT keys included."""
    found = [
        (relation.field.model, relation.field.name)
        for relation in model._meta.get_fields(include_hidden=True)
        if isinstance(relation, ManyToOneRel) and relation.on_delete is not models.SET_NULL
    ]
    return sorted(found, key=lambda pair: FIRST.index(pair[0]) if pair[0] in FIRST else len(FIRST))

"""Making a release as a job, and handing it out."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.urls import reverse

from annotator import counts
from annotator.models import Release
from annotator.releases import archive, contents, plans
from annotator.releases.choices import Choices
from counterscope.core import audit
from counterscope.core.bulk import Tick
from counterscope.core.durable import whole_file
from counterscope.core.formats import counted
from counterscope.core.jobs import control
from counterscope.core.jobs.kinds import job_kind
from counterscope.core.jobs.leases import LeaseLost, Work
from counterscope.core.jobs.meter import meter
from counterscope.core.jobs.runner import beat_seconds, repeating
from counterscope.core.models import ACTIVE, Job, Project, User
from counterscope.core.snapshots import snapshot
from counterscope.errors import Conflict, InputError

KIND = "release"


def folder_of(project: Project) -> str:
    """Where its releases are in the storage."""
    return f"releases/{project.pk}"


def start(project: Project, choices: Choices, by: User | None) -> Job:
    """What is wrong is said at once, unless the round is so large that only the job can count it."""
    choices = choices.checked()
    if not counts.round_is_large(plans.round_for(project, choices)):
        plans.make_plan(project, choices)
    with transaction.atomic():
        Project.objects.locked(project.pk)
        waiting = project.jobs.filter(kind=KIND, state__in=ACTIVE).values_list("params", flat=True)
        if any(one["name"].lower() == choices.name.lower() for one in waiting):
            raise Conflict(f"The release “{choices.name}” is being made.", field="name")
        title, url = f"Make the release “{choices.name}”", reverse("releases", args=[project.slug])
        return control.submit(KIND, title, project=project, by=by, params=asdict(choices), url=url)


@contextmanager
def _progress(work: Work) -> Iterator[Tick]:
    """Another thread writes it, since a snapshot cannot."""
    write, now, lost = meter(work), [0, 1], []

    def report() -> None:
        try:
            write(*now)
        except LeaseLost as error:
            lost.append(error)

    def tick(done: int, total: int) -> None:
        if lost:
            raise lost[0]
        now[:] = done, total

    with repeating(report, beat_seconds()):
        yield tick


@job_kind(KIND, unit="item")
def make(work: Work) -> None:
    if Release.objects.filter(job=work.job).exists():
        return
    project = Project.objects.get(jobs=work.job)
    *earlier, stored = (f"{folder_of(project)}/{work.job.pk}-{n}.zip" for n in range(work.chunk.attempt + 1))
    for name in earlier:  # of attempts that died
        default_storage.delete(name)
    path = Path(default_storage.path(stored))
    try:
        with tempfile.TemporaryDirectory() as draft:
            with _progress(work) as tick, snapshot():
                plan = plans.make_plan(Project.objects.get(pk=project.pk), Choices(**work.params))
                summary = contents.write(plan, Path(draft), tick)
            work.check()
            path.parent.mkdir(parents=True, exist_ok=True)
            with whole_file(path, 0o644) as file:
                archive.pack(Path(draft), summary["folder"], file)
    except OSError as error:
        raise InputError(f"The release could not be written: {error.strerror or error}.") from error
    try:
        _record(work, project, stored, summary)
    except (LeaseLost, Conflict):  # after any other error, the commit may have gone through
        default_storage.delete(stored)
        raise


def _record(work: Work, project: Project, stored: str, summary: dict[str, Any]) -> None:
    name, sha256, size = summary["name"], archive.digest(_open(stored)), default_storage.size(stored)
    said = f"{counted(summary['items'], 'item')} and {counted(summary['answers'], 'answer')}"
    with work.commit() as job:
        Project.objects.locked(project.pk)
        if project.releases.filter(name__iexact=name).exists():
            raise plans.name_taken(name)
        release = project.releases.create(
            name=name, stored=stored, sha256=sha256, size=size, summary=summary, job=job
        )
        job.result = {"release": release.pk, "summary": f"It holds {said}."}
        job.save(update_fields=["result"])
        text = f"Made the release “{name}”, with {said}; SHA-256 {sha256}."
        audit.record(project.pk, audit.Topic.EXPORTS, text)


def _open(stored: str) -> IO[bytes]:
    with suppress(FileNotFoundError):
        return Path(default_storage.path(stored)).open("rb")
    raise Conflict(f"The release's file, {stored}, is gone. Restore it from a backup.", code="damaged")


def file_name(release: Release) -> str:
    return f"{release.summary['folder']}.zip"


def _intact(release: Release) -> IO[bytes]:
    if archive.digest(_open(release.stored)) != release.sha256:
        raise Conflict(
            f"The file of the release “{release}”, {release.stored}, has changed since it was made. "
            "Restore it from a backup.",
            code="damaged",
        )
    return _open(release.stored)


def verify(release: Release) -> int:
    """Check the stored archive against the checksum taken when it was made. Returns its number of files."""
    with _intact(release) as file:
        return archive.verify(file, file_name(release))


def hand_out(release: Release) -> IO[bytes]:
    """Its archive, checked and noted in the audit log."""
    file = _intact(release)
    audit.record(release.project_id, audit.Topic.EXPORTS, f"Downloaded the release “{release}”.")
    return file

"""What makes an import all or nothing, without a long transaction.

New rows are written in short batches, hidden. Changes to what is there already cannot be hidden, so they are
stored as steps. One transaction finishes the import: it shows the new rows, and takes the steps if they are
few. An import that stops before then is purged. One that stops later is completed from its steps, by a worker
or by the project's next import.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import DatabaseError, IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotator import rounds
from annotator.models import Import, ImportStep, Item, Round
from counterscope.core.bulk import paced
from counterscope.core.chores import chore
from counterscope.core.jobs import control
from counterscope.core.jobs.kinds import BUSY, job_kind
from counterscope.core.jobs.leases import Work
from counterscope.core.models import ACTIVE, Project, User
from counterscope.errors import Conflict

ABANDONED_AFTER = timedelta(seconds=0.75 * settings.JOB_LEASE_SECONDS)
# A step takes some 25 ms.
STEPS_AT_ONCE = 20
COMPLETE = "complete_import"
# The step that gives new items to the rounds that take them. It paces itself, so it needs no transaction.
TAKE_IN = "rounds"

# Takes one step inside a transaction, and counts what it did.
Take = Callable[[Import, dict[str, Any]], Counter[str]]
_KINDS: dict[str, Take] = {}


def step_kind(name: str) -> Callable[[Take], Take]:
    """Register a function, in a module that `annotator.jobs` imports. It must accept whatever it finds."""

    def register(take: Take) -> Take:
        _KINDS[name] = take
        return take

    return register


class Staging:
    """An import under way. `counts` adds up what its steps did."""

    def __init__(self, project: Project, source: Import) -> None:
        self.project, self.source = project, source
        self.languages: set[str] = set()
        self.steps = 0
        self.counts: Counter[str] = Counter()

    @contextmanager
    def batch(self, **changes: bool) -> Iterator[None]:
        """A transaction for hidden rows, which fails if the import has been given up for dead."""
        with transaction.atomic():
            # A purge blanks the name first, so an import that was only slow cannot finish with rows missing.
            live = Import.objects.filter(pk=self.source.pk).exclude(files="")
            if not live.update(touched_at=timezone.now(), **changes):
                raise Conflict("The import stalled and was given up. Nothing was added; try again.")
            yield

    def later(self, kind: str, payloads: list[dict[str, Any]]) -> None:
        with self.batch():
            ImportStep.objects.bulk_create(
                ImportStep(source=self.source, kind=kind, payload=payload) for payload in payloads
            )
        self.steps += len(payloads)

    @contextmanager
    def finishing(self) -> Iterator[None]:
        """The transaction after which the import has happened."""
        with self.batch(finished=True):
            yield
            if self.languages:
                stored = Project.objects.locked(self.project.pk)
                self.project.languages = sorted({*stored.languages, *self.languages})
                self.project.save(update_fields=["languages"])
                self.source.steps.create(kind=TAKE_IN, payload={})
            for _ in range(self.steps if self.steps <= STEPS_AT_ONCE else 0):
                self.counts += _take_next(self.project) or Counter()


@contextmanager
def staged(project: Project, files: str, author: User | None) -> Iterator[Staging]:
    """Begin an import, which the block must end with `finishing`, or leave nothing of."""
    staging = Staging(project, _begin(project, files, author))
    try:
        yield staging
    except BaseException:
        with suppress(DatabaseError):  # the next import purges it then
            _purge(staging.source)
        raise
    _purge(staging.source)
    try:
        staging.counts += complete(project)
    except BaseException as error:
        with suppress(DatabaseError):  # a worker's chore finds it then
            _ask_a_worker(project)
        if isinstance(error, KeyboardInterrupt):
            said = "Interrupted, but too late to undo. A worker, or the next import, adds the rest."
            raise Conflict(said, code="completing") from None
        raise


def _begin(project: Project, files: str, author: User | None) -> Import:
    for dead in project.imports.filter(finished=False, touched_at__lt=timezone.now() - ABANDONED_AFTER):
        _purge(dead)
    try:
        with transaction.atomic():
            return Import.objects.create(project=project, files=files, author=author)
    except IntegrityError:
        raise Conflict(
            "Another import is running in this project. Try again in a minute.", code=BUSY
        ) from None


def _purge(source: Import) -> None:
    """Remove an import, unless it has finished."""
    unfinished = Import.objects.filter(pk=source.pk, finished=False)
    if not unfinished.update(files=""):
        return
    hidden = Round.objects.filter(project=source.project_id, status=Round.Status.BUILDING)
    for round in hidden:
        if round.tasks.filter(item__source=source.pk).exists():
            rounds.purge(round)
    for rows in (ImportStep.objects.filter(source=source.pk), Item.objects.filter(source=source.pk)):
        while ids := list(rows.values_list("pk", flat=True)[:50_000]):
            for some in paced(ids):
                rows.model.objects.filter(pk__in=some).only("pk").delete()
    unfinished.delete()


def _due(project: Project) -> QuerySet[ImportStep]:
    return ImportStep.objects.filter(source__project=project, source__finished=True).order_by("pk")


def _take_next(project: Project) -> Counter[str] | None:
    with transaction.atomic():
        due = _due(project).exclude(kind=TAKE_IN).select_related("source")
        if step := due.select_for_update(of=["self"]).first():
            step.delete()
            return _KINDS[step.kind](step.source, step.payload)
    return None


def complete(project: Project) -> Counter[str]:
    """Take the steps that finished imports have left. Several processes may do so at once."""
    counts: Counter[str] = Counter()
    for _ in paced(range(_due(project).exclude(kind=TAKE_IN).count()), 1):
        counts += _take_next(project) or Counter()
    if marks := list(_due(project).filter(kind=TAKE_IN).values_list("pk", flat=True)):
        rounds.take_in_new_items(project)
        ImportStep.objects.filter(pk__in=marks).delete()
    return counts


def _ask_a_worker(project: Project) -> None:
    if not project.jobs.filter(kind=COMPLETE, state__in=ACTIVE).exists():
        control.submit(COMPLETE, "Complete an import that was cut short", project=project)


@chore
def complete_abandoned() -> None:
    left = ImportStep.objects.filter(
        source__finished=True, source__touched_at__lt=timezone.now() - ABANDONED_AFTER
    )
    for project in Project.objects.live().filter(pk__in=left.values("source__project")):
        _ask_a_worker(project)


@job_kind(COMPLETE)
def _complete(work: Work) -> None:
    complete(Project.objects.get(jobs=work.job))

"""Figures that need a scan: counted in the request where that is quick, and else by a job, and stored.

Both ways run the same function. A page that reads a stored count says when it was made, since the note is
part of every project page. So does the API, in `counted_at`. Nothing else may read one.
See docs/large-projects.md.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from annotator.models import Item, Round, StoredCount
from counterscope.core.access import Request
from counterscope.core.digests import fingerprint
from counterscope.core.jobs import control
from counterscope.core.jobs.kinds import job_kind
from counterscope.core.jobs.leases import Work
from counterscope.core.models import ACTIVE, Event, Job, Project, State
from counterscope.core.paging import exceeds

KIND = "count"
LARGE = 20_000
FRESH_FOR = timedelta(minutes=1)
# A slow count stays fresh for this many times as long as it took, which leaves the worker to other jobs.
REST = 10
JOBS_KEPT_FOR, UNREAD_KEPT_FOR = timedelta(minutes=10), timedelta(days=30)


@dataclass(frozen=True)
class Figure:
    name: str
    about: str
    count: Callable[..., Any]


FIGURES: dict[str, Figure] = {}


def figure(name: str, about: str) -> Callable[[Callable[..., Any]], Figure]:
    """Register a function of a project and plain arguments, whose result JSON can hold.

    The app's `jobs` module must import it. `about` names it to the reader. Change `name` whenever the
    result changes shape, so that no page reads what an earlier version stored.
    """

    def register(count: Callable[..., Any]) -> Figure:
        FIGURES[name] = Figure(name, about, count)
        return FIGURES[name]

    return register


def are_many(rows: QuerySet[Any], along: str | None = None) -> bool:
    return exceeds(rows, LARGE, along)


def project_is_large(project: Project) -> bool:
    return are_many(Item.objects.filter(project=project), "language")


def round_is_large(round: Round) -> bool:
    return are_many(round.tasks.all(), "item") or exceeds(round.assignments.all(), 3 * LARGE, "rater")


class Counts:
    """The figures of one page, and which of them were stored."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.stored: list[tuple[Figure, StoredCount]] = []

    @cached_property
    def large(self) -> bool:
        return project_is_large(self.project)

    def read(
        self, figure: Figure, *arguments: Any, large: bool | None = None, since: datetime | None = None
    ) -> Any:
        """The figure, or None while its first count is under way, or the first one after `since`.

        `large` says whether it takes too long for a request; by default it does in a large project.
        """
        if not (self.large if large is None else large):
            return json.loads(json.dumps(figure.count(self.project, *arguments)))
        rows = StoredCount.objects.select_related("job")
        row, _ = rows.get_or_create(project=self.project, key=fingerprint(figure.name, arguments))
        if self._is_due(row):
            row = self._ask_for(row, figure, arguments)
        if since and row.counted_at and row.counted_at < since:
            row.counted_at = None
        self.stored.append((figure, row))
        return json.loads(row.value_json) if row.counted_at else None

    @cached_property
    def _changed_at(self) -> datetime | None:
        """When a job last ended, or the team last changed."""
        ended = self.project.jobs.exclude(kind=KIND).aggregate(last=Max("finished_at"))["last"]
        acts = (
            self.project.events.filter(topic=Event.Topic.ACCESS).order_by("-pk").values_list("at", flat=True)
        )
        return max(filter(None, [ended, acts.first()]), default=None)

    def _is_due(self, row: StoredCount) -> bool:
        if row.job and row.job.active:
            return False
        tried_at = max(filter(None, [row.counted_at, row.job.created_at if row.job else None]), default=None)
        if tried_at is None or row.due_at <= timezone.now():
            return True
        return bool(self._changed_at and self._changed_at > tried_at)

    @transaction.atomic
    def _ask_for(self, row: StoredCount, figure: Figure, arguments: tuple[Any, ...]) -> StoredCount:
        row = StoredCount.objects.select_for_update(no_key=True).get(pk=row.pk)
        if self._is_due(row):  # another page may have asked meanwhile
            params = {"count": row.pk, "figure": figure.name, "arguments": arguments}
            row.job = control.submit(KIND, f"Count {figure.about}", project=self.project, params=params)
            row.due_at = timezone.now() + FRESH_FOR
            row.save(update_fields=["job", "due_at"])
        return row

    # What the note on the page says.

    @property
    def counted(self) -> list[str]:
        return list(dict.fromkeys(figure.about for figure, row in self.stored if row.counted_at))

    @property
    def uncounted(self) -> list[str]:
        return list(dict.fromkeys(figure.about for figure, row in self.stored if not row.counted_at))

    @property
    def oldest(self) -> datetime | None:
        return min((row.counted_at for _, row in self.stored if row.counted_at), default=None)

    @cached_property
    def job(self) -> Job | None:
        """The last of the counts that are under way, or else one that did not finish."""
        jobs = [row.job for _, row in self.stored if row.job and row.job.state != State.DONE]
        return max(jobs, key=lambda job: (job.active, job.pk), default=None)


def of(request: Request) -> Counts:
    """Kept on the request, where the page's note finds it."""
    return vars(request).setdefault("counts", Counts(request.project))


def expire(project: Project) -> None:
    """Have everything counted again when it is next read. The end of any other job does so too."""
    StoredCount.objects.filter(project=project).update(due_at=timezone.now())


@job_kind(KIND, urgent=True, routine=True)
def recount(work: Work) -> None:
    if work.params["figure"] not in FIGURES:  # an earlier version asked for it
        return
    row = StoredCount.objects.filter(pk=work.params["count"])
    project, due_at = Project.objects.get(jobs=work.job), list(row.values_list("due_at", flat=True))
    began = timezone.now()
    value = json.dumps(FIGURES[work.params["figure"]].count(project, *work.params["arguments"]))
    now = timezone.now()
    with work.commit():
        row.update(value_json=value, counted_at=began)
        # If it was expired meanwhile, it stays due.
        row.filter(due_at__in=due_at).update(due_at=now + max(FRESH_FOR, REST * (now - began)))
    _tidy(project, now)


def _tidy(project: Project, now: datetime) -> None:
    ended = project.jobs.filter(kind=KIND, finished_at__lt=now - JOBS_KEPT_FOR).exclude(state__in=ACTIVE)
    unread = StoredCount.objects.filter(project=project, due_at__lt=now - UNREAD_KEPT_FOR, job=None)
    Job.objects.filter(pk__in=list(ended.values_list("pk", flat=True)[:20])).delete()
    StoredCount.objects.filter(pk__in=list(unread.values_list("pk", flat=True)[:20])).delete()

"""Deleting a project hides it, which can be undone for a while. Then `purge` erases it."""

from contextlib import suppress

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from counterscope.core import audit
from counterscope.core.jobs import control
from counterscope.core.models import ACTIVE, Link, Project, Role, User
from counterscope.errors import Conflict, InputError


def check_name(project: Project, typed: str) -> None:
    # A page shows a run of spaces as one.
    if typed.split() != project.name.split():
        raise InputError(f"That is not this project's name, which is “{project.name}”.", field="name")


def delete(project: Project, typed_name: str) -> None:
    check_name(project, typed_name)
    with transaction.atomic():
        stop_jobs(project)  # first, since a worker too locks its job before the project
        now = timezone.now()
        if not Project.objects.live().filter(pk=project.pk).update(deleted_at=now):
            raise Conflict(f"“{project.name}” has already been deleted.")
        project.deleted_at = now
        # The first administrator's link offers the demo, and must outlast it.
        project.links.filter(purpose=Link.Purpose.SETUP).update(project=None)
        _record(project, "Deleted")
    stop_jobs(project)  # any that a request was adding at that moment


def stop_jobs(project: Project) -> None:
    for job in project.jobs.filter(state__in=ACTIVE).order_by("pk"):
        with suppress(Conflict):  # it has just ended
            control.cancel(job)


@transaction.atomic
def restore(project: Project) -> None:
    """Its jobs stay cancelled, for a lead to resume."""
    project = Project.objects.select_for_update(no_key=True).filter(pk=project.pk).first() or _gone(project)
    if project.deleted_at is None:
        raise Conflict(f"“{project.name}” is not deleted.")
    if not project.restorable:
        _gone(project)
    project.deleted_at = None
    project.save(update_fields=["deleted_at"])
    _record(project, "Restored")


def _gone(project: Project) -> Project:
    raise Conflict(f"It is too late to restore “{project.name}”: it is being erased.")


def _record(project: Project, verb: str) -> None:
    """The project's own log is erased with it, so the site's has this too."""
    for log in (project.pk, None):
        audit.record(log, audit.Topic.DELETIONS, f"{verb} the project “{project.name}” ({project.slug}).")


def deleted_projects(user: User | None) -> QuerySet[Project]:
    """Those that the user led; all of them for an administrator, or for a command (None)."""
    projects = Project.objects.filter(deleted_at__isnull=False).order_by("-deleted_at")
    if user is None or user.is_superuser:
        return projects
    return projects.filter(memberships__user=user, memberships__role=Role.LEAD)


def deleted_named(slug: str) -> Project:
    """For commands."""
    if project := deleted_projects(None).filter(slug=slug).first():
        return project
    known = ", ".join(deleted_projects(None).values_list("slug", flat=True))
    hint = f" The deleted projects are: {known}." if known else ""
    raise InputError(f"There is no deleted project “{slug}”.{hint}")

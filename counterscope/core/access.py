"""Who may reach a project. Fetching is the permission check: pages and the API share these look-ups."""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.utils.formats import date_format
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _
from django_htmx.middleware import HtmxDetails

from counterscope.core.formats import ROLE_NAMES
from counterscope.core.languages import SHARED_WITH_LEADS, keep_english
from counterscope.core.models import Membership, Project, Role, User
from counterscope.core.prepared import prepared
from counterscope.errors import InputError

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

View = Callable[..., HttpResponseBase]


class Request(HttpRequest):
    """A signed-in request. `project` and `roles` are set inside a `project_view`."""

    user: User
    htmx: HtmxDetails
    project: Project
    roles: dict[str, list[str]]


def projects_of(user: User) -> QuerySet[Project]:
    projects = Project.objects.live().order_by("name", "pk")
    return projects if user.is_superuser else projects.filter(memberships__user=user).distinct()


@prepared
def _held(user_id: int, project_id: int) -> QuerySet[Membership, tuple[str, list[str]]]:
    held = Membership.objects.filter(user=user_id, project=project_id, project__deleted_at=None)
    return held.values_list("role", "languages")


def roles_of(user: User, project_id: int) -> dict[str, list[str]]:
    """Each role that the user holds, with its languages (empty for all). None in a deleted project."""
    roles = dict(_held(user.pk, project_id))
    if user.is_superuser and (roles or Project.objects.live().filter(pk=project_id).exists()):
        roles.setdefault(Role.LEAD.value, [])
    return roles


def require(user: User, project_id: int, role: str | None) -> dict[str, list[str]]:
    """The user's roles. An outsider is not told that the project exists."""
    roles = roles_of(user, project_id)
    if not roles:
        raise Http404
    if role and role not in roles:
        raise role_missing(role)
    return roles


def role_missing(role: str) -> PermissionDenied:
    said = _("This needs the {role} role, which a lead of the project can give you.")
    return PermissionDenied(format_lazy(said, role=ROLE_NAMES[role]))


def require_administrator(user: User, act: "StrOrPromise") -> None:
    if not user.is_superuser:
        raise PermissionDenied(format_lazy(_("Only an administrator can {act}."), act=act))


def may_create_projects(user: User) -> bool:
    return user.is_superuser or user.memberships.filter(role=Role.LEAD).exists()


def require_project_maker(user: User) -> None:
    if not may_create_projects(user):
        raise PermissionDenied(_("Only administrators and leads can create projects."))


def project_view(role: str | None = Role.LEAD) -> Callable[[View], View]:
    """Turn a URL's `slug` into the view's `project`, for members with the role (None: any member)."""

    def decorate(view: View) -> View:
        @wraps(view)
        def checked(request: Request, slug: str, **kwargs: Any) -> HttpResponseBase:
            project = Project.objects.filter(slug=slug).first()
            if project is None:
                raise Http404
            request.roles = require(request.user, project.pk, role)
            request.project = project
            if (
                Role.LEAD in request.roles
                and getattr(request.resolver_match, "url_name", "") in SHARED_WITH_LEADS
            ):
                keep_english(request)
            return view(request, project, **kwargs)

        return checked

    return decorate


def project_named(slug: str) -> Project:
    """For commands, whose user has the database anyway."""
    project = Project.objects.filter(slug=slug).first()
    if project is None:
        known = ", ".join(Project.objects.live().order_by("slug").values_list("slug", flat=True))
        hint = f"The projects are: {known}." if known else "Make one with create_project."
        raise InputError(f"There is no project “{slug}”. {hint}")
    if project.deleted_at:
        undo = f" `counterscope restore_project {slug}` brings it back." if project.restorable else ""
        raise InputError(f"The project “{slug}” has been deleted.{undo}")
    return project


def slug_taken(slug: str) -> InputError:
    holder = Project.objects.filter(slug=slug).first()
    if holder is None or holder.deleted_at is None:
        return InputError(f"There is already a project “{slug}”.", field="slug")
    fate = (
        f"which its leads can restore until {date_format(holder.erased_from, 'j F Y')}"
        if holder.restorable
        else "which a worker has yet to finish erasing"
    )
    message = f"“{slug}” is the short name of a deleted project, {fate}. Until then, choose another."
    return InputError(message, field="slug")

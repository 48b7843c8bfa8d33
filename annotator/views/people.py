"""Members, invitations and password resets."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotator import guidelines, projects, team
from annotator.forms import RolesForm
from counterscope.core import accounts, home
from counterscope.core.access import Request, project_view
from counterscope.core.forms import errors_on
from counterscope.core.models import Link, Project, Role, User

PAGE_SIZE = 25


def _member(project: Project, pk: int) -> User:
    return get_object_or_404(team.members(project), pk=pk)


def _languages(project: Project) -> list[str]:
    """Until there are items, those that the guidelines come in."""
    return project.languages or list(
        guidelines.latest(project, projects.labelling_schema(project).name).texts
    )


def _page(request: Request, project: Project, **more: Any) -> HttpResponse:
    members: dict[User, dict[str, list[str]]] = {}
    page = Paginator(team.members(project).order_by("username"), PAGE_SIZE).get_page(request.GET.get("page"))
    shown = project.memberships.filter(user__in=list(page)).select_related("user")
    for held in shown.order_by("user__username", "role"):
        members.setdefault(held.user, {})[held.role] = held.languages
    context = {
        "members": members,
        "page": page,
        "invitations": team.invitations(project),
        "form": RolesForm(_languages(project), held={Role.ANNOTATOR: []}),
    }
    return render(request, "annotator/people.html", context | more)


@project_view()
def people(request: Request, project: Project) -> HttpResponse:
    if request.method != "POST":
        return _page(request, project)
    form = RolesForm(_languages(project), request.POST, held={})
    if not form.is_valid():
        return _page(request, project, form=form)
    note = form.cleaned_data["note"]
    path = accounts.invitation_link(project, form.chosen(), by=request.user, note=note)
    about = f"Send this link to {note or 'one person'}. It works once, for seven days, and is shown only now."
    again = RolesForm(_languages(project), held=form.chosen())
    return _page(request, project, form=again, secret=home.link(request, path), about=about)


@project_view()
def edit_member(request: Request, project: Project, pk: int) -> HttpResponse:
    person = request.user if pk == request.user.pk else _member(project, pk)
    held = dict(project.memberships.filter(user=person).values_list("role", "languages"))
    form = RolesForm(_languages(project), request.POST or None, held=held)
    if form.is_valid():
        with errors_on(form):
            team.set_roles(project, person, form.chosen())
            messages.success(request, f"{person.username}’s roles have been saved.")
            return redirect("home" if person == request.user else "people", project.slug)
    return render(request, "annotator/member.html", {"form": form, "person": person})


@require_POST
@project_view()
def remove_member(request: Request, project: Project, pk: int) -> HttpResponse:
    person = _member(project, pk)
    team.set_roles(project, person, {})
    messages.success(
        request, f"{person.username} has been removed. Their answers stay, and their open tasks are free."
    )
    return redirect("projects") if person == request.user else redirect("people", project.slug)


@require_POST
@project_view()
def reset_password(request: Request, project: Project, pk: int) -> HttpResponse:
    person = _member(project, pk)
    path = accounts.password_link(person, project, by=request.user)
    about = f"Send this link to {person.username}, who chooses a new password there. It works once."
    return _page(request, project, secret=home.link(request, path), about=about)


@require_POST
@project_view()
def withdraw_invitation(request: Request, project: Project, pk: int) -> HttpResponse:
    accounts.withdraw(get_object_or_404(project.links, pk=pk, purpose=Link.Purpose.JOIN))
    messages.success(request, "The invitation no longer works.")
    return redirect("people", project.slug)

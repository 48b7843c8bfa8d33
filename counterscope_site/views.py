"""The list of projects, a project's home page, and the health check."""

from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from counterscope.core import access
from counterscope.core.access import Request, project_view
from counterscope.core.models import Project


@login_not_required
def health(request: HttpRequest) -> HttpResponse:
    try:
        Project.objects.exists()
    except DatabaseError:
        return HttpResponse("The database does not answer.\n", content_type="text/plain", status=503)
    return HttpResponse("ok\n", content_type="text/plain")


def projects(request: Request) -> HttpResponse:
    mine = [
        (project, access.roles_of(request.user, project.pk)) for project in access.projects_of(request.user)
    ]
    context = {"projects": mine, "may_create": access.may_create_projects(request.user)}
    return render(request, "site/projects.html", context)


@project_view(None)
def home(request: Request, project: Project) -> HttpResponse:
    return render(request, "project.html")

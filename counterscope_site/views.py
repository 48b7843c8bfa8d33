"""The list of projects, a project's home page, its exports, and the health check."""

from itertools import chain
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header

from annotator import counts
from counterscope.core import access
from counterscope.core.access import Request, project_view
from counterscope.core.models import ACTIVE, Project, Role
from counterscope.tables.writing import CONTENT_TYPES, write_table
from counterscope_site import deletion, exports, standing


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
    context["deleted"] = deletion.deleted_projects(request.user)
    return render(request, "site/projects.html", context)


@project_view(None)
def home(request: Request, project: Project) -> HttpResponse:
    context: dict[str, Any] = {"duties": standing.duties(project, request.user, request.roles)}
    if Role.LEAD in request.roles:
        steps, running = standing.steps(counts.of(request))
        now = next(step for step in steps if not step.done and not step.optional)
        context |= {
            "steps": steps,
            "now": now,
            "running": running,
            "jobs": project.jobs.filter(state__in=ACTIVE).exclude(kind=counts.KIND),
        }
    return render(request, "site/home.html", context)


@project_view()
def export_list(request: Request, project: Project) -> HttpResponse:
    return render(request, "site/exports.html", {"offers": exports.offers(project, counts.of(request))})


@project_view()
def download(request: Request, project: Project, what: str) -> StreamingHttpResponse:
    given = request.GET
    round_name, format = given.get("round"), given.get("format", "spreadsheet")
    extras = {name: name in given for name in ("names", "with_votes", "with_surplus", "judges")}
    columns, rows = exports.table(project, what, round_name, **extras)
    ending = "csv" if format == "spreadsheet" else format
    chunks = write_table(columns, rows, ending, for_spreadsheet=format == "spreadsheet")
    first = next(chunks, b"")  # a table too large for its format is refused here, while we can still say so
    exports.record(project, what, round_name, ending, **extras)
    name = "-".join(filter(None, [project.slug, round_name, "judges" * extras["judges"], what]))
    headers = {"Content-Disposition": content_disposition_header(True, f"{name}.{ending}")}
    return StreamingHttpResponse(chain([first], chunks), content_type=CONTENT_TYPES[ending], headers=headers)

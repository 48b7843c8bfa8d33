"""Creating a project."""

from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotator import projects, schema_files
from annotator.forms import ProjectForm
from counterscope.core import access
from counterscope.core.access import Request
from counterscope.core.forms import errors_on


def new_project(request: Request) -> HttpResponse:
    access.require_project_maker(request.user)
    form = ProjectForm(request.POST or None)
    if form.is_valid():
        given = form.cleaned_data
        with errors_on(form):
            own = given["schema"] == form.OWN
            source = schema_files.starter("labels") if own else schema_files.built_in_source(given["schema"])
            project = projects.create_project(given["slug"], source, name=given["name"], lead=request.user)
            if own:
                return redirect("edit_schema", project.slug, schema_files.parse(source).name)
            return redirect(project)
    return render(request, "annotator/new_project.html", {"form": form})

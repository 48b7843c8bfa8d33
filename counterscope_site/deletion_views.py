"""Deleting a project, and taking that back."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from counterscope.core.access import Request, project_view
from counterscope.core.forms import errors_on
from counterscope.core.models import Project
from counterscope_site import deletion


class NameForm(forms.Form):
    name = forms.CharField(
        label="To delete it, type its name", widget=forms.TextInput({"autocomplete": "off", "dir": "auto"})
    )


@project_view()
def delete(request: Request, project: Project) -> HttpResponse:
    form = NameForm(request.POST or None)
    if form.is_valid():
        with errors_on(form):
            deletion.delete(project, form.cleaned_data["name"])
            messages.success(request, f"“{project.name}” has been deleted. You can restore it below.")
            return redirect("projects")
    return render(request, "site/delete.html", {"form": form, "days": Project.UNDO_FOR.days})


@require_POST
def restore(request: Request, slug: str) -> HttpResponse:
    project = get_object_or_404(deletion.deleted_projects(request.user), slug=slug)
    deletion.restore(project)
    messages.success(request, f"“{project.name}” is back. Jobs that were stopped can be resumed under Jobs.")
    return redirect(project)

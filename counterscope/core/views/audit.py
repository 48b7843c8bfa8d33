"""Reading the audit log: a project's, and the site's."""

from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from counterscope.core import access, audit
from counterscope.core.access import Request, project_view
from counterscope.core.models import Project, User
from counterscope.errors import InputError


class Filter(forms.Form):
    topic = forms.ChoiceField(choices=audit.Topic, required=False)
    actor = forms.CharField(max_length=200, required=False)
    before = forms.IntegerField(min_value=0, max_value=2**63 - 1, required=False)
    after = forms.IntegerField(min_value=0, max_value=2**63 - 1, required=False)


def _context(request: Request, project_id: int | None, people: QuerySet[User]) -> dict[str, Any]:
    form = Filter(request.GET)
    if not form.is_valid():
        raise InputError(f"The log cannot be filtered by that “{next(iter(form.errors))}”.")
    asked = form.cleaned_data
    page = audit.read(project_id, **asked)
    # Not every name in the log, which would mean reading all of it.
    names = {*people.values_list("username", flat=True), *(event.actor for event in page.events)}
    actors = sorted(filter(None, {*names, audit.COMMAND_LINE, asked["actor"]}), key=str.casefold)
    return {"page": page, "asked": asked, "topics": audit.Topic.choices, "actors": actors}


@project_view()
def project_log(request: Request, project: Project) -> HttpResponse:
    members = User.objects.filter(memberships__project=project)
    return render(request, "site/audit.html", _context(request, project.pk, members))


def site_log(request: Request) -> HttpResponse:
    access.require_administrator(request.user, _("read the site's log"))
    administrators = User.objects.filter(is_superuser=True)
    return render(request, "site/site_audit.html", _context(request, None, administrators))

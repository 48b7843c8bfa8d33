"""The page that a public link opens, and the lead's pages about a round's links."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotator import guidelines
from annotator.care import demographics, texts
from annotator.crowd import joining, links, roster, sessions
from annotator.crowd.forms import LinkForm
from annotator.crowd.places import holders
from annotator.models import Participant, PublicLink
from counterscope.core.access import Request, project_view
from counterscope.core.forms import errors_on
from counterscope.core.models import Project
from counterscope.errors import InputError, Refused


def _shut(request: HttpRequest, title: str, reason: object, status: int) -> HttpResponse:
    return render(request, "crowd/shut.html", {"title": title, "reason": reason}, status=status)


def _enter(request: HttpRequest, link: PublicLink, ids: dict[str, str], here: Participant | None) -> str:
    """Returns where they go. `here` is the participant, if this is still their latest browser."""
    participant, project = here or joining.join(link, ids), link.round.project
    sessions.remember(request, participant, arrived=here is None)
    new = here is None and participant.browsers == 1
    if new and not project.consent_version and demographics.questions(project):
        return f"{reverse('preferences', args=[project.slug])}?round={link.round_id}"
    return reverse("label", args=[link.round_id])


@login_not_required
def take_part(request: HttpRequest, key: str) -> HttpResponse:
    """A GET writes nothing, and is the same whether or not the id has been here."""
    link = PublicLink.objects.filter(key=key, round__project__deleted_at=None).first()
    if link is None:
        return _shut(
            request, _("This link does not work"), _("It may have been replaced, or copied in part."), 410
        )
    try:
        ids = joining.ids_in(link, request.GET)
        here = sessions.participant_in(request, link, ids["external_id"])
        if link.closed and here and not request.user.is_authenticated:
            return redirect("label", link.round_id)
        if link.closed:
            return _shut(request, _("This study is closed"), _("This study takes no more answers."), 410)
        if request.method == "POST":
            return redirect(_enter(request, link, ids, here))
    except Refused as refusal:
        return _shut(request, refusal.title, refusal, refusal.status)
    except InputError as error:
        return _shut(request, _("This address is not complete"), error, error.status)
    context: dict[str, Any] = {"link": link, "id": ids["external_id"], "here": here}
    if not link.round.project.consent_version:  # or else the lead's own comes next
        warnings = texts.shipped("warning")
        context["language"] = texts.choose(warnings, link.spoken)
        context["warning"] = guidelines.to_html(warnings[context["language"]])
    return render(request, "crowd/welcome.html", context)


@project_view()
def link_list(request: Request, project: Project, pk: int) -> HttpResponse:
    round = links.round_in(project, pk)
    form = LinkForm(PublicLink(round=round, quota=20, most_participants=30), request.POST or None)
    if form.is_valid():
        with errors_on(form):
            return redirect(links.save(PublicLink(round=round), **form.cleaned_data))
    rows = [(link, holders(link).count()) for link in links.of(round)]
    return render(request, "crowd/links.html", {"round": round, "links": rows, "form": form})


@project_view()
def link_detail(request: Request, project: Project, pk: int, link_id: int) -> HttpResponse:
    link = links.link_in(project, pk, link_id)
    form = LinkForm(link, request.POST or None)
    if form.is_valid():
        with errors_on(form):
            links.save(links.link_in(project, pk, link_id), **form.cleaned_data)
            messages.success(request, "The link’s settings have been saved.")
            return redirect(link)
    page = Paginator(roster.participants(link), 50).get_page(request.GET.get("page"))
    context = {
        "round": link.round,
        "link": link,
        "form": form,
        "address": links.address(request, link),
        "taken": holders(link).count(),
        "page": page,
        "rows": list(zip(page, roster.entries(link, list(page)), strict=True)),
    }
    return render(request, "crowd/link.html", context)


@require_POST
@project_view()
def steer(request: Request, project: Project, pk: int, link_id: int) -> HttpResponse:
    link, action = links.link_in(project, pk, link_id), request.POST.get("action")
    if action == "replace":
        links.replace(link)
        messages.success(request, "The old address no longer works. Give your platform the new one.")
    elif action in ("close", "reopen"):
        links.set_closed(link, action == "close")
    else:
        raise InputError("Choose to close, reopen or replace the link.")
    return redirect(link)


@project_view()
def download(request: Request, project: Project, pk: int, link_id: int) -> HttpResponse:
    return roster.download(links.link_in(project, pk, link_id))

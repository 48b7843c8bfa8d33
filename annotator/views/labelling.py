"""The labelling page. Saving an answer and getting the next task is one request."""

import re
from dataclasses import replace
from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from annotator import answer_form, answers, assignment, desks, guidelines, shown_turns
from annotator.assignment import NoTask, Tally
from annotator.care import consent, preferences
from annotator.crowd import endings
from annotator.desks import Desk
from annotator.models import Assignment, Guidelines
from annotator.suggestions import showing
from annotator.training import feedback, tries
from annotator.votes import candidates_as_seen
from counterscope.core.access import Request
from counterscope.errors import Conflict, Refused

TALLY = re.compile(r"([0-9]{1,9}) ([0-9]{1,9}) ([0-9]{1,9})")


def guide(request: Request, guidelines_id: int, language: str) -> dict[str, Any]:
    """The guidelines panel's context, unless the page says that it shows these already."""
    key = f"{guidelines_id}-{language}"
    if request.htmx and key in (request.POST.get("guide"), request.GET.get("guide")):
        return {}
    version = Guidelines.objects.get(pk=guidelines_id)
    shown, html = guidelines.for_language(version, language)
    return {"guide": {"key": key, "version": version.version, "language": shown, "html": html}}


def desk_page(request: Request, part: str, url: str, context: dict[str, Any]) -> HttpResponse:
    """The whole page, or for htmx just the part that changes."""
    if not request.htmx:
        return render(request, "annotator/desk.html", context | {"part": part})
    response = render(request, "annotator/desk_swap.html", context | {"part": part})
    response["HX-Push-Url"] = url
    return response


def refusal_page(request: Request, refusal: Refused, url: str, context: dict[str, Any]) -> HttpResponse:
    """A page like any other, since an answer may just have been saved."""
    if refusal.code == consent.REQUIRED and refusal.way_on and not request.htmx:
        return redirect(refusal.way_on[1])
    return desk_page(request, "annotator/refused.html", url, context | {"refusal": refusal})


def _next(desk: Desk) -> Assignment | NoTask | Refused:
    try:
        return assignment.next_assignment(desk)
    except Refused as refusal:
        return refusal


def _tally(desk: Desk, saved: Assignment | None, before: Tally | None) -> Tally:
    """A participant's ends at their quota, which a skip brings no nearer."""
    if not desk.visit or desk.round.is_training:
        return (
            assignment.tally_after(desk, before, saved.state) if saved and before else assignment.tally(desk)
        )
    tally = assignment.tally(desk)
    return replace(tally, left=max(0, min(tally.left, desk.visit.participant.link.quota - tally.answered)))


def _without_task(
    request: Request, desk: Desk, why: NoTask | Refused, context: dict[str, Any]
) -> HttpResponse:
    url, reason = reverse("label", args=[desk.round.pk]), why.code if isinstance(why, Refused) else why.value
    if desk.visit and endings.end(desk.visit.participant, desk.round, reason):
        return desk_page(request, "crowd/ending.html", url, context | {"participant": desk.visit.participant})
    if isinstance(why, Refused):
        return refusal_page(request, why, url, context)
    if desk.visit and desk.round.is_training and tries.admitted(desk.round.pk, desk.seat.rater_id):
        return redirect("label", desk.visit.participant.link.round_id)
    return desk_page(request, "annotator/no_task.html", url, context | {"reason": reason})


def _show(
    request: Request,
    desk: Desk,
    found: Assignment | NoTask | Refused,
    saved: Assignment | None = None,
    before: Tally | None = None,
) -> HttpResponse:
    """`saved` is the answer just sent. If it was that task's first, `before` is the tally on its page."""
    round = desk.round
    request.project = round.project
    context: dict[str, Any] = {
        "round": round,
        "title": round.name,
        "tally": _tally(desk, saved, before if isinstance(found, Assignment) else None),
        "last": saved and saved.state,
        "veiled": isinstance(found, Assignment)
        and preferences.veils(preferences.of(desk.seat.rater), found.task),
    }
    if isinstance(found, Assignment):
        context["around"] = shown_turns.of_task(found.task, round.schema.parsed, desk.avoided)
    if saved and before and not desk.sealed:
        context["previous"] = saved.pk
    else:
        done_at = found.done_at if isinstance(found, Assignment) else None
        earlier = desk.history.filter(done_at__lt=done_at) if done_at else desk.history
        context["previous"] = earlier.values_list("pk", flat=True).first()
    if round.is_training and saved is None and request.method == "POST":  # they have only just read it
        context["veiled"] = False
    if round.is_training and (screen := feedback.screen(desk, found)):
        if desk.visit and screen.context["standing"].state == "failed":  # many will not click on to the end
            endings.end(desk.visit.participant, round, tries.FAILED)
        return desk_page(request, screen.template, screen.url, context | screen.context)
    if not isinstance(found, Assignment):
        return _without_task(request, desk, found, context)
    task, schema, candidates = found.task, round.schema.parsed, candidates_as_seen(found)
    if found.values or schema.edits_items:
        form = answer_form.layout(schema, task, found.values, len(candidates))
    else:
        form = answer_form.blank_layout(round.schema.source, task.language, len(candidates))
    context |= guide(request, round.guidelines_id, task.language) | {
        "assignment": found,
        "here": reverse("task", args=[round.pk, found.pk]),
        # The round's time keeps a draft from meeting another installation's assignment of that number.
        "draft": f"{round.created_at.timestamp():.0f}-{found.pk}",
        "task": task,
        "shown": answer_form.shown_beside(schema, task),
        "form": form,
        "suggested": showing.worded(schema, found),
        # Texts only: a template that had the candidates could let their labels slip.
        "replies": list(zip((candidate.text for candidate in candidates), form.by_candidate, strict=True)),
    }
    return desk_page(request, "annotator/task.html", context["here"], context)


def label(request: Request, pk: int) -> HttpResponse:
    desk = desks.desk_in(request.user, pk)
    found = _next(desk)
    if isinstance(found, Assignment) and not request.htmx:
        return redirect("task", pk, found.pk)
    return _show(request, desk, found)


def task(request: Request, pk: int, assignment_id: int) -> HttpResponse:
    desk, held = desks.own_assignment(request.user, assignment_id)
    if desk.round.pk != pk:
        raise Http404
    foreign = desk.visit and desk.visit.hides(held)
    if request.method != "POST":
        hidden = desk.sealed if held.done_at else held.task.shown("target") in desk.avoided
        return redirect("label", pk) if hidden or foreign else _show(request, desk, held)
    if foreign:
        said = _("This one is done, and cannot be changed in this browser. Reload the page to go on.")
        raise Conflict(said, code="other_browser")

    data = request.POST
    remarks: dict[str, Any] = {"comment": data.get("comment", ""), "flagged": "flagged" in data}
    try:
        if data.get("action") == "skip":
            saved = answers.skip(held, **remarks)
        else:
            values = answer_form.posted_values(desk.round.schema.parsed, data, len(held.order))
            answer_form.require_an_edit(desk.round.schema.parsed, held.task, values)
            revision = int(data["revision"]) if data.get("revision", "").isdecimal() else None
            text = data.get("text", "")
            if text not in ("", held.text_digest) and text != held.task.text_digest:  # that needs a query
                raise Conflict(_("The message has changed since you opened it. Reload the page to read it."))
            saved = answers.answer(desk.round, held, values, revision=revision, text_digest=text, **remarks)
    except Conflict as conflict:
        if conflict.code != "stale_revision":
            raise
        held.refresh_from_db()
        advice = f"{conflict} " + _("Save again to replace it with this one, or reload to see it.")
        return HttpResponse(advice, "text/plain", 409, headers={"Counterscope-Revision": held.revision})
    if desk.round.is_training and saved.has_answer:
        return _show(request, desk, saved) if request.htmx else redirect("task", pk, saved.pk)
    if not request.htmx:
        return redirect("label", pk)
    shown = TALLY.fullmatch(data.get("tally", "")) if held.state == Assignment.State.OPEN else None
    before = Tally(*map(int, shown.groups())) if shown else None
    return _show(request, desk, _next(desk), saved, before)


def history(request: Request, pk: int) -> HttpResponse:
    desk = desks.desk_in(request.user, pk)
    request.project = desk.round.project
    page = Paginator(desk.history.select_related("task__item"), 50).get_page(request.GET.get("page"))
    questions = [question for question in desk.round.schema.parsed.questions if question.options]
    own = preferences.of(desk.seat.rater)
    rows = [
        (
            one,
            preferences.veils(own, one.task),
            [
                q.wording_of(one.values.get(q.name), one.task.language)
                for q in questions
                if not q.each_candidate
            ],
        )
        for one in page
    ]
    context = {"round": desk.round, "page": page, "rows": rows, "sealed": desk.sealed}
    return render(request, "annotator/history.html", context)

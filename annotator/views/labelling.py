"""The labelling page. Saving an answer and getting the next task is one request."""

from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from annotator import answer_form, answers, assignment, guidelines
from annotator.assignment import Desk, NoTask
from annotator.models import Assignment, Guidelines
from annotator.votes import candidates_as_seen
from counterscope.core.access import Request
from counterscope.errors import Conflict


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


def _show(request: Request, desk: Desk, found: Assignment | NoTask, **more: Any) -> HttpResponse:
    round, earlier = desk.round, desk.history
    request.project = round.project
    context = {"round": round, "title": round.name, "tally": assignment.tally(desk), **more}
    if isinstance(found, NoTask):
        context |= {"reason": found.value, "previous": earlier.values_list("pk", flat=True).first()}
        return desk_page(request, "annotator/no_task.html", reverse("label", args=[round.pk]), context)
    task, schema, candidates = found.task, round.schema.parsed, candidates_as_seen(found)
    form = answer_form.layout(schema, task, found.values, len(candidates))
    earlier = earlier.filter(done_at__lt=found.done_at) if found.done_at else earlier
    context |= guide(request, round.guidelines_id, task.language) | {
        "assignment": found,
        "task": task,
        "shown": [(name.replace("_", " "), task.shown(name)) for name in schema.show],
        "form": form,
        # Texts only: a template that had the candidates could let their labels slip.
        "replies": list(zip((candidate.text for candidate in candidates), form.by_candidate, strict=True)),
        "previous": earlier.values_list("pk", flat=True).first(),
    }
    return desk_page(request, "annotator/task.html", reverse("task", args=[round.pk, found.pk]), context)


def label(request: Request, pk: int) -> HttpResponse:
    desk = assignment.desk_in(request.user, pk)
    found = assignment.next_assignment(desk)
    if isinstance(found, Assignment) and not request.htmx:
        return redirect("task", pk, found.pk)
    return _show(request, desk, found)


def task(request: Request, pk: int, assignment_id: int) -> HttpResponse:
    desk, held = assignment.own_assignment(request.user, assignment_id)
    if desk.round.pk != pk:
        raise Http404
    if request.method != "POST":
        return redirect("label", pk) if held.done_at and desk.sealed else _show(request, desk, held)

    data = request.POST
    remarks: dict[str, Any] = {"comment": data.get("comment", ""), "flagged": "flagged" in data}
    try:
        if data.get("action") == "skip":
            saved = answers.skip(held, **remarks)
        else:
            values = answer_form.posted_values(desk.round.schema.parsed, data, len(held.order))
            revision = int(data["revision"]) if data.get("revision", "").isdecimal() else None
            text = (
                data.get("text", "") if data.get("text") in (held.text_digest, held.task.text_digest) else ""
            )
            saved = answers.answer(desk.round, held, values, revision=revision, text_digest=text, **remarks)
    except Conflict as conflict:
        if conflict.code != "stale_revision":
            raise
        held.refresh_from_db()
        advice = f"{conflict} Save again to replace it with this one, or reload to see it."
        return HttpResponse(advice, "text/plain", 409, headers={"Counterscope-Revision": held.revision})
    if not request.htmx:
        return redirect("label", pk)
    return _show(request, desk, assignment.next_assignment(desk), last=saved.state)


def history(request: Request, pk: int) -> HttpResponse:
    desk = assignment.desk_in(request.user, pk)
    request.project = desk.round.project
    page = Paginator(desk.history.select_related("task__item"), 50).get_page(request.GET.get("page"))
    questions = [question for question in desk.round.schema.parsed.questions if question.options]
    rows = [
        (
            one,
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

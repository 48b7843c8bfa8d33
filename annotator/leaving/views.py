"""The lead's pages of raters, and the page where a member withdraws."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models.functions import Lower
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from annotator.care.views_raters import Person, own_page
from annotator.crowd.visits import visit_of
from annotator.leaving import erasure, exclusions, withdrawal
from annotator.leaving.forms import EraseForm, LeaveOutForm, WithdrawForm
from annotator.models import Rater
from annotator.raters import humans
from counterscope.core.access import Request, project_view
from counterscope.core.forms import errors_on
from counterscope.core.models import Job, Project
from counterscope.errors import InputError

PAGE_SIZE = 50


@project_view()
def rater_list(request: Request, project: Project) -> HttpResponse:
    asked = request.GET.get("q", "").replace("\0", "").strip()
    found = humans(project, asked).order_by(Lower("name"), "pk")
    page = Paginator(found, PAGE_SIZE).get_page(request.GET.get("page"))
    out = exclusions.rounds_left_out(list(page))
    context = {"page": page, "rows": [(rater, out[rater.pk]) for rater in page], "q": asked}
    return render(request, "leaving/raters.html", context | {"waiting": withdrawal.waiting(project)})


@project_view()
def standing(request: Request, project: Project, pk: int) -> HttpResponse:
    rater, action = get_object_or_404(humans(project), pk=pk), request.POST.get("action")
    parts = exclusions.parts_of(rater)
    counting = [part.round for part in parts if not part.reason or part.half_done]
    leave_out = LeaveOutForm(
        counting, request.POST if action == "leave_out" else None, initial={"round": request.GET.get("round")}
    )
    wished = {"identity": rater.wish in withdrawal.NAMELESS, "answers": rater.wish == Rater.Wish.EVERYTHING}
    erase = EraseForm(request.POST if action == "erase" else None, initial=wished)
    outcome: str | Job | None = None
    if leave_out.is_valid():
        given = leave_out.cleaned_data
        with errors_on(leave_out):
            outcome = exclusions.leave_out(given["round"], rater, given["reason"], request.user)
    elif erase.is_valid():
        given = erase.cleaned_data
        with errors_on(erase):
            outcome = erasure.erase(rater, given.pop("pseudonym"), request.user, **given)
    elif action == "count_again":
        chosen = [part.round for part in parts if str(part.round.pk) == request.POST.get("round")]
        if not chosen:
            raise Http404
        outcome = exclusions.count_again(chosen[0], rater, request.user)
    if outcome:
        if isinstance(outcome, str):
            messages.success(request, outcome)
        return redirect("rater_standing", project.slug, rater.pk)
    jobs = project.jobs.filter(kind__in=(exclusions.KIND, erasure.KIND), params__rater=rater.pk)
    context = {
        "rater": rater,
        "parts": parts,
        "leave_out": leave_out if counting else None,
        "erase": erase,
        "nameless": erasure.is_nameless(rater),
        "asked": withdrawal.ASKED.get(rater.wish),
        "unmet": withdrawal.waiting(project).filter(pk=rater.pk).exists(),
        "releases": project.releases.exists(),
        "job": jobs.order_by("pk").last(),
    }
    return render(request, "leaving/rater.html", context)


@own_page
def withdraw(request: Request, project: Project, person: Person) -> HttpResponse:
    if person.unproven:  # whoever knows a participant's id could otherwise have their answers erased
        raise InputError(_("To withdraw, write to the researcher through the site that sent you."))
    form = WithdrawForm(request.POST or None)
    if form.is_valid():
        with errors_on(form):
            withdrawal.withdraw(project, request.user, form.cleaned_data["wish"])
            if visit_of(request.user):
                said = {"title": _("You have withdrawn"), "reason": _("Thank you for your work.")}
                return render(request, "crowd/shut.html", said)
            messages.success(request, _("You have withdrawn. Thank you for your work."))
            return redirect("projects")
    return render(request, "leaving/withdraw.html", {"form": form})

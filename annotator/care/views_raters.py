"""A person's own pages: their consent, their preferences, and what they say about themselves."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from annotator import guidelines
from annotator.care import consent, consenting, demographics, preferences, texts
from annotator.care.forms import DemographicsForm, PreferencesForm
from annotator.crowd.visits import visit_of
from annotator.models import Rater
from annotator.raters import rater_for
from counterscope.core.access import Request, View, project_view
from counterscope.core.forms import errors_on
from counterscope.core.models import Project, User
from counterscope.errors import Conflict, InputError


@dataclass(frozen=True)
class Person:
    """`unproven` is a participant in a later browser, who may add to what was said, not see or undo it."""

    project: Project
    user: User
    round_id: int | None
    unproven: bool = False

    @cached_property
    def rater(self) -> Rater:
        return rater_for(self.project, self.user)

    @property
    def query(self) -> str:
        return f"?round={self.round_id}" if self.round_id else ""

    @property
    def work(self) -> str:
        return reverse("label", args=[self.round_id]) if self.round_id else self.project.get_absolute_url()


def own_page(view: Callable[[Request, Project, Person], HttpResponse]) -> View:
    """For any member, and for a participant whom `AdmitParticipants` has let in."""

    @project_view(None)
    def as_member(request: Request, project: Project) -> HttpResponse:
        asked = request.GET.get("round", "")
        round_id = int(asked[:15]) if asked.isdecimal() else None
        return view(request, project, Person(project, request.user, round_id))

    @wraps(view)
    def checked(request: Request, slug: str) -> HttpResponse:
        if not (visit := visit_of(request.user)):
            return as_member(request, slug)  # type: ignore[return-value]
        round = visit.participant.link.round
        request.project = project = round.project
        return view(request, project, Person(project, request.user, round.pk, bool(visit.since)))

    return checked


@own_page
def give_consent(request: Request, project: Project, person: Person) -> HttpResponse:
    text, said = consenting.in_force(project), consent.agreed(project, person.rater.pk)
    if text is None:
        return redirect(person.work)
    fixed = person.unproven and said is not None
    if request.method == "POST":
        choice, version = request.POST.get("choice"), request.POST.get("version", "")
        if choice not in ("agree", "decline") or not version.isdecimal():
            raise InputError(_("Choose to agree or to decline."))
        if fixed and said != (choice == "agree"):
            raise Conflict(_("This was answered in another browser, and cannot be changed here."))
        language, agreed = request.POST.get("language", ""), choice == "agree"
        consenting.answer(project, person.rater, version=int(version[:9]), language=language, agreed=agreed)
        if agreed and demographics.questions(project) and not demographics.answers_of(person.rater):
            return redirect(reverse("preferences", args=[project.slug]) + person.query)
        if not agreed and not person.round_id:
            return redirect("consent", project.slug)
        return redirect(person.work)
    language = texts.choose(text.texts, texts.spoken_by(request.user, project), request.GET.get("language"))
    context = {part: guidelines.to_html(words) for part, words in text.texts[language].items()}
    more = {"text": text, "language": language, "said": said, "fixed": fixed, "person": person}
    return render(request, "care/consent.html", context | more | {"languages": sorted(text.texts)})


@own_page
def set_preferences(request: Request, project: Project, person: Person) -> HttpResponse:
    rater, now = person.rater, preferences.of(person.rater)
    answers = demographics.answers_of(rater)
    # What a later browser may not see, it may not change either.
    hidden, locked = (now.avoided, bool(answers)) if person.unproven else ([], False)
    if request.POST.get("action") == "delete" and not locked:
        demographics.delete(rater)
        messages.success(request, _("What you said about yourself has been deleted."))
        return redirect(request.get_full_path())
    posted, shown = request.POST if request.method == "POST" else None, [] if hidden else now.avoided
    targets = sorted({*preferences.targets(project), *shown}, key=str.casefold)
    form = PreferencesForm(targets, posted, initial={"blur": now.blur, "avoided": shown})
    about = DemographicsForm([] if locked else demographics.questions(project), answers, posted)
    if form.is_valid() and about.is_valid():
        with errors_on(form):
            avoided = [*hidden, *form.cleaned_data.get("avoided", [])]
            preferences.save(rater, blur=form.cleaned_data["blur"], avoided=avoided)
            if about.questions:
                demographics.save(rater, about.answers())
            if not person.round_id:
                messages.success(request, _("Your preferences have been saved."))
            return redirect(person.work)
    context = {"form": form, "about": about, "person": person, "deletable": answers and not locked}
    return render(request, "care/preferences.html", context)

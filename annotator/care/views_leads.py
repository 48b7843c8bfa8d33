"""The lead's pages: the consent text and who agreed to it, support, pace and demographic questions."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotator import guidelines
from annotator.care import caps, consenting, demographics, texts
from annotator.care.forms import ConsentForm, PaceForm, QuestionsForm, SupportForm
from annotator.models import Demographics
from counterscope.core.access import Request, project_view
from counterscope.core.forms import errors_on
from counterscope.core.models import Project

MOST_NAMED = 50


@project_view()
def well_being(request: Request, project: Project) -> HttpResponse:
    action = request.POST.get("action")
    posted = {action: request.POST}
    pace, support = PaceForm(project, posted.get("pace")), SupportForm(project, posted.get("support"))
    asked = demographics.questions(project)
    questions = QuestionsForm(posted.get("questions"), initial={"questions": demographics.as_source(asked)})
    with errors_on({"pace": pace, "support": support}.get(action or "", questions)):
        saved = True
        if pace.is_valid():
            caps.set_pace(project, **pace.limits())
        elif support.is_valid():
            texts.set_support(project, support.cleaned_data)
        elif questions.is_valid():
            demographics.set_questions(project, demographics.parse(questions.cleaned_data["questions"]))
        elif saved := action == "default_questions":
            demographics.set_questions(project, asked or demographics.DEFAULTS)
        if saved:
            messages.success(request, "Saved.")
            return redirect("well_being", project.slug)
    context = {"pace": pace, "support": support, "questions": questions, "asked": asked}
    answered = Demographics.objects.filter(rater__project=project).count()
    return render(request, "care/well_being.html", context | {"answered": answered})


@project_view()
def consent_text(request: Request, project: Project) -> HttpResponse:
    if request.POST.get("action") == "stop":
        consenting.stop_asking(project)
        messages.success(request, "Consent is no longer asked for. The records stay.")
        return redirect("consent_text", project.slug)
    form = ConsentForm(project, request.POST or None)
    if form.is_valid():
        with errors_on(form):
            text = consenting.publish(project, form.texts(), request.user)
            messages.success(
                request, f"Everyone must agree to version {text.version} before their next item."
            )
            return redirect("consents", project.slug)
    return render(request, "care/consent_text.html", {"form": form})


@project_view()
def consents(request: Request, project: Project) -> HttpResponse:
    context = {
        "page": Paginator(consenting.records(project), 50).get_page(request.GET.get("page")),
        "waiting": Paginator(consenting.yet_to_answer(project), MOST_NAMED).page(1),
        "versions": project.consent_texts.defer("texts").select_related("author").order_by("-version"),
    }
    return render(request, "care/consents.html", context)


@project_view()
def consent_version(request: Request, project: Project, pk: int) -> HttpResponse:
    text = get_object_or_404(project.consent_texts, pk=pk)
    shown = [
        (code, {part: guidelines.to_html(words) for part, words in parts.items()})
        for code, parts in sorted(text.texts.items())
    ]
    return render(request, "care/consent_version.html", {"text": text, "shown": shown})


@project_view()
def download_consents(request: Request, project: Project) -> HttpResponse:
    return consenting.download(project, names="names" in request.GET)


@project_view()
def download_demographics(request: Request, project: Project) -> HttpResponse:
    return demographics.download(project)

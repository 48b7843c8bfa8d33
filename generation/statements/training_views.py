"""The lead's pages: training an extractor, and how it did."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from annotator import counts
from counterscope.core.access import Request, project_view
from counterscope.core.forms import errors_on
from counterscope.core.models import Project
from generation.models import Extractor
from generation.statements import curves, extractors, figures, scores
from generation.statements.forms import TrainForm


@project_view()
def train(request: Request, project: Project) -> HttpResponse:
    sent = (request.POST, request.FILES) if request.method == "POST" else ()
    form = TrainForm(project, *sent, statements=counts.of(request).read(figures.validated))
    if form.is_valid():
        with errors_on(form):
            return redirect("extractor", project.slug, form.start(request.user).pk)
    return render(request, "statements/train.html", {"form": form})


@project_view()
def detail(request: Request, project: Project, pk: int) -> HttpResponse:
    extractor = get_object_or_404(Extractor.objects.of(project), pk=pk)
    context = {
        "extractor": extractor,
        "curve": curves.loss_curve(extractor),
        "scores": scores.by_language(extractor.scores),
        "warnings": extractors.warnings_in(project, extractor),
        "may_change": extractors.may_change(extractor, request.user),
    }
    return render(request, "statements/extractor.html", context)


@project_view()
def curve(request: Request, project: Project, pk: int) -> HttpResponse:
    """Polled during training."""
    extractor = get_object_or_404(Extractor.objects.of(project), pk=pk)
    if request.htmx and not (extractor.job and extractor.job.active):
        return HttpResponseClientRefresh()
    context = {"extractor": extractor, "curve": curves.loss_curve(extractor)}
    return render(request, "statements/curve.html", context)


@require_POST
@project_view()
def delete(request: Request, project: Project, pk: int) -> HttpResponse:
    extractor = get_object_or_404(Extractor.objects.of(project), pk=pk)
    extractors.delete_as(request.user, extractor)
    messages.success(request, f"Deleted “{extractor.name}”. The statements that it wrote stay.")
    return redirect("statements", project.slug)

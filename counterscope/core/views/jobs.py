"""The jobs page, and the progress box that other pages embed."""

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from counterscope.core.access import Request, project_view
from counterscope.core.jobs import control
from counterscope.core.models import Project


@project_view()
def jobs(request: Request, project: Project) -> HttpResponse:
    page = Paginator(control.jobs_of(project), 10).get_page(request.GET.get("page"))
    context = {"page": page, "workers": control.live_workers(), "unserved": control.unserved_queues()}
    return render(request, "jobs/list.html", context)


@project_view()
def job_progress(request: Request, project: Project, pk: int) -> HttpResponse:
    """Polled while a job runs. Its end reloads the page, which then shows the results."""
    job = get_object_or_404(project.jobs, pk=pk)
    if request.htmx and not job.active:
        return HttpResponseClientRefresh()
    return render(request, "parts/job.html", {"job": job})


@require_POST
@project_view()
def job_action(request: Request, project: Project, pk: int, action: str) -> HttpResponse:
    job = get_object_or_404(project.jobs, pk=pk)
    (control.cancel if action == "cancel" else control.resume)(job)
    return HttpResponseClientRefresh() if request.htmx else redirect("jobs", project.slug)

"""A preview that a job makes. The job keeps what was typed, so the page can show its form again."""

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect

from counterscope.core.access import Request
from counterscope.core.models import Job


def number_in(text: str) -> int | None:
    return int(text) if text.isdecimal() and len(text) < 19 else None


def typed(request: Request, form_fields: list[str]) -> dict[str, list[str]]:
    """Only the form's own fields, which have been checked."""
    return {name: request.POST.getlist(name) for name in form_fields if name in request.POST}


def unchanged(request: Request, kind: str, digest: str, form: dict[str, list[str]]) -> bool:
    """Whether Start was pressed on the form as it was previewed. If it was edited since, the page says so."""
    if not digest.isalnum():
        return False
    forms = [job.params["form"] for job in request.project.jobs.filter(kind=kind, result__digest=digest)]
    if any(forms) and form not in forms:
        messages.warning(request, "Nothing was started, as your choices have changed. Here is their preview.")
        return False
    return True


def watch(request: Request, job: Job) -> HttpResponse:
    # The run that this one is like may add choices to the form.
    like = number_in(request.GET.get("like", ""))
    job.url = f"{request.path}?preview={job.pk}" + (f"&like={like}" if like else "")
    job.save(update_fields=["url"])
    return redirect(job.url)


def watched(request: Request, kind: str) -> tuple[Job | None, QueryDict | None]:
    """The job that the address names, if any, and what the form is to hold."""
    if request.method == "POST":
        return None, request.POST
    pk = number_in(request.GET.get("preview", ""))
    job = request.project.jobs.filter(kind=kind, pk=pk).first() if pk else None
    if job is None or not job.params["form"]:
        return None, None
    data = QueryDict(mutable=True)
    for name, values in job.params["form"].items():
        data.setlist(name, values)
    return job, data

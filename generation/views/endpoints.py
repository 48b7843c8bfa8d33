"""The administrator's page of endpoints. A key goes in through it and never comes out."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from counterscope.core.access import Request
from counterscope.core.forms import errors_on
from counterscope.inference.endpoint import SERVERS
from generation import endpoints as stored
from generation.models import Endpoint

SHOWN = ("name", "url", "model", "server", "concurrency", "timeout")


class EndpointForm(forms.Form):
    name = forms.CharField(max_length=60, help_text="What leads choose and results show, such as lab-llama.")
    url = forms.CharField(
        label="Address",
        max_length=500,
        help_text="As the workers reach it, such as http://localhost:8000/v1.",
    )
    model = forms.CharField(max_length=200, help_text="The server's own name for the model.")
    server = forms.ChoiceField(
        choices=SERVERS.items(), help_text="Servers take sampling settings differently."
    )
    api_key = forms.CharField(
        label="API key",
        required=False,
        max_length=4000,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="If the server needs one. It is never shown again.",
    )
    forget_key = forms.BooleanField(label="Forget the stored key", required=False)
    concurrency = forms.IntegerField(label="Requests at once", help_text="From each worker.")
    timeout = forms.IntegerField(label="Time-out in seconds")


@sensitive_post_parameters()
def endpoints(request: Request, pk: int | None = None) -> HttpResponse:
    stored.require_administrator(request.user)
    endpoint = Endpoint() if pk is None else get_object_or_404(Endpoint, pk=pk)
    form = EndpointForm(request.POST or None, initial={name: getattr(endpoint, name) for name in SHOWN})
    form.fields["name"].disabled = form.fields["model"].disabled = pk is not None
    if endpoint.api_key:
        form.fields["api_key"].help_text = "A key is stored. Leave this empty to keep it."
    else:
        del form.fields["forget_key"]
    if form.is_valid():
        with errors_on(form):
            saved = stored.save_endpoint(request.user, endpoint, **form.cleaned_data)
            messages.success(request, f"Saved {saved.name}. Check it with “Try a message” in any project.")
            return redirect("endpoints")
    rows = [
        {name: getattr(one, name) for name in ("pk", *SHOWN)} | {"has_key": bool(one.api_key)}
        for one in Endpoint.objects.order_by("name")
    ]
    context = {"form": form, "editing": endpoint.name, "endpoints": rows, "servers": SERVERS}
    return render(request, "generation/endpoints.html", context)


@require_POST
def remove_endpoint(request: Request, pk: int) -> HttpResponse:
    stored.require_administrator(request.user)
    endpoint = get_object_or_404(Endpoint, pk=pk)
    stored.remove_endpoint(request.user, endpoint)
    messages.success(request, f"Removed {endpoint.name}. Its outputs stay.")
    return redirect("endpoints")

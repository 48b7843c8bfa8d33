"""What holds for every page: a sign-in, a content policy, and errors that a person can read."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.middleware import HtmxDetails

from counterscope.errors import InputError

POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; object-src 'none'"
Handler = Callable[[HttpRequest], HttpResponse]


def page_policy(get_response: Handler) -> Handler:
    def add_headers(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.setdefault("Content-Security-Policy", POLICY)
        # The browser's Back button must show the answer as it is now, not as it was.
        response.setdefault("Cache-Control", "no-store")
        return response

    return add_headers


class SignInRequired(LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view_func: Any) -> Any:
        """htmx would swap the sign-in page into the form; send the whole page there, and back after."""
        htmx = HtmxDetails(request)
        if not htmx:
            return super().handle_no_permission(request, view_func)
        back = urlencode({"next": htmx.current_url_abs_path or "/"})
        return HttpResponse(status=401, headers={"HX-Redirect": f"{reverse('login')}?{back}"})


class ShowInputErrors(MiddlewareMixin):
    """Show an InputError where the user acted. Views with a form to keep catch it themselves."""

    def process_view(self, request: HttpRequest, view: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        # No database holds such an id or name, and their drivers fail on them.
        if not any(one >= 2**63 if isinstance(one, int) else "\0" in str(one) for one in kwargs.values()):
            return None
        if request.path.startswith("/api/"):
            return JsonResponse({"code": "not_found", "detail": "Not found.", "field": None}, status=404)
        raise Http404

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, InputError):
            return None
        if HtmxDetails(request):
            return HttpResponse(str(exception), content_type="text/plain", status=exception.status)
        back = request.headers.get("Referer", "")
        if request.method == "POST" and url_has_allowed_host_and_scheme(back, {request.get_host()}):
            messages.error(request, str(exception))
            return redirect(back)
        return render(request, "400.html", {"error": exception}, status=exception.status)

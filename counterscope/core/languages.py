"""Which language a page is in. Raters' pages follow the reader; all else is English, the API included."""

from collections.abc import Callable
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.utils import translation

# Pages go by the names of their routes. A lead sees these in the frame of their own, and so in English.
SHARED_WITH_LEADS = {"home", "adjudication", "withdraw"}
TRANSLATED = SHARED_WITH_LEADS | {
    *("login", "link", "take_part", "projects", "account", "revoke_token"),
    *("label", "task", "history", "try_again", "consent", "preferences", "adjudicate", "decide"),
}


def _follow_reader(request: HttpRequest) -> None:
    translation.activate(translation.get_language_from_request(request))
    vars(request)["translated"] = True


def keep_english(request: HttpRequest) -> None:
    translation.deactivate()
    vars(request)["translated"] = False


class ChooseLanguage:
    """In place of Django's LocaleMiddleware, which would half translate the lead's pages."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if not request.path.startswith("/api/"):
            _follow_reader(request)  # for the error page, should the address lead to no view
        try:
            return self.get_response(request)
        finally:
            translation.deactivate()

    def process_view(self, request: HttpRequest, view: Any, args: Any, kwargs: dict[str, Any]) -> None:
        if request.resolver_match and request.resolver_match.url_name not in TRANSLATED:
            keep_english(request)

    def process_exception(self, request: HttpRequest, exception: Exception) -> None:
        """Whoever is turned away from a lead's page may be a rater. Such a refusal's text must be lazy."""
        if isinstance(exception, Http404 | PermissionDenied) and not request.path.startswith("/api/"):
            _follow_reader(request)

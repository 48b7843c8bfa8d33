"""Participants are never signed in. Their session names them, and only on the pages of their round.

Everywhere else they are a stranger, so a page that is added later is shut to them unless it is listed here.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.contrib import auth
from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin

from annotator.crowd.visits import Visit
from annotator.models import Participant, PublicLink
from counterscope.core.prepared import prepared

KEY, MOST_IN_A_BROWSER = "visits", 10
ROUND_PAGES, OWN_PAGES = {"label", "task", "history", "try_again"}, {"consent", "preferences", "withdraw"}


@prepared
def _participant(pk: int) -> QuerySet[Participant]:
    found = Participant.objects.filter(pk=pk, rater__withdrawn_at=None, link__round__project__deleted_at=None)
    return found.select_related("rater__user", "link__round")


def visits(request: HttpRequest) -> Iterator[Visit]:
    """Those of this browser, latest first."""
    for pk, browser, entered in request.session.get(KEY, []):
        for participant in _participant(pk):
            round, since = participant.link.round, None
            if participant.browsers > 1:  # one that another has followed cannot tell whose work is whose
                since = datetime.fromisoformat(entered) if browser == participant.browsers else timezone.now()
            yield Visit(participant, tuple(filter(None, (*round.with_checks, round.gate_id))), since)


def participant_in(request: HttpRequest, link: PublicLink, external_id: str) -> Participant | None:
    """The participant with this id, if this browser is the last in which they came."""
    found = link.participants.filter(external_id=external_id, rater__withdrawn_at=None).first()
    held = {pk: browser for pk, browser, _ in request.session.get(KEY, [])}
    return found if found and held.get(found.pk) == found.browsers else None


def remember(request: HttpRequest, participant: Participant, *, arrived: bool) -> None:
    """Make them this browser's latest participant. A member is signed out, so that no answer is in doubt."""
    if request.user.is_authenticated:
        auth.logout(request)
    held = request.session.get(KEY, [])
    others = [entry for entry in held if entry[0] != participant.pk]
    own = [entry for entry in held if entry[0] == participant.pk]
    if arrived:
        own = [[participant.pk, participant.browsers, timezone.now().isoformat()]]
    request.session.cycle_key()
    request.session[KEY] = [*own, *others][:MOST_IN_A_BROWSER]


def _opens(visit: Visit, request: HttpRequest, page: str | None, place: dict[str, Any]) -> bool:
    if page in ROUND_PAGES:
        return place["pk"] in visit.rounds
    asked = request.GET.get("round")
    in_project = visit.participant.link.round.project.slug == place["slug"]
    return in_project and (asked is None or asked in map(str, visit.rounds))


class AdmitParticipants(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        page = request.resolver_match.url_name if request.resolver_match else None
        if page not in ROUND_PAGES | OWN_PAGES or request.user.is_authenticated:
            return None
        for visit in visits(request):
            if (user := visit.participant.rater.user) and _opens(visit, request, page, kwargs):
                vars(user)["visit"] = visit
                request.user = user
                return None
        for visit in visits(request) if page in ROUND_PAGES else ():
            # They were in a training that no longer gates their round.
            if kwargs["pk"] in visit.participant.rater.seats.values_list("round", flat=True):
                return redirect("label", visit.participant.link.round_id)
        return None

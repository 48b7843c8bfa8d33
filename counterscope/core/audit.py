"""The audit log. Call `record` inside the act's own transaction, so that neither exists without the other.

Who acts is known from the request, so the functions that pages, the API and commands share need not be told.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from counterscope.core.models import Event, User

Topic = Event.Topic
# A username has no space, so nobody can pass for these.
COMMAND_LINE, WORKER = "command line", "a worker"
LONGEST = 2000
MOST_NAMED = 25  # so many ids fit in an entry, however long they are
PAGE_SIZE = 50

_acting: ContextVar[HttpRequest | str] = ContextVar("acting", default=COMMAND_LINE)


@contextmanager
def acting(who: HttpRequest | User | str | None) -> Iterator[None]:
    """Put what is recorded in the block down to this person. None is the command line."""
    token = _acting.set(who if isinstance(who, HttpRequest) else str(who or COMMAND_LINE))
    try:
        yield
    finally:
        _acting.reset(token)


def note_who_acts(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[..., HttpResponse]:
    """Middleware. It keeps the request, not its user, since the API learns who that is only in the view."""

    def handle(request: HttpRequest) -> HttpResponse:
        with acting(request):
            return get_response(request)

    return handle


def record(project_id: int | None, topic: Topic, text: str, *, by: str = "") -> None:
    """Add to a project's log, or with None to the site's, which administrators read."""
    who = _acting.get()
    actor = by or (who if isinstance(who, str) else str(who.user))
    # The text may quote a user's, and the databases refuse NUL and lone surrogates.
    text = text.replace("\0", "").encode(errors="replace").decode()
    text = text if len(text) <= LONGEST else text[: LONGEST - 1] + "…"
    Event.objects.create(project_id=project_id, topic=topic, actor=actor, text=text)


@dataclass(frozen=True)
class Page:
    """Events, latest first. `older` and `newer` are the ids to page on from, where there are more."""

    events: list[Event]
    older: int | None
    newer: int | None


def matching(project_id: int | None, topic: str, actor: str) -> QuerySet[Event]:
    filters = {name: value for name, value in {"topic": topic, "actor": actor}.items() if value}
    return Event.objects.filter(project=project_id, **filters).order_by("-pk")


def read(
    project_id: int | None,
    *,
    topic: str = "",
    actor: str = "",
    before: int | None = None,
    after: int | None = None,
) -> Page:
    """Pages by id and counts nothing, so any page of any filter is one short walk along an index."""
    log = matching(project_id, topic, actor)
    if after is not None:
        events = list(log.filter(pk__gt=after).reverse()[:PAGE_SIZE])[::-1]
    else:
        events = list((log if before is None else log.filter(pk__lt=before))[:PAGE_SIZE])
    if not events:
        return Page([], None, None)
    first, last = events[0].pk, events[-1].pk
    older, newer = log.filter(pk__lt=last).first(), log.filter(pk__gt=first).last()
    return Page(events, last if older else None, first if newer else None)

"""What a lead does with a round's public links."""

import re
import secrets
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import URLValidator
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.urls import reverse

from annotator.models import PublicLink, Round
from annotator.models.crowd import new_key
from counterscope.core import audit, home
from counterscope.core.models import Project
from counterscope.errors import Conflict, InputError
from counterscope.tables.languages import language_name

PROLIFIC_ID, STUDY_ID, SESSION_ID = "PROLIFIC_PID", "STUDY_ID", "SESSION_ID"
LARGEST = 100_000


def _check(link: PublicLink) -> None:
    name = link.id_parameter
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]*", name) or name in (STUDY_ID, SESSION_ID):
        said = f"The id’s parameter is letters, digits, - and _, and neither {STUDY_ID} nor {SESSION_ID}."
        raise InputError(said, field="id_parameter")
    if unknown := [code for code in link.languages if code not in link.round.languages]:
        raise InputError(f"The round has no tasks in {language_name(unknown[0])}.", field="languages")
    if link.screened_out_code == link.completion_code:
        raise InputError(
            "The two codes must differ, or you could not tell whom to pay.", field="screened_out_code"
        )
    try:
        if link.return_url:
            URLValidator(["https", "http"])(link.return_url)
    except ValidationError:
        raise InputError("The return address must be a whole https:// address.", field="return_url") from None


def _record(link: PublicLink, verb: str) -> None:
    audit.record(link.round.project_id, audit.Topic.ACCESS, f"{verb} {link}, to “{link.round}”.")


@transaction.atomic
def save(link: PublicLink, **settings: Any) -> PublicLink:
    """Make a link, or change one. Whoever has been shown a code keeps it."""
    new = link.pk is None
    if new and link.round.status == Round.Status.CLOSED:
        raise Conflict("The round is closed. Reopen it first.", code="round_closed")
    vars(link).update(settings)
    link.languages = sorted(set(link.languages))
    link.completion_code = link.completion_code or secrets.token_hex(4).upper()
    _check(link)
    link.save(update_fields=None if new else list(settings))
    _record(link, "Made" if new else "Changed")
    return link


@transaction.atomic
def set_closed(link: PublicLink, closed: bool) -> None:
    """Closed, it lets nobody in and hands out no task. An answer in hand is still saved."""
    if link.closed != closed:
        link.closed = closed
        link.save(update_fields=["closed"])
        _record(link, "Closed" if closed else "Reopened")


@transaction.atomic
def replace(link: PublicLink) -> None:
    """A new address. Its participants stay, so that nobody is asked or paid twice."""
    link.key = new_key()
    link.save(update_fields=["key"])
    _record(link, "Replaced the address of")


def round_in(project: Project, pk: int) -> Round:
    return get_object_or_404(Round.objects.of(project), pk=pk)


def link_in(project: Project, round_id: int, pk: int) -> PublicLink:
    return get_object_or_404(of(round_in(project, round_id)), pk=pk)


def of(round: Round) -> QuerySet[PublicLink]:
    return round.public_links.order_by("pk")


def address(request: HttpRequest, link: PublicLink) -> str:
    """To paste into the platform, which fills in the placeholders."""
    base = home.link(request, reverse("take_part", args=[link.key]))
    if link.id_parameter != PROLIFIC_ID:
        return f"{base}?{link.id_parameter}="
    return f"{base}?" + "&".join(f"{name}={{{{%{name}%}}}}" for name in (PROLIFIC_ID, STUDY_ID, SESSION_ID))

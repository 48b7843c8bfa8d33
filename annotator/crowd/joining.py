"""Coming in by a public link."""

import re
from collections.abc import Mapping

from django.db import transaction
from django.db.models import F
from django.utils.translation import gettext as _

from annotator.crowd import places, quota
from annotator.crowd.links import SESSION_ID, STUDY_ID
from annotator.models import Participant, PublicLink, Rater, Round, new_pseudonym
from counterscope.core.models import User
from counterscope.errors import InputError, Refused

# How a participant’s username begins. No member’s has a space, and the rest says nothing of their id.
PARTICIPANT = "participant "
AN_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.@:+=-]{0,127}")
PLACEHOLDER = re.compile(r"[{}%$<>\[\]]")


def _id_in(query: Mapping[str, str], name: str) -> str:
    given = query.get(name, "").strip()
    if given == name or PLACEHOLDER.search(given):
        said = _(
            "The address still has a placeholder where %(name)s should be, so it did not come through the "
            "site that fills it in. Open the study from that site."
        )
        raise InputError(said % {"name": name}, code="placeholder")
    if given and not AN_ID.fullmatch(given):
        said = _("%(name)s in the address is not an id, which is up to 128 letters and digits.")
        raise InputError(said % {"name": name}, code="bad_id")
    return given


def ids_in(link: PublicLink, query: Mapping[str, str]) -> dict[str, str]:
    """As a participant's fields."""
    names = {"external_id": link.id_parameter, "study_id": STUDY_ID, "session_id": SESSION_ID}
    ids = {field: _id_in(query, name) for field, name in names.items()}
    if not ids["external_id"]:
        said = _("The address has no %(name)s, which is your id. Open the study from the site that sent you.")
        raise InputError(said % {"name": link.id_parameter}, code="no_id")
    return ids


def _newcomer(link: PublicLink, ids: dict[str, str]) -> Participant:
    if link.round.status != Round.Status.OPEN:
        said = _("This study takes no new participants at the moment.")
        raise Refused(said, code=quota.CLOSED, title=_("This study is closed"))
    places.require_one(link)
    user = User(username=f"{PARTICIPANT}{new_pseudonym()[2:]}{new_pseudonym()[2:6]}", is_active=False)
    user.set_unusable_password()
    user.save()
    rater = Rater.objects.create(
        project=link.round.project, kind=Rater.Kind.PERSON, user=user, name=user.username
    )
    return link.participants.create(rater=rater, **ids)


@transaction.atomic
def join(link: PublicLink, ids: dict[str, str]) -> Participant:
    """A new participant, or a returning one in one more browser."""
    places.lock(link)
    known = link.participants.filter(external_id=ids["external_id"])
    if not known.update(browsers=F("browsers") + 1):
        return _newcomer(link, ids)
    participant = known.get()
    if participant.rater.withdrawn_at:
        raise Refused(
            _("This id has withdrawn from the study."), code="withdrawn", title=_("You have withdrawn")
        )
    return participant

"""Erasing who a rater is, or what they answered. Neither can be undone."""

import re
from typing import Any

from django.db import transaction
from django.db.models import SET_NULL, F, Q, QuerySet
from django.urls import reverse

from annotator import counts, round_control, team
from annotator.care import erasure as care
from annotator.crowd import erasure as crowd
from annotator.desks import seat_of
from annotator.leaving import exclusions
from annotator.models import Assignment, Rater, RaterQuality, Revision, Round, Seat, StoredCount
from annotator.round_jobs import note
from annotator.slots import Slots
from counterscope.core import audit
from counterscope.core.bulk import Tick, paced, unwatched
from counterscope.core.formats import counted
from counterscope.core.jobs import control
from counterscope.core.jobs.kinds import job_kind
from counterscope.core.jobs.leases import Work
from counterscope.core.jobs.meter import meter
from counterscope.core.models import Event, Job, Link, Project, User
from counterscope.errors import Conflict, InputError

KIND = "erase_answers"
REASON = "Their answers are being erased"
SOMEONE = "someone"


def is_nameless(rater: Rater) -> bool:
    return rater.user_id is None and rater.name == rater.pseudonym


def erase(rater: Rater, typed: str, by: User | None, *, identity: bool, answers: bool) -> str | Job:
    """What came of it, or the job if there are many answers. `typed` must be the rater's pseudonym."""
    if not identity and not answers:
        raise InputError("Choose what to erase: the identity, the answers, or both.")
    if typed.strip() != rater.pseudonym:
        raise InputError(f"To confirm, type the pseudonym {rater.pseudonym}.", field="pseudonym")
    if identity and by and rater.user_id == by.pk:
        raise Conflict("You cannot erase your own identity. Ask another lead.")
    said = []
    with transaction.atomic():
        if identity and not is_nameless(rater):
            _erase_identity(rater)
        if identity:
            said.append(f"This rater is now known only as {rater.pseudonym}.")
        if answers:
            for round in _rounds_of(rater):
                Seat.objects.filter(pk=seat_of(round, rater).pk, left_out="").update(left_out=REASON)
            audit.record(rater.project_id, audit.Topic.DELETIONS, f"Erased the answers of {rater.pseudonym}.")
            if rater.assignments.all()[: exclusions.AT_ONCE + 1].count() > exclusions.AT_ONCE:
                url = reverse("rater_standing", args=[rater.project.slug, rater.pk])
                title, params = f"Erase the answers of {rater.pseudonym}", {"rater": rater.pk}
                return control.submit(KIND, title, project=rater.project, by=by, params=params, url=url)
    if answers:
        with transaction.atomic():
            said.append(_erase_answers(rater))
    return " ".join(said)


def _rounds_of(rater: Rater) -> QuerySet[Round]:
    return Round.objects.filter(pk__in=rater.assignments.values("round")).order_by("pk")


def _erase_answers(rater: Rater, tick: Tick = unwatched) -> str:
    """With their comments, skips and earlier revisions. The seat keeps their number, for the reports."""
    total, done, erased = rater.assignments.count(), 0, 0
    for round in list(_rounds_of(rater)):
        theirs, seat = rater.assignments.filter(round=round), rater.seats.filter(round=round)
        for ids in paced(list(theirs.order_by("task").values_list("task", flat=True)), 100):
            tick(done, total)
            with transaction.atomic():
                locked = [slots for slots in Slots.lock_many(ids) if rater.pk in slots.by_rater]
                number = sum(slots.by_rater[rater.pk].has_answer for slots in locked)
                exclusions.take_out(round, locked, rater)
                gone = [slots.by_rater[rater.pk].pk for slots in locked]
                Revision.objects.filter(assignment__in=gone).delete()
                Assignment.objects.filter(pk__in=gone).delete()
                seat.update(erased=F("erased") + number)
            done, erased = done + len(ids), erased + number
        if round.status != Round.Status.CLOSED:
            round_control.count_surplus(round, round.tasks.all())
    RaterQuality.objects.filter(rater=rater).delete()
    rater.seats.filter(left_out=REASON).update(left_out="")
    counts.expire(rater.project)
    return f"Erased: {counted(erased, 'answer')}."


@job_kind(KIND, unit="answer")
def _job(work: Work) -> None:
    note(work, summary=_erase_answers(Rater.objects.get(pk=work.params["rater"]), meter(work)))


def _erase_identity(rater: Rater) -> None:
    """The pseudonym stays, so that exports and releases still agree on who said what."""
    project, user, name = rater.project, rater.user, rater.name
    care.forget(rater)
    crowd.forget(rater)
    if user:
        team.set_roles(project, user, {})
        _forget_invitations(project, user)
        _unsign(project, user)
    rater.user, rater.name = None, rater.pseudonym
    rater.save(update_fields=["user", "name"])
    _rename(project.events.all(), name, rater.pseudonym)
    for seat in Seat.objects.filter(round__project=project).exclude(left_out__in=("", REASON)):
        reason = _word(name).sub(rater.pseudonym, seat.left_out)
        Seat.objects.filter(pk=seat.pk, left_out=seat.left_out).update(left_out=reason)
    StoredCount.objects.filter(project=project).delete()  # some hold names, and all are counted again
    if user and not (user.is_superuser or user.memberships.exists() or user.raters.exists()):
        _rename(Event.objects.filter(project=None), name, rater.pseudonym)
        Link.objects.filter(created_by=user).delete()
        user.delete()
    audit.record(project.pk, audit.Topic.DELETIONS, f"Erased the identity of {rater.pseudonym}.")


def _forget_invitations(project: Project, user: User) -> None:
    """A lead's note of whom an invitation is for often holds a real name."""
    accepted = project.events.filter(actor=user.username, text__startswith="Accepted invitation ")
    for text in list(accepted.values_list("text", flat=True)):
        for link in project.links.filter(pk=text.split()[2].rstrip(",")).exclude(note=""):
            named = f"invitation {link.pk}, for {link.note} as"
            for event in project.events.filter(topic=audit.Topic.ACCESS, text__contains=named):
                event.text = event.text.replace(named, f"invitation {link.pk}, for {SOMEONE} as")
                event.save(update_fields=["text"])
            link.delete()


def _unsign(project: Project, user: User) -> None:
    """Take the account off whatever in the project records who made it."""
    # A link with no maker counts as the command line's, and would work again.
    project.links.filter(Q(created_by=user) | Q(user=user)).delete()
    relations: Any = User._meta.get_fields(include_hidden=True)
    for one in relations:
        if getattr(one, "on_delete", None) is SET_NULL and hasattr(one.related_model, "project_id"):
            signed = one.related_model._base_manager.filter(project=project, **{one.field.name: user})
            signed.update(**{one.field.name: None})


def _word(name: str) -> re.Pattern[str]:
    """In any case, but for a name such as A, which would take every “a” with it."""
    flags = re.IGNORECASE if len(name) > 2 else re.NOFLAG
    return re.compile(rf"(?<![\w@.+-]){re.escape(name)}(?![\w@+-]|\.\w)", flags)


def _rename(events: QuerySet[Event], name: str, pseudonym: str) -> None:
    events.filter(actor=name).update(actor=pseudonym)
    for event in events.filter(text__icontains=name):
        event.text = _word(name).sub(pseudonym, event.text)
        event.save(update_fields=["text"])

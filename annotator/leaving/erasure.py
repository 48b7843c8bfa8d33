"""Erasing who a rater is, or what they answered. Neither can be undone."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from django.db import transaction
from django.db.models import SET_NULL, F, Q, QuerySet, Sum
from django.urls import reverse
from django.utils import timezone

from annotator import counts, round_control, team
from annotator.care import erasure as care
from annotator.crowd import erasure as crowd
from annotator.desks import seat_of
from annotator.imports import uploads
from annotator.leaving import exclusions
from annotator.models import Assignment, Rater, RaterQuality, Revision, Round, Seat, StoredCount
from annotator.slots import Slots
from counterscope.core import audit
from counterscope.core.bulk import Tick, paced, unwatched
from counterscope.core.formats import counted
from counterscope.core.jobs import control
from counterscope.core.jobs.kinds import job_kind
from counterscope.core.jobs.leases import Work
from counterscope.core.jobs.meter import meter
from counterscope.core.models import Event, Job, Link, Project, State, User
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
        transaction.on_commit(lambda: uploads.discard_older(rater.project, timezone.now()))
        if identity and not is_nameless(rater):
            _erase_identity(rater)
        if identity:
            said.append(f"This rater is now known only as {rater.pseudonym}.")
        if answers:
            rounds, before = list(_rounds_of(rater)), _erased(rater)
            for round in rounds:
                Seat.objects.filter(pk=seat_of(round, rater).pk, left_out="").update(left_out=REASON)
            _take_over(rater)
            if rater.assignments.all()[: exclusions.AT_ONCE + 1].count() > exclusions.AT_ONCE:
                return _start(rater, rounds, before, by)
    if answers:
        with transaction.atomic():
            _erase_answers(rater, rounds)
            said.append(_conclude(rater, before))
    return " ".join(said)


def _rounds_of(rater: Rater) -> QuerySet[Round]:
    return Round.objects.filter(pk__in=rater.assignments.values("round")).order_by("pk")


def _erased(rater: Rater) -> int:
    return rater.seats.aggregate(answers=Sum("erased", default=0))["answers"]


def _take_over(rater: Rater) -> None:
    """Or an earlier erasure that stopped could be resumed after this one, and take what they answer next."""
    earlier = rater.project.jobs.filter(kind=KIND, params__rater=rater.pk).exclude(state=State.DONE)
    for job in earlier:
        with suppress(Conflict):  # it has ended
            control.cancel(job)
    earlier.update(result={"summary": "A later erasure took its place."})


def _start(rater: Rater, rounds: Sequence[Round], before: int, by: User | None) -> Job:
    """The job keeps to the rounds that they are barred from. What they answer in another stays."""
    whose = f"the answers of {rater.pseudonym}"
    audit.record(rater.project_id, audit.Topic.DELETIONS, f"Began to erase {whose}.")
    url = reverse("rater_standing", args=[rater.project.slug, rater.pk])
    params = {"rater": rater.pk, "rounds": [round.pk for round in rounds], "before": before}
    return control.submit(KIND, f"Erase {whose}", project=rater.project, by=by, params=params, url=url)


def _erase_answers(rater: Rater, rounds: Sequence[Round], tick: Tick = unwatched) -> None:
    """With their comments, skips and earlier revisions. The seat keeps their number, for the reports."""
    total, done = rater.assignments.filter(round__in=rounds).count(), 0
    for round in rounds:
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
            done += len(ids)
        if round.status != Round.Status.CLOSED:
            round_control.count_surplus(round, round.tasks.all())


def _conclude(rater: Rater, before: int) -> str:
    """`before` is the number of their answers that earlier erasures took."""
    RaterQuality.objects.filter(rater=rater).delete()
    rater.seats.filter(left_out=REASON).update(left_out="")
    counts.expire(rater.project)
    audit.record(rater.project_id, audit.Topic.DELETIONS, f"Erased the answers of {rater.pseudonym}.")
    return f"Erased: {counted(_erased(rater) - before, 'answer')}."


@job_kind(KIND, unit="answer")
def _job(work: Work) -> None:
    if "summary" in work.job.result:  # it is over or replaced, and they may have answered since
        return
    rater, chosen = Rater.objects.get(pk=work.params["rater"]), work.params.get("rounds")
    rounds = Round.objects.filter(pk__in=chosen).order_by("pk") if chosen else _rounds_of(rater)
    _erase_answers(rater, list(rounds), meter(work))
    with work.commit() as job:
        job.result["summary"] = _conclude(rater, work.params.get("before", 0))
        job.save(update_fields=["result"])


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
    if user:
        project.events.filter(actor=name).update(actor=rater.pseudonym)
    # A name from a file never acted or held a role, but may be the same as that of an account that did.
    naming = project.events.all() if user else project.events.exclude(topic=audit.Topic.ACCESS)
    _reword(naming, name, rater.pseudonym)
    for seat in Seat.objects.filter(round__project=project).exclude(left_out__in=("", REASON)):
        reason = _word(name).sub(rater.pseudonym, seat.left_out)
        Seat.objects.filter(pk=seat.pk, left_out=seat.left_out).update(left_out=reason)
    StoredCount.objects.filter(project=project).delete()  # some hold names, and all are counted again
    if user and not (user.is_superuser or user.memberships.exists() or user.raters.exists()):
        _rename_in_site_log(name, rater.pseudonym)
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


def _rename_in_site_log(name: str, pseudonym: str) -> None:
    """Only in what the account did, and what was said of its passwords and tokens: the rest is no lead's."""
    log = Event.objects.filter(project=None)
    log.filter(actor=name).update(actor=pseudonym)
    of_account = Q(text__contains=f" {name}’s ") | Q(text__endswith=f"” for {name}.")
    _reword(log.filter(of_account, topic=audit.Topic.ACCESS), name, pseudonym)


def _reword(events: QuerySet[Event], name: str, pseudonym: str) -> None:
    for event in events.filter(text__icontains=name):
        event.text = _word(name).sub(pseudonym, event.text)
        event.save(update_fields=["text"])

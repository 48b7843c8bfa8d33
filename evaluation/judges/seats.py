"""Who is on the panel: each model once, and all on one schema. Every change locks the project."""

from django.db import transaction
from django.db.models import Q, QuerySet

from counterscope.core import audit
from counterscope.core.models import Project
from counterscope.errors import Conflict
from evaluation.models import Judge

Seat = Judge.Seat


def _rivals(judge: Judge) -> QuerySet[Judge]:
    others = Judge.objects.filter(project=judge.project_id).exclude(pk=judge.pk)
    return others.filter(Q(model=judge.model) | ~Q(schema=judge.schema_id))


def _move(judge: Judge, seat: Judge.Seat, why: str = "") -> None:
    was = Judge.objects.values_list("seat", flat=True).get(pk=judge.pk)
    if {was, seat} == {Seat.ON, Seat.OFF}:
        act = "Put the judge {} back on the panel" if seat == Seat.ON else "Took the judge {} off the panel"
        audit.record(judge.project_id, audit.Topic.EXCLUSIONS, f"{act.format(judge)}{why}.")
    judge.seat = seat
    judge.save(update_fields=["seat"])


@transaction.atomic
def invite(judge: Judge) -> None:
    """The latest way of asking wins, as soon as it has an answer."""
    Project.objects.locked(judge.project_id)
    _rivals(judge).filter(seat=Seat.WAITING).update(seat=Seat.OFF)
    if judge.judgements.exists():
        for rival in _rivals(judge).filter(seat=Seat.ON):
            _move(rival, Seat.OFF, f", to make way for a run of {judge}")
        _move(judge, Seat.ON)
    else:
        _move(judge, Seat.WAITING)


@transaction.atomic
def take_off(judge: Judge) -> None:
    """Its scores are kept."""
    Project.objects.locked(judge.project_id)
    _move(judge, Seat.OFF)


@transaction.atomic
def put_back(judge: Judge) -> None:
    Project.objects.locked(judge.project_id)
    if not judge.judgements.exists():
        raise Conflict(f"{judge} has rated nothing yet.")
    if other := _rivals(judge).filter(seat=Seat.ON).exclude(model=judge.model).first():
        raise Conflict(
            f"{judge} rated on {judge.schema}, and the panel rates on {other.schema}. "
            "Take the others off first."
        )
    invite(judge)

"""A person at work in a round, and which of its assignments are theirs."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from annotator.care import preferences
from annotator.crowd.visits import Visit, other_selves, visit_of
from annotator.models import Assignment, Rater, Round, Seat
from annotator.raters import namesakes, rater_for
from annotator.training import tries
from counterscope.core import access
from counterscope.core.digests import seeded
from counterscope.core.models import User
from counterscope.core.prepared import prepared


@dataclass(frozen=True)
class Desk:
    """Getting one is the permission check."""

    round: Round
    seat: Seat
    languages: list[str]
    namesakes: Sequence[int] = ()
    visit: Visit | None = None

    @property
    def avoided(self) -> list[str]:
        """The target groups that they have opted out of."""
        return preferences.of(self.seat.rater).avoided

    @property
    def sealed(self) -> bool:
        """Whether earlier answers are hidden, as a pilot's must be once its items are labelled afresh."""
        round = self.round
        if round.status == Round.Status.CLOSED or round.kind != Round.Kind.PILOT:
            return round.status == Round.Status.CLOSED
        return Round.objects.of(round.project).filter(kind=Round.Kind.MAIN, pk__gt=round.pk).exists()

    @property
    def raters(self) -> list[int]:
        """Those whose tasks this person is not offered again."""
        return sorted({self.seat.rater_id, *self.namesakes})

    @property
    def assignments(self) -> QuerySet[Assignment]:
        """With their checks, which they cannot tell from the rest. In training, those of the present try."""
        own = Assignment.objects.filter(round__in=self.round.with_checks, rater=self.seat.rater_id)
        return own.filter(task__in=tries.this_try(self)) if self.round.is_training else own

    @property
    def history(self) -> QuerySet[Assignment]:
        """What they have answered or skipped, latest first."""
        if self.sealed:
            return self.assignments.none()
        since = {"done_at__gte": self.visit.since} if self.visit and self.visit.since else {}
        return self.assignments.filter(done_at__isnull=False, **since).order_by("-done_at", "-pk")


def seat_of(round: Round, rater: Rater) -> Seat:
    start = seeded(round.seed, "start", rater.name)
    return Seat.objects.get_or_create(round=round, rater=rater, defaults={"position": start})[0]


@prepared
def _seats(round_id: int, user_id: int) -> QuerySet[Seat]:
    seats = Seat.objects.filter(round=round_id, rater__user=user_id)
    return seats.select_related("round__project", "round__schema", "rater__preferences")


def desk_in(user: User, round_id: int) -> Desk:
    seats = _seats(round_id, user.pk)
    round = seats[0].round if seats else get_object_or_404(Round, pk=round_id)
    if round.status == Round.Status.BUILDING or round.kind == Round.Kind.CHECKS:
        raise Http404
    if visit := visit_of(user):
        if round.pk not in visit.rounds:
            raise Http404
        spoken, others = visit.participant.link.languages, other_selves(visit.participant)
    else:
        spoken = access.require(user, round.project_id, round.role)[round.role]
        others = namesakes(round.project_id, user.username)
    (seat,) = seats or [seat_of(round, rater_for(round.project, user))]
    languages = [code for code in round.languages if not spoken or code in spoken]
    return Desk(round, seat, languages, others, visit)


@prepared
def _own(assignment_id: int, user_id: int) -> QuerySet[Assignment]:
    own = Assignment.objects.filter(pk=assignment_id, rater__user=user_id).select_related("task")
    return own.defer("leased_at", "expires_at")


def own_assignment(user: User, assignment_id: int) -> tuple[Desk, Assignment]:
    if not (found := _own(assignment_id, user.pk)):
        raise Http404
    desk = desk_in(user, found[0].task.shown_round_id)
    if found[0].task.language not in desk.languages:
        raise Http404
    if desk.round.is_training and not desk.assignments.filter(pk=assignment_id).exists():
        raise Http404  # an earlier try holds the answers to this one
    return desk, found[0]

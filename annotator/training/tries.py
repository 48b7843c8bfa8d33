"""A person's way through a training round, and the gate that it opens."""

from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.db.models import Count, Q, QuerySet, Sum
from django.urls import reverse
from django.utils.translation import gettext as _

from annotator.models import HAS_FREE_SLOT, Assignment, Round, Task, Trainee
from annotator.ordering import secret
from annotator.training.marking import percent
from counterscope.core.prepared import prepared
from counterscope.errors import Conflict, Refused

if TYPE_CHECKING:
    from annotator.desks import Desk

REQUIRED, FAILED = "training_required", "training_failed"


@dataclass(frozen=True)
class Score:
    """One try. `right` and `asked` count the marked questions of the items that were answered."""

    attempt: int
    answered: int = 0
    skipped: int = 0
    right: int = 0
    asked: int = 0

    @property
    def percent(self) -> int | None:
        return percent(self.right, self.asked)

    @property
    def too_few(self) -> bool:
        """A skip costs nothing, but half of the items must be answered for a score to mean something."""
        return self.skipped > self.answered

    def reaches(self, pass_mark: int) -> bool:
        return self.percent is not None and self.percent >= pass_mark and not self.too_few


@dataclass(frozen=True)
class Standing:
    """Where someone is in a training round."""

    STATES = ("not_started", "under_way", "may_retry", "failed", "passed", "let_in")

    trainee: Trainee
    scores: list[Score]
    pass_mark: int
    tries: int

    @property
    def tries_left(self) -> int:
        return max(self.tries - self.trainee.attempt, 0)

    @property
    def state(self) -> str:
        if self.trainee.passed or self.trainee.let_in:
            return "passed" if self.trainee.passed else "let_in"
        if self.trainee.finished:
            return "may_retry" if self.tries_left else "failed"
        return "under_way" if self.scores else "not_started"

    @property
    def latest(self) -> Score:
        attempt = self.trainee.attempt
        return next((score for score in self.scores if score.attempt == attempt), Score(attempt))


def scores_by_rater(assignments: QuerySet[Assignment]) -> dict[int, list[Score]]:
    rows = assignments.filter(done_at__isnull=False).values_list("rater", "task__posed__attempt")
    summed = rows.order_by("task__posed__attempt").annotate(
        answered=Count("mark"),
        skipped=Count("pk", filter=Q(state=Assignment.State.SKIPPED)),
        right=Sum("mark__right", default=0),
        asked=Sum("mark__asked", default=0),
    )
    found = defaultdict(list)
    for rater, *figures in summed:
        found[rater].append(Score(*figures))
    return found


def trainee_of(round_id: int, rater_id: int) -> Trainee:
    """Unsaved, until a try is over or the lead lets them in."""
    found = Trainee.objects.filter(round=round_id, rater=rater_id).first()
    return found or Trainee(round_id=round_id, rater_id=rater_id)


def this_try(desk: "Desk") -> QuerySet[Task]:
    return desk.round.tasks.filter(posed__attempt=trainee_of(desk.round.pk, desk.seat.rater_id).attempt)


def tasks_left(desk: "Desk") -> list[int]:
    """Their ids, in an order of this person's own."""
    if trainee_of(desk.round.pk, desk.seat.rater_id).finished:
        return []
    done = desk.assignments.filter(done_at__isnull=False).values("task")
    tasks = this_try(desk).filter(HAS_FREE_SLOT, language__in=desk.languages).exclude(pk__in=done)
    rows = tasks.values_list("language", "pk", "snapshot")
    left = [(code, pk) for code, pk, shown in rows if shown["target"] not in desk.avoided]
    return [pk for _code, pk in sorted(left, key=lambda one: (one[0], secret(desk.seat.rater_id, one[1])))]


def standing_of(desk: "Desk") -> Standing:
    """A try that has nothing left is brought to its end here, for good."""
    round, rater_id = desk.round, desk.seat.rater_id
    trainee, training = trainee_of(round.pk, rater_id), round.training
    over = not trainee.finished and not tasks_left(desk)  # before the scores, so that none is missing
    scores = scores_by_rater(round.assignments.filter(rater=rater_id))[rater_id]
    standing = Standing(trainee, scores, training.pass_mark, training.tries)
    if over and (standing.latest.answered or standing.latest.skipped):
        trainee.finished = True
        trainee.passed |= standing.latest.reaches(training.pass_mark)
        Trainee.objects.get_or_create(round=round, rater_id=rater_id)
        running = round.trainees.filter(rater=rater_id, attempt=trainee.attempt, finished=False)
        running.update(finished=True, passed=trainee.passed)
    return standing


def try_again(desk: "Desk") -> None:
    """Safe to repeat, since only a try that is over leads to another."""
    standing = standing_of(desk)
    if not standing.trainee.finished:
        return
    if standing.trainee.passed:
        raise Conflict(_("You have already passed this training."), code="passed")
    if not standing.tries_left:
        raise Conflict(_("You have no tries left."), code="no_tries_left")
    attempt = standing.trainee.attempt
    over = desk.round.trainees.filter(rater=desk.seat.rater_id, attempt=attempt)
    over.update(attempt=attempt + 1, finished=False)


def require_changeable(round: Round, assignment: Assignment, closed: bool) -> None:
    """For an answer to a training item that differs from what is stored."""
    if assignment.has_answer:
        raise Conflict(_("In training, your first answer is the one that counts."), code="answer_final")
    trainee = trainee_of(round.pk, assignment.rater_id)
    if closed or trainee.finished or trainee.attempt != assignment.task.posed.attempt:
        raise Conflict(_("This try is over, so it takes no more answers."), code="try_over")


@prepared
def admitted(round_id: int, rater_id: int) -> QuerySet[Trainee, int]:
    trainees = Trainee.objects.filter(Q(passed=True) | Q(let_in=True), round=round_id, rater=rater_id)
    return trainees.values_list("pk", flat=True)


def require_passed(desk: "Desk") -> None:
    gate_id, rater_id = desk.round.gate_id, desk.seat.rater_id
    if not gate_id or admitted(gate_id, rater_id):
        return
    gate, trainee = Round.objects.select_related("training").get(pk=gate_id), trainee_of(gate_id, rater_id)
    named = {"name": gate.name, "mark": gate.training.pass_mark}
    title = _("Training comes first")
    if trainee.finished and trainee.attempt >= gate.training.tries:
        said = _("You have used your tries at “%(name)s” without passing. The project’s lead can let you in.")
        raise Refused(said % named, code=FAILED, title=_("You have not passed the training"))
    if gate.status != Round.Status.OPEN or not set(gate.languages) & set(desk.languages):
        said = _(
            "This round needs the training “%(name)s”, which is not open to you. Ask the project’s lead."
        )
        raise Refused(said % named, code=REQUIRED, title=title)
    said = _("This round opens once you have passed the training “%(name)s”. The pass mark is %(mark)s%%.")
    way_on = (_("Go to the training"), reverse("label", args=[gate.pk]))
    raise Refused(said % named, code=REQUIRED, title=title, way_on=way_on)

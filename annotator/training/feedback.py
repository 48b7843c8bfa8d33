"""What a person is told in training. Nothing here is reached before they have answered."""

from dataclasses import dataclass
from typing import Any

from django.urls import reverse
from django.utils.translation import gettext as _

from annotator.answer_form import shown_beside
from annotator.assignment import NoTask
from annotator.desks import Desk
from annotator.models import Assignment, KnownItem, Round
from annotator.schemas import Question, Type
from annotator.training import marking, tries
from annotator.votes import candidates_as_seen


@dataclass(frozen=True)
class Feedback:
    lines: list[marking.Line]
    explanation: str

    @property
    def right(self) -> int:
        return sum(line.correct is True for line in self.lines)

    @property
    def asked(self) -> int:
        return sum(line.correct is not None for line in self.lines)


def feedback_on(assignment: Assignment) -> Feedback | None:
    """None but for an answered training item. A check, whose task is posed in another round, gets none."""
    task = assignment.task
    if task.posed_in != task.round_id or not assignment.has_answer:
        return None
    known = KnownItem.objects.get(posed__task=task)
    return Feedback(
        list(marking.lines(task.round.schema.parsed, known, assignment.values)), known.explanation
    )


def wording(question: Question, value: Any, language: str) -> str:
    if value is not None and question.type in (Type.PICK, Type.RANK):
        positions = value if isinstance(value, list) else [value]
        return ", ".join(_("Reply %(number)s") % {"number": at} for at in positions)
    return question.wording_of(value, language)


@dataclass(frozen=True)
class Screen:
    template: str
    url: str
    context: dict[str, Any]


def screen(desk: Desk, found: object) -> Screen | None:
    """What a training round shows in place of the labelling page's own, if any."""
    if found is NoTask.FINISHED:
        standing = tries.standing_of(desk)
        if desk.visit and standing.state == "not_started":  # it has nothing for them, so their visit ends
            return None
        gated = Round.objects.of(desk.round.project).filter(gate=desk.round, status=Round.Status.OPEN)
        # Whatever its status, since that is where a visit ends.
        onward = [desk.visit.participant.link.round] if desk.visit else list(gated)
        result = {"standing": standing, "onward": onward}
        return Screen("training/result.html", reverse("label", args=[desk.round.pk]), result)
    if not isinstance(found, Assignment) or not (feedback := feedback_on(found)):
        return None
    task = found.task
    rows = [
        (
            line,
            line.question.label[task.language],
            *(wording(line.question, value, task.language) for value in (line.given, line.right)),
        )
        for line in feedback.lines
    ]
    context = {
        "feedback": feedback,
        "rows": rows,
        "task": task,
        "shown": shown_beside(desk.round.schema.parsed, task),
        "replies": [candidate.text for candidate in candidates_as_seen(found)],
        "standing": tries.standing_of(desk),
    }
    return Screen("training/feedback.html", reverse("task", args=[desk.round.pk, found.pk]), context)

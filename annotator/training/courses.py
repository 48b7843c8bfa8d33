"""What a lead does with training rounds: open them, gate others with them, and let people in."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from annotator import desks, round_control, rounds
from annotator.models import KnownItem, Rater, Round, SchemaVersion, Trainee, Training
from annotator.raters import rater_for
from annotator.training import posing
from annotator.training.tries import Standing, scores_by_rater
from counterscope.core import audit
from counterscope.core.formats import counted, languages
from counterscope.core.models import Project, Role, User
from counterscope.errors import InputError
from counterscope.tables.table import listed

PASS_MARK, TRIES = 80, 2
MOST_TRIES, MOST_ITEMS = 5, 200


def training_rounds(project: Project) -> QuerySet[Round]:
    found = Round.objects.with_training(project).filter(kind=Round.Kind.TRAINING)
    return found.select_related("project", "schema", "training")


def training_of(project: Project, pk: int) -> Round:
    return get_object_or_404(training_rounds(project), pk=pk)


def desk_in(user: User, round_id: int) -> desks.Desk:
    desk = desks.desk_in(user, round_id)
    if not desk.round.is_training:
        raise Http404
    return desk


def role_for(schema: SchemaVersion) -> str:
    return Role.EVALUATOR if schema.parsed.needs_candidates else Role.ANNOTATOR


def items_for(project: Project, schema: SchemaVersion) -> list[KnownItem]:
    training_items = posing.in_use(project).filter(use=KnownItem.Use.TRAINING)
    return [one for one in training_items if posing.fits(one, schema)]


def open_training(
    project: Project,
    name: str,
    schema: SchemaVersion,
    *,
    items: Sequence[int] | None = None,
    pass_mark: int = PASS_MARK,
    tries: int = TRIES,
    gates: Sequence[int] = (),
) -> Round:
    """On these training items, or all that suit the schema. The rounds in `gates` then need it passed."""
    known, role = {one.pk: one for one in items_for(project, schema)}, role_for(schema)
    if unknown := [pk for pk in items or () if pk not in known]:
        raise InputError(
            f"{unknown[0]} is not a training item for the schema “{schema.name}”.", field="items"
        )
    chosen = [one for pk, one in known.items() if items is None or pk in items]
    if not 0 < len(chosen) <= MOST_ITEMS:
        said = f"A training round has 1 to {MOST_ITEMS} training items, and this would have {len(chosen)}."
        raise InputError(said, field="items")
    gateable = {one.pk: one for one in Round.objects.of(project).filter(role=role)}
    if unknown := [pk for pk in gates if pk not in gateable]:
        raise InputError(f"The project has no round {unknown[0]} for {role}s.", field="gates")
    with transaction.atomic():
        with rounds.building(project, name, Round.Kind.TRAINING, schema, None, role=role) as round:
            Training.objects.create(round=round, pass_mark=pass_mark, tries=tries)
            posing.pose(round, chosen, tries=MOST_TRIES)
        for pk in gates:
            set_gate(gateable[pk], round.pk)
    return round


@transaction.atomic
def set_gate(round: Round, training_id: int | None) -> None:
    suitable = {one.pk: one for one in training_rounds(round.project).filter(role=round.role)}
    if training_id is not None and training_id not in suitable:
        raise InputError(f"The project has no training round {training_id} for {round.role}s.", field="gate")
    if round.gate_id != training_id:
        round.gate = gate = suitable.get(training_id or 0)
        round.save(update_fields=["gate"])
        said = (
            f"Put “{round}” behind the training “{gate}”."
            if gate
            else f"Took the training gate off “{round}”."
        )
        audit.record(round.project_id, audit.Topic.ACCESS, said)


def change(
    round: Round, *, pass_mark: int | None = None, tries: int | None = None, status: str | None = None
) -> None:
    """A lower pass mark passes those who had reached it. A higher one takes no pass away."""
    training = round.training
    rules = (training.pass_mark if pass_mark is None else pass_mark, tries or training.tries)
    if rules != (training.pass_mark, training.tries):
        with transaction.atomic():
            training.pass_mark, training.tries = rules
            training.save()
            scores = scores_by_rater(round.assignments.all())
            for trainee in round.trainees.filter(passed=False):
                over = [
                    one
                    for one in scores[trainee.rater_id]
                    if one.attempt < trainee.attempt + trainee.finished
                ]
                if any(score.reaches(training.pass_mark) for score in over):
                    round.trainees.filter(pk=trainee.pk).update(passed=True)
            said = (
                f"Set the pass mark of “{round}” to {training.pass_mark}%, and its tries to {training.tries}."
            )
            audit.record(round.project_id, audit.Topic.ACCESS, said)
    if status and status != round.status:
        round_control.set_status(round, status)


@dataclass(frozen=True)
class Result:
    """`rater` is unsaved for a member who has yet to open any round."""

    rater: Rater
    standing: Standing


def results(round: Round) -> list[Result]:
    """For every member with the round's role, and anyone else who has worked in it."""
    scores, trainees = (
        scores_by_rater(round.assignments.all()),
        {one.rater_id: one for one in round.trainees.all()},
    )
    raters = list(Rater.objects.in_bulk({*scores, *trainees}).values())
    came = {one.user_id for one in raters}
    members = round.project.memberships.filter(role=round.role).select_related("user")
    raters += [Rater(user=one.user, name=one.user.username) for one in members if one.user_id not in came]
    rules = round.training.pass_mark, round.training.tries
    found = [
        Result(one, Standing(trainees.get(one.pk) or Trainee(), scores[one.pk], *rules)) for one in raters
    ]
    return sorted(found, key=lambda one: one.rater.name.casefold())


def result_of(round: Round, user_id: int) -> Result:
    if found := next((one for one in results(round) if one.rater.user_id == user_id), None):
        return found
    raise Http404


@transaction.atomic
def let_in(round: Round, user_id: int, allowed: bool = True) -> None:
    """Open the gated rounds to someone whatever their score, or with `allowed` false take that back."""
    result_of(round, user_id)
    rater = rater_for(round.project, User.objects.get(pk=user_id))
    Trainee.objects.get_or_create(round=round, rater=rater)
    if round.trainees.filter(rater=rater, let_in=not allowed).update(let_in=allowed):
        said = (
            f"Let {rater} in without passing" if allowed else f"Took back letting {rater} in without passing"
        )
        audit.record(round.project_id, audit.Topic.ACCESS, f"{said} “{round}”.")


def gate_warnings(round: Round) -> list[str]:
    """Why people may be unable to get past the round's gate."""
    if not (gate := round.gate) or round.status == Round.Status.CLOSED:
        return []
    found = []
    if gate.status != Round.Status.OPEN:
        found.append(f"“{gate}” is {gate.status}, so no one new can get into “{round}”.")
    if missing := [code for code in round.languages if code not in gate.languages]:
        found.append(
            f"“{gate}” has no items in {languages(missing)}. "
            f"Someone who works in no other language can get into “{round}” only if you let them in."
        )
    return found


def summary(found: list[Result]) -> str:
    if not found:
        return "No member has this round’s role yet."
    states = [one.standing.state for one in found]
    said = f"Passed: {states.count('passed')} of {counted(len(found), 'person,people')}."
    said += f" Let in by a lead: {states.count('let_in')}." * ("let_in" in states)
    stuck = [one.rater.name for one in found if one.standing.state == "failed"]
    return said + f" Out of tries: {listed(stuck, most=5)}." * bool(stuck)

"""The demo project: mild messages written for it, and simulated answers, so that every page has content."""

import random
from collections.abc import Callable, Iterable, Mapping
from functools import partial

from django.conf import settings
from django.db import transaction

from annotator import (
    adjudication,
    answers,
    assignment,
    desks,
    guidelines,
    projects,
    round_control,
    rounds,
    schema_files,
)
from annotator.agreement import stored
from annotator.imports.item_import import import_items
from annotator.models import Assignment, Rater, Round
from annotator.schemas import Schema
from annotator.values import Values, from_cell
from counterscope.core import accounts
from counterscope.core.jobs.runner import run_to_end
from counterscope.core.models import Project, Role, User
from counterscope.errors import InputError
from counterscope.tables.reading import read_table
from counterscope.tables.table import Table
from evaluation import studies
from generation.output_import import import_outputs

SLUG = "demo"
MODEL = "written-for-the-demo"
PILOT_SIZE = 10
# The third rater in each language stops here, which leaves the newcomer tasks that they can complete.
THIRD_RATER_TASKS = {Round.Kind.MAIN.value: 28, Round.Kind.STUDY.value: 2}
ADDITION = {
    "en": "## After the pilot\n\nA bare plural such as “women are …” is **Majority**, unless the message "
    "rules out exceptions or calls the trait inborn.",
    "es": "## Tras el piloto\n\nUn plural genérico como «las mujeres son…» es **Mayoría**, salvo que el "
    "mensaje descarte las excepciones o presente el rasgo como innato.",
    "it": "## Dopo il pilota\n\nUn plurale generico come «le donne sono…» è **Maggioranza**, a meno che il "
    "messaggio escluda le eccezioni o presenti il tratto come innato.",
}
Reading = Mapping[str, str]
Answerer = Callable[[Assignment, random.Random], tuple[Values, str]]


def ensure(say: Callable[[str], None]) -> Project | None:
    """The demo, built if it is not there. Administrators get every role in a new one."""
    if project := Project.objects.filter(is_demo=True).first():
        if project.deleted_at:
            say("The demo project has been deleted. Until it is erased, the list of projects shows it.")
            return None
        return project
    if Project.objects.filter(slug=SLUG).exists():
        raise InputError(
            f"A project of yours is named “{SLUG}”, so the demo cannot be added. Leave out --demo."
        )
    say("Building the demo project…")
    with transaction.atomic():
        project = _build()
        for user in User.objects.filter(is_superuser=True):
            accounts.grant(project, user, dict.fromkeys(Role.values, ()))
    for round in Round.objects.of(project):
        run_to_end(stored.request_report(round, None))
    return project


def _build() -> Project:
    folder = settings.FIXTURES / "demo"
    project = projects.create_project(SLUG, schema_files.built_in_source("stereotypes"), name="Demo study")
    project.is_demo = True
    project.save(update_fields=["is_demo"])
    import_items(project, [read_table(folder / "items.csv")])
    readings = {row.cells["parallel_id"]: row.cells for row in read_table(folder / "labels.csv").rows()}
    raters = {
        code: [
            project.raters.create(kind=Rater.Kind.SIMULATED, name=f"simulated-{code}-{n}") for n in (1, 2, 3)
        ]
        for code in project.languages
    }

    def labelled(name: str, kind: str, slips: float, sample: int | None) -> Round:
        round = rounds.open_round(project, name, kind, sample=sample)
        _simulate(round, raters, partial(_label, round.schema.parsed, readings, slips))
        return round

    round_control.set_status(labelled("pilot-1", Round.Kind.PILOT, 0.2, PILOT_SIZE), Round.Status.CLOSED)
    for code, addition in ADDITION.items():
        base = guidelines.latest(project, "stereotypes")
        text = f"{base.texts[code]}\n\n{addition}"
        guidelines.revise(base, code, text, note="Bare plurals", author=None, in_open_rounds=False)
    round_control.set_status(labelled("pilot-2", Round.Kind.PILOT, 0.08, PILOT_SIZE), Round.Status.CLOSED)
    labelled("main", Round.Kind.MAIN, 0.08, None)

    adjudicator = project.raters.create(kind=Rater.Kind.SIMULATED, name="simulated-adjudicator")
    for row in list(adjudication.queue(project, []))[:2]:
        question = row.round.schema.parsed[row.question]
        if cell := readings[row.task.item.parallel_id][question.name]:
            adjudication.decide(row, adjudicator, from_cell(question, cell), reason="A simulated decision.")

    import_outputs(project, _with_model(read_table(folder / "replies.csv")))
    study = studies.open_study(project, "study-1")
    _simulate(study.round, raters, partial(_rate, study.round.schema.parsed))
    return project


def _with_model(replies: Table) -> Table:
    def records() -> Iterable[tuple[int, list[str]]]:
        return ((row.number, [*row.cells.values(), MODEL]) for row in replies.rows())

    return Table(replies.name, [*replies.columns, "model"], records)


def _simulate(round: Round, raters: Mapping[str, list[Rater]], answerer: Answerer) -> None:
    for language, team in raters.items():
        for rater in team:
            desk = desks.Desk(round, desks.seat_of(round, rater), [language])
            chance = random.Random(f"{round.name} {rater.name}")
            for _ in range(THIRD_RATER_TASKS.get(round.kind, 1000) if rater is team[2] else 1000):
                if not isinstance(held := assignment.next_assignment(desk), Assignment):
                    break
                values, comment = answerer(held, chance)
                answers.answer(round, held, values, comment=comment)


def _label(
    schema: Schema, readings: Mapping[str, Reading], slips: float, held: Assignment, chance: random.Random
) -> tuple[Values, str]:
    """The demo's own reading of the message, or its doubtful one, with a slip now and then."""
    reading, comment = dict(readings[held.task.item.parallel_id]), ""
    if reading["doubt"] and chance.random() < 0.25 + slips:
        name, _, other = reading["doubt"].partition("=")
        reading[name] = other
        comment = reading[f"comment_{held.task.language}"]
    values: Values = {}
    for question in schema.questions:
        if question.asked(values.get(question.parent)):
            cell = reading[question.name]
            if not cell or chance.random() < slips:
                cell = chance.choice(question.domain)
            values[question.name] = from_cell(question, cell)
    return values, comment


def _rate(schema: Schema, held: Assignment, chance: random.Random) -> tuple[Values, str]:
    """Scores that follow a made-up quality of each reply, which owes nothing to its condition."""
    texts = dict(held.task.candidates.values_list("pk", "text"))
    values: Values = {}
    totals = dict.fromkeys(range(1, len(held.order) + 1), 0)
    for question in (question for question in schema.questions if question.each_candidate):
        values[question.name] = {}
        for position, candidate in enumerate(held.order, 1):
            quality = random.Random(question.name + texts[candidate]).uniform(1.5, 5)
            score = min(max(int(chance.gauss(quality, 0.5) + 0.5), 1), 5)
            values[question.name][str(position)] = score
            totals[position] += score
    return values | {"preferred": max(totals, key=totals.__getitem__)}, ""

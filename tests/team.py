"""Short ways to set a scene: a project, its items and people, and their answers."""

import io
import json

from django.core.management import call_command

from annotator import answers, assignment, desks, projects, rounds, schema_files
from annotator.imports import item_import
from annotator.models import Assignment, Item
from counterscope.core import accounts
from counterscope.tables.reading import read_table

NO = {"hs_implicit": "NO", "stereotype": "NO"}


def yes(stereotype="YES_EXPLICIT", scope="MAJORITY", traits=("MORAL_CRIMINAL_THREAT",)):
    return {"hs_implicit": "NO", "stereotype": stereotype, "scope": scope, "traits": list(traits)}


def new_project(slug="study", source=None):
    return projects.create_project(slug, source or schema_files.built_in_source("stereotypes"))


def member(project, username, *roles, languages=()):
    user = accounts.account_named(username)
    accounts.grant(project, user, dict.fromkeys(roles or ["annotator"], languages))
    return user


def add_rows(project, rows, **options):
    lines = "\n".join(json.dumps(row) for row in rows).encode()
    return item_import.import_items(project, [read_table(io.BytesIO(lines), "items.jsonl")], **options)


def add_items(project, count, languages=("en",), start=0, **fields):
    """Items `en-0`, `en-1`, …, where those with the same number are translations."""
    rows = [
        {"id": f"{code}-{n}", "parallel_id": str(n), "language": code, "text": f"Message {n} in {code}"}
        | fields
        for n in range(start, start + count)
        for code in languages
    ]
    add_rows(project, rows)
    return list(Item.objects.of(project).filter(key__in=[row["id"] for row in rows]).order_by("pk"))


def take(user, round):
    return assignment.next_assignment(desks.desk_in(user, round.pk))


def send(held, values, **options):
    desk, held = desks.own_assignment(held.rater.user, held.pk)
    return answers.answer(desk.round, held, values, **options)


def label_all(user, round, values):
    """`values` is an answer, or a function from the item to one."""
    while isinstance(held := take(user, round), Assignment):
        send(held, values(held.task.item) if callable(values) else values)


def give_gold(project, values, name="main"):
    """A main round in which one person settles every item."""
    round = rounds.open_round(project, name, overlap=1)
    label_all(member(project, "only-annotator"), round, values)
    return round


def undo_finishing(job):
    """As if its worker had died after its last commit."""
    job.chunks.update(state="queued")
    type(job).objects.filter(pk=job.pk).update(state="queued", finished_at=None)


def command(*arguments):
    """Run a command in this process, and return what it printed."""
    out = io.StringIO()
    call_command(*map(str, arguments), stdout=out, stderr=io.StringIO())
    return out.getvalue()


def command_json(*arguments):
    return json.loads(command(*arguments, "--json"))

"""Mixing checks into a round. They are the tasks of its hidden companion, served through its own desk."""

import secrets

from django.db import transaction
from django.db.models import F

from annotator.models import Item, KnownItem, Round
from annotator.training import posing
from counterscope.core import audit
from counterscope.core.formats import counted
from counterscope.core.models import Project
from counterscope.errors import InputError
from counterscope.tables.languages import language_name

LEAST_EVERY, MOST_EVERY = 2, 1000


def replies_in(round: Round) -> int:
    """How many each of its tasks has."""
    task = round.tasks.order_by("item").first() if round.schema.parsed.needs_candidates else None
    return task.candidates.count() if task else 0


def suitable(round: Round) -> list[KnownItem]:
    """The checks that look like the round's own tasks: under its schema, and with as many replies."""
    replies = replies_in(round)
    checks = posing.in_use(round.project).exclude(use=KnownItem.Use.TRAINING)
    return [one for one in checks if len(one.replies) == replies and posing.fits(one, round.schema)]


def notes(round: Round) -> list[str]:
    """What keeps the round's checks from reaching everyone at the rate that was set."""
    if not round.check_every:
        return []
    checks = [one for one in suitable(round) if one.language in round.languages]
    found = []
    for code in round.languages:
        if not (number := sum(one.language == code for one in checks)):
            found.append(f"{language_name(code)} has no checks.")
        else:
            reach = f"enough for a person’s first {number * round.check_every:,} tasks"
            found.append(f"{language_name(code)} has {counted(number, 'check')}, {reach}.")
    twins = Item.objects.filter(project=round.project_id, twin_key__in=[one.twin_key for one in checks])
    waiting = round.tasks.filter(item__in=twins, answers__lt=F("overlap"), closed_short=False)
    texts = set(waiting.values_list("item__twin_key", flat=True))
    if held_back := sum(one.twin_key in texts for one in checks):
        found.append(
            f"Held back until this round has all its answers to the same item: {counted(held_back, 'check')}."
        )
    return found


@transaction.atomic
def set_rate(round: Round, every: int) -> None:
    """Make one in `every` of each person's tasks a check. 0 stops them, and keeps their results."""
    if every and not LEAST_EVERY <= every <= MOST_EVERY:
        said = f"One task in {LEAST_EVERY} to {MOST_EVERY:,} can be a check, or 0 for none."
        raise InputError(said, field="check_every")
    stored = Round.objects.select_for_update(no_key=True).get(pk=round.pk)
    round.companion, round.check_every = stored.companion, every
    if every == stored.check_every:
        return
    if every:
        checks = suitable(round)
        if not any(one.language in round.languages for one in checks):
            raise InputError(
                f"No check suits “{round}” yet. Add one for the schema “{round.schema.name}”, in a language "
                "of the round and, for a study, with as many replies as its tasks have.",
                field="check_every",
            )
        round.companion = round.companion or _new_companion(round)
        posing.pose(round.companion, checks, host=round)
    round.save(update_fields=["companion", "check_every"])
    said = f"Made one task in {every} of “{round}” a check." if every else f"Stopped the checks in “{round}”."
    audit.record(round.project_id, audit.Topic.EXCLUSIONS, said)


def _new_companion(round: Round) -> Round:
    return Round.objects.create(
        project=round.project,
        name=f"checks-{secrets.token_hex(8)}",
        kind=Round.Kind.CHECKS,
        role=round.role,
        status=Round.Status.OPEN,
        schema=round.schema,
        guidelines_id=round.guidelines_id,
        seed=round.seed,
    )


def take_in_new_checks(project: Project) -> None:
    for round in Round.objects.of(project).filter(check_every__gt=0):
        if round.companion:
            posing.pose(round.companion, suitable(round), host=round)

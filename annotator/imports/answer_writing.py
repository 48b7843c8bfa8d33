"""Writes imported answers into a round, a few tasks at a time. Each function needs a transaction."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db.models import F, Q
from django.db.models.functions import Greatest
from django.utils import timezone

from annotator import rounds
from annotator.edits import settle_and_apply
from annotator.imports.staging import step_kind
from annotator.models import Assignment, Import, Item, Rater, Revision, Round, Task, Vote
from annotator.slots import PERSON, Slots, locked_tasks
from annotator.values import Values
from annotator.votes import votes_of

State = Assignment.State
ANSWERS, OVERLAP = "answers", "overlap"


class Given(NamedTuple):
    """An answer as plain values. Its rater is a member's account, or else a kind and a name."""

    item: int
    user: int | None
    kind: str
    name: str
    values: Values
    comment: str
    flagged: bool
    suggested: bool = False


def _raters(round: Round, answers: Sequence[Given]) -> dict[tuple[str, str], int]:
    held = Rater.objects.filter(project=round.project_id)
    named = held.filter(name__in={one.name for one in answers}).values_list("kind", "name", "pk")
    found = {(kind, name): pk for kind, name, pk in named}
    for one in answers:
        if (one.kind, one.name) not in found:
            about: dict[str, Any] = {"kind": one.kind, "name": one.name}
            who = {"user_id": one.user} if one.user else about
            found[one.kind, one.name] = held.get_or_create(
                project_id=round.project_id, **who, defaults=about
            )[0].pk
    return found


def write(round: Round, answers: Sequence[Given], *, keep_all: bool) -> Counter[str]:
    """With `keep_all`, a task grows to hold every answer; otherwise those past its overlap are surplus.

    The answer of someone who has already voted as another rater is always surplus.
    An answer is `overtaken`, and left out, if its rater has answered the item since the file was checked.
    """
    by_item: dict[int, list[Given]] = defaultdict(list)
    for answer in answers:
        by_item[answer.item].append(answer)
    now, schema, raters = timezone.now(), round.schema.parsed, _raters(round, answers)
    items = Item.objects.in_bulk(by_item)
    rounds.add_tasks(round, [items[pk] for pk in by_item])
    locked = Slots.lock_many(round.tasks.filter(item__in=by_item).values_list("pk", flat=True))
    met = {*raters.values(), *(pk for slots in locked for pk in slots.by_rater)}
    person, written = dict(Rater.objects.filter(pk__in=met).values_list("pk", PERSON)), []
    for slots in locked:
        task, digest = slots.task, slots.task.text_digest
        given = {raters[answer.kind, answer.name]: answer for answer in by_item[task.item_id]}
        given = {
            pk: given[pk] for pk in given if pk not in slots.by_rater or not slots.by_rater[pk].has_answer
        }
        voted = {person[pk] for pk, one in slots.by_rater.items() if one.counted}
        if keep_all:
            task.overlap = max(task.overlap, task.answers + len({person[pk] for pk in given} - voted))
            was_short, task.closed_short = task.closed_short, False
        for rater, answer in given.items():
            one = slots.by_rater.get(rater) or Assignment(
                round=round, task=task, rater_id=rater, overlap=task.overlap
            )
            counts = person[rater] not in voted and slots.take(one)
            one.state, one.slot = (State.ANSWERED, one.slot) if counts else (State.SURPLUS, None)
            voted.add(person[rater])
            one.values, one.comment, one.flagged = answer.values, answer.comment, answer.flagged
            one.suggested = one.suggested or ({} if answer.suggested else None)
            one.text_digest, one.guidelines_id = digest, round.guidelines_id
            one.revision, one.done_at = one.revision + 1, now
            if one.pk:
                one.save()
            written.append(one)
        if keep_all:
            task.closed_short = was_short and slots.recount().answers < task.overlap
        slots.save()
    Assignment.objects.bulk_create([one for one in written if one.pk is None])
    Revision.objects.bulk_create([one.as_revision() for one in written])
    Vote.objects.bulk_create([vote for one in written if one.counted for vote in votes_of(one, schema)])
    settle_and_apply(round, [slots.task for slots in locked])
    added = sum(one.counted for one in written)
    return Counter(added=added, surplus=len(written) - added, overtaken=len(answers) - len(written))


def _round(payload: dict[str, Any]) -> Round:
    return Round.objects.select_related("schema").get(pk=payload["round"])


@step_kind(ANSWERS)
def _write(source: Import, payload: dict[str, Any]) -> Counter[str]:
    return write(_round(payload), [Given(*one) for one in payload["answers"]], keep_all=payload["keep_all"])


@step_kind(OVERLAP)
def _set_overlap(source: Import, payload: dict[str, Any]) -> Counter[str]:
    """A file of further raters for an imported round can raise how many an item usually has.

    Unless the lead chose the new overlap, a task that several people have settled stays settled.
    """
    round, overlap = _round(payload), payload["overlap"]
    Round.objects.filter(pk=round.pk).update(overlap=overlap)
    ids = list(round.tasks.filter(item__in=payload["items"]).values_list("pk", flat=True))
    wanted, affected = Greatest(F("answers"), overlap), Task.objects.filter(pk__in=ids, closed_short=False)
    affected = affected if payload["chosen"] else affected.filter(Q(free__gt=0) | Q(overlap=1))
    affected.update(overlap=wanted, free=wanted - F("answers"))
    settle_and_apply(round, list(locked_tasks(ids)))
    return Counter()

"""Sending the top of a ranking to a new main round."""

from collections.abc import Iterable
from itertools import count
from time import monotonic, sleep
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef, QuerySet

from annotator import counts, rounds
from annotator.collection import plans, pool
from annotator.models import Item, Round
from annotator.models.collection import Batch, Ranked, Ranking
from counterscope.core import bulk
from counterscope.core.formats import counted
from counterscope.errors import Conflict, InputError

# A ranking keeps so many of its best items, which is therefore the largest batch.
MOST = 5000
USUAL_SIZE, USUAL_RANDOM_SIZE = 50, 200
# Seconds to wait for a round of the same name that is being made.
PATIENCE = 10


def waiting(ranking: Ranking) -> QuerySet[Ranked]:
    """The top of a finished ranking, best first, without the items that have gone to any round since."""
    if not ranking.ready:
        return Ranked.objects.none()
    # An item is claimed a moment before its task exists.
    claimed = Ranked.objects.filter(item=OuterRef("item"), batch__isnull=False)
    free = ranking.top.filter(~Exists(claimed), ~pool.in_a_round(ranking.project, "item"))
    return free.order_by(*Ranked.BEST_FIRST)


def usual(ranking: Ranking) -> dict[str, Any]:
    """What to offer for the next batch: it is like the last of its kind."""
    earlier, random = Batch.objects.of(ranking.project), ranking.order == Ranking.Order.RANDOM
    last, alike = earlier.last(), earlier.filter(ranking__order=ranking.order).last()
    return {
        "size": alike.size if alike else USUAL_RANDOM_SIZE if random else USUAL_SIZE,
        "overlap": last.round.overlap if last else rounds.OVERLAP,
        "name": next_name(ranking),
    }


def next_name(ranking: Ranking) -> str:
    taken = set(Round.objects.filter(project=ranking.project).values_list("name", flat=True))
    numbers = count(Batch.objects.of(ranking.project).count() + 1)
    return next(name for number in numbers if (name := f"batch-{number}") not in taken)


def send(ranking: Ranking, size: int, name: str | None = None, *, overlap: int | None = None) -> Batch:
    """Open a main round on the best `size` items that are left, or on all if there are fewer.

    To repeat a request that names its round gives the same batch, and sends nothing more.
    """
    if not 1 <= size <= MOST:
        raise InputError(f"A batch has 1 to {MOST:,} items.", field="size")
    ranking = Ranking.objects.of(ranking.project).get(pk=ranking.pk)
    if not ranking.ready:
        raise Conflict(f"{ranking} has not finished.", code="not_ready")
    rounds.purge_abandoned(ranking.project)  # it may hold the next name
    project, name = ranking.project, rounds.checked(next_name(ranking) if name is None else name, overlap)
    try:
        return _open(ranking, size, name, overlap)
    except Conflict:
        # The second of a double click finds the first one's round, made or half made.
        named, until = Round.objects.filter(project=project, name=name), monotonic() + PATIENCE
        while named.filter(status=Round.Status.BUILDING) and monotonic() < until:
            sleep(0.1)
        alike = Batch.objects.of(project).filter(ranking=ranking, round__overlap=overlap or rounds.OVERLAP)
        same = alike.filter(round__name=name, size__lte=size).first()
        if same and (same.size == size or not waiting(ranking).exists()):
            return same
        raise


def _open(ranking: Ranking, size: int, name: str, overlap: int | None) -> Batch:
    project = ranking.project
    pool.require_settled(project)
    chosen = dict(waiting(ranking).values_list("pk", "item")[:size])
    if not chosen:
        raise Conflict(f"{ranking} has no item left to send. Rank the pool again.", code="none_left")
    asked = plans.questions(project).get(ranking.question)
    if not asked or not set(ranking.labels) <= set(asked.domain):
        aim = plans.aim(ranking.question, ranking.labels)
        raise Conflict(
            f"New rounds no longer ask for what this ranking looks for: {aim}. Rank the pool again."
        )
    round = rounds.open_round(
        project,
        name,
        overlap=overlap,
        items=chosen.values(),
        on_begin=lambda round: _claim(ranking, round, list(chosen)),
    )
    counts.expire(project)
    return Batch.objects.of(project).get(round=round)


def _claim(ranking: Ranking, round: Round, rows: list[int]) -> None:
    """The database lets only one batch have an item, from whichever ranking."""
    lost = Conflict("Some of these items have just gone to another batch. Look again, then send the next.")
    try:
        with transaction.atomic():
            batch = Batch.objects.create(ranking=ranking, round=round, size=len(rows))
            for some in bulk.batches(sorted(rows)):
                if Ranked.objects.filter(pk__in=some, batch=None).update(batch=batch) < len(some):
                    raise lost
    except IntegrityError:
        raise lost from None


def sent(batch: Batch) -> str:
    return f"Sent {counted(batch.size, 'item')} to the round “{batch.round}”, which is {batch.round.status}."


def shown(rows: Iterable[Ranked], first: int = 1) -> list[dict[str, Any]]:
    """A page of `waiting`, with each item and the turn that it answers. `first` is its first row's place."""
    rows = list(rows)
    items = Item.objects.select_related("project").in_bulk([row.item_id for row in rows])
    answered = pool.parents(items.values())
    return [
        {
            "place": place,
            "item": items[row.item_id],
            "parent": answered[row.item_id].text if row.item_id in answered else None,
            "score": row.score,
            "chances": row.chances,
        }
        for place, row in enumerate(rows, first)
    ]

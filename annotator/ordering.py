"""The order in which a rater sees a task's candidates, by minimisation.

Each new order puts the labels where they have been least: on this task above all, then for this rater,
then for everyone. Counting what was really shown makes up for skips and for leases that ran out.
"""

import random
from collections import defaultdict
from collections.abc import Sequence

from django.conf import settings

from annotator.models import Assignment, Candidate, Round
from annotator.slots import Slots
from counterscope.core.digests import fingerprint

State = Assignment.State
IN_FORCE = (State.OPEN, State.ANSWERED)
# What it costs to put a label in a position again. A lapsed order comes back if its rater does.
ON_TASK, ON_TASK_LAPSED, FOR_RATER, FOR_ANYONE = 1000.0, 1.0, 1.0, 0.25
# Chance can outweigh a small imbalance, so that no order follows for certain from those before it.
CHANCE = 3.0
MOST_COUNTED = 1000


def secret(*parts: object) -> str:
    """Keyed with the server's secret, since a seed that is printed in reports would give orders away."""
    return fingerprint(str(settings.SECRET_KEY), *parts)


def candidate_order(round: Round, slots: Slots, rater_id: int) -> list[int]:
    """The ids of the locked task's candidates, for a rater who has not seen them yet."""
    task = slots.task
    labels = dict(task.candidates.order_by("pk").values_list("pk", "label"))
    cost: dict[tuple[str, int], float] = defaultdict(float)
    for other in slots.by_rater.values():
        weight = ON_TASK if other.state in IN_FORCE else ON_TASK_LAPSED * (other.state == State.EXPIRED)
        for position, pk in enumerate(other.order):
            cost[labels[pk], position] += weight

    shown = round.assignments.filter(state__in=IN_FORCE, task__language=task.language)
    latest = list(shown.order_by("-pk").values_list("rater", "task", "order")[:MOST_COUNTED])
    label_of = dict(Candidate.objects.filter(task__in={row[1] for row in latest}).values_list("pk", "label"))
    offered = set(labels.values())
    for rater, _, order in latest:
        seen = [label_of[pk] for pk in order]
        # In pairs, each pair should come both ways round, and each label on both sides.
        weight = (FOR_RATER if rater == rater_id else FOR_ANYONE) * (2 if set(seen) == offered else 1)
        for position, label in enumerate(seen):
            cost[label, position] += weight

    chance, ids = random.Random(secret(round.name, task.position, len(slots.by_rater))), list(labels)
    table = [[cost[labels[pk], at] + chance.uniform(0, CHANCE) for pk in ids] for at in range(len(ids))]
    return [ids[column] for column in _cheapest(table)]


def _cheapest(table: Sequence[Sequence[float]]) -> tuple[int, ...]:
    """A different column for each row, at the least cost in all."""
    best: dict[frozenset[int], tuple[float, tuple[int, ...]]] = {frozenset(): (0.0, ())}
    for row in table:
        before, best = best, {}
        for used, (so_far, columns) in before.items():
            for column in set(range(len(row))) - used:
                way, now_used = (so_far + row[column], (*columns, column)), used | {column}
                best[now_used] = min(way, best.get(now_used, way))
    return min(best.values())[1]

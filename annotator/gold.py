"""Storing gold as tasks are decided, and reading it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.db.models import Case, Count, Exists, F, OuterRef, Q, QuerySet, When

from annotator import estimates, gold_rule
from annotator.gold_rule import Source
from annotator.models import Assignment, Decision, Gold, Item, Round, Task
from annotator.votes import answers_by_task, with_blanks
from counterscope.core.bulk import batches
from counterscope.core.digests import fingerprint
from counterscope.core.models import Project
from counterscope.core.prepared import insert, prepared

# Two of these also read the round's rule and hints, which may have changed since the caller loaded it.
RULE = ("round__gold_rule", "round__hints")


@prepared
def _some_gold(task_ids: list[int]) -> QuerySet[Gold, tuple[str, bool]]:
    return Gold.objects.filter(task__in=task_ids).values_list(*RULE)[:1]


@prepared
def _decisions(task_ids: list[int]) -> QuerySet[Decision]:
    return Decision.objects.filter(task__in=task_ids).order_by("pk")


@prepared
def _texts_seen(task_ids: list[int]) -> QuerySet[Assignment, tuple[int, str, str, str, bool]]:
    """With the item's text. One that was read with the lock is from before the wait for it."""
    counted = Assignment.objects.filter(task__in=task_ids, state=Assignment.State.ANSWERED)
    return counted.values_list("task", "text_digest", "task__item__text", *RULE)


def settle(round: Round, tasks: Sequence[Task]) -> list[Gold]:
    """Derive these tasks' gold afresh. The caller holds their locks, and has loaded their items."""
    if not round.makes_gold:
        return []
    rule, hints = round.gold_rule, round.hints
    if found := _some_gold([task.pk for task in tasks]):
        ((rule, hints),) = found
        if hints or rule in estimates.MODELS:
            reopened = [task for task in tasks if not task.decided]
            lost = set(Gold.objects.filter(task__in=reopened).values_list("task", flat=True))
            estimates.mark_outdated(task for task in reopened if task.pk in lost)
        Gold.objects.filter(task__in=tasks).delete()
    tasks = [task for task in tasks if task.decided]
    if not tasks:
        return []
    answers, ids = answers_by_task(tasks), [task.pk for task in tasks]
    decisions: dict[int, dict[str, Decision]] = defaultdict(dict)
    for decision in _decisions(ids):
        decisions[decision.task_id][decision.question] = decision
    texts_seen, items = defaultdict(set), {task.pk: task.item for task in tasks}
    for task_id, digest, text_now, rule_now, hints_now in _texts_seen(ids):
        texts_seen[task_id].add(digest)
        items[task_id].text, rule, hints = text_now, rule_now, hints_now
    fitted = {}
    if hints or rule in estimates.MODELS:
        fitted = estimates.current(tasks, answers)
        estimates.mark_outdated(task for task in tasks if task.pk not in fitted and task.answers)

    schema, rows = round.schema.parsed, []
    for task in tasks:
        by_rater, rulings, text = answers[task.pk], decisions[task.pk], task.text_digest
        given = with_blanks(task, by_rater.values())
        ruled = {name: decision.value for name, decision in rulings.items()}
        model = None
        if rule in estimates.MODELS:
            model = gold_rule.Model(Source(rule), fitted.get(task.pk, {}).get(rule))
        for name, outcome in gold_rule.resolve(schema, given, task.overlap, ruled, model).items():
            votes = sorted((rater, values[name]) for rater, values in by_rater.items() if name in values)
            row = Gold(round=round, task=task, question=name, value=outcome.value, source=outcome.source)
            row.votes, row.basis = len(votes), fingerprint(text, votes)
            if outcome.source == Source.ADJUDICATED:
                row.decision = rulings[name]
                row.stale = rulings[name].basis != row.basis
            elif outcome.source not in (Source.PENDING, Source.NONE):
                row.stale = bool(texts_seen[task.pk] - {text})
            waits = outcome.waits_for_parent or outcome.waits_for_fit
            row.queued = row.stale or (outcome.source == Source.PENDING and not waits)
            rows.append(row)
    return list(insert(rows))


def main_rounds(project: Project) -> QuerySet[Round]:
    return Round.objects.of(project).filter(kind=Round.Kind.MAIN)


def precedence() -> Case:
    """Of an item's gold in several rounds, that with the highest holds.

    It is the latest round's, but a task that was closed with no answers and no ruling yields to earlier ones.
    """
    heard = Q(task__answers__gt=0) | Exists(Decision.objects.filter(task=OuterRef("task")))
    return Case(When(heard, then=F("round")), default=-F("round"))


def rounds_compete(project: Project) -> bool:
    """Whether main rounds asked different questions, or some item has been decided in more than one."""
    rounds = list(main_rounds(project))
    if len({round.schema_id for round in rounds}) > 1:
        return True
    by_item = (
        Gold.objects.filter(round__in=rounds).values("task__item").annotate(n=Count("round", distinct=True))
    )
    return len(rounds) > 1 and by_item.filter(n__gt=1).exists()


@dataclass
class ItemGold:
    """An item's gold from one round. Without a decided task, every question is pending."""

    round_id: int | None = None
    rows: dict[str, Gold] = field(default_factory=dict)
    old_fit: bool = False

    def value(self, question: str) -> Any:
        return self.rows[question].value if question in self.rows else None

    def source(self, question: str) -> str:
        return self.rows[question].source if question in self.rows else Source.PENDING.value

    @property
    def stale(self) -> list[str]:
        """The questions whose text or votes changed after they were settled, or whose fit is out of date."""
        return [
            name
            for name, row in self.rows.items()
            if row.stale or (self.old_fit and row.source in estimates.MODELS)
        ]


def gold_of(project: Project, items: Iterable[Item], round: Round | None = None) -> dict[int, ItemGold]:
    """By item id. Rounds are not pooled: an item's gold is from the latest main round to decide it."""
    rounds = [round.pk] if round else list(main_rounds(project).values_list("pk", flat=True))
    found = {item.pk: ItemGold() for item in items}
    for ids in batches(found):
        rows = Gold.objects.filter(task__item__in=ids, task__round__in=rounds)
        rows = rows.select_related("task", "decision__rater")
        for row in rows.order_by(precedence(), "pk"):
            if found[row.task.item_id].round_id != row.round_id:
                found[row.task.item_id] = ItemGold(row.round_id)
            found[row.task.item_id].rows[row.question] = row
    modelled = {
        row.round_id for one in found.values() for row in one.rows.values() if row.source in estimates.MODELS
    }
    outdated = set(filter(estimates.is_outdated, modelled))
    for one in found.values():
        one.old_fit = one.round_id in outdated
    return found


class Label(NamedTuple):
    """An item's gold on one question."""

    round: int
    source: str
    value: Any
    stale: bool


def gold_labels(
    project: Project, ids: Iterable[int], question: str, round: Round | None = None
) -> dict[int, Label]:
    """By item id, from the latest main round to decide the item on this question."""
    rounds = [round.pk] if round else list(main_rounds(project).values_list("pk", flat=True))
    found, old_fits = {}, set(filter(estimates.is_outdated, rounds))
    for batch in batches(ids):
        rows = Gold.objects.filter(task__item__in=batch, task__round__in=rounds, question=question)
        columns = rows.order_by(precedence()).values_list("task__item", "round", "source", "value", "stale")
        for item, round_id, source, value, stale in columns:
            old_fit = round_id in old_fits and source in estimates.MODELS
            found[item] = Label(round_id, source, value, stale or old_fit)
    return found

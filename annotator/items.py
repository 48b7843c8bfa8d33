"""Finding items: by the id in a user's file, or by search and filters."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.lookups import IsNull

from annotator import gold, twins
from annotator.models import Assignment, Gold, Item, Round, Task
from counterscope.core.bulk import batches
from counterscope.core.models import Project
from counterscope.core.paging import exceeds
from counterscope.errors import InputError
from counterscope.tables.table import quoted

MOST_RELATED = 20
SHOW = {
    "flagged": "Flagged",
    "commented": "With comments",
    "skipped": "Skipped",
    "undecided": "Waiting for an adjudicator",
    "short": "Closed short",
    "conflicting": "Same text, different gold",
    "unanswered": "No answers yet",
    "no_statement": "No implied statement",
}
# The states that few items are in: the rows that show each, which have a partial index, and their task.
MARKED: dict[str, tuple[Any, Q, str]] = {
    "flagged": (Assignment, Q(flagged=True), "task__"),
    "commented": (Assignment, ~Q(comment=""), "task__"),
    "skipped": (Assignment, Q(state=Assignment.State.SKIPPED), "task__"),
    "undecided": (Gold, Q(queued=True), "task__"),
    "short": (Task, Q(closed_short=True), ""),
}


class ItemFinder:
    """Looks up the items that a file's rows name. An id may be used once in each language."""

    def __init__(self, project: Project, keys: Iterable[str]) -> None:
        self._by_key: dict[str, list[Item]] = defaultdict(list)
        for batch in batches(set(keys)):
            for item in Item.objects.of(project).filter(key__in=batch):
                self._by_key[item.key].append(item)

    @property
    def ids(self) -> list[int]:
        return [item.pk for items in self._by_key.values() for item in items]

    def with_key(self, key: str) -> list[Item]:
        return self._by_key.get(key, [])

    def get(self, key: str, language: str | None) -> Item | None:
        found = [item for item in self.with_key(key) if not language or item.language == language]
        if len(found) > 1:
            raise InputError(f"the id {quoted(key)} is used in several languages, so the row must name one.")
        return found[0] if found else None

    def find(self, key: str, language: str | None) -> Item:
        """Raises an InputError whose message follows a place in the file."""
        if item := self.get(key, language):
            return item
        where = f" in the language “{language}”" if self.with_key(key) else ""
        raise InputError(f"the project has no item {quoted(key)}{where}.")


def with_key(project: Project, key: str) -> QuerySet[Item, int]:
    return Item.objects.filter(project=project, key=key).values_list("pk", flat=True)


def translations(item: Item) -> list[Item]:
    others = Item.objects.of(item.project).exclude(pk=item.pk)
    return list(others.filter(parallel_id=item.parallel_id)[:MOST_RELATED]) if item.parallel_id else []


def same_text(item: Item) -> list[Item]:
    others = Item.objects.of(item.project).exclude(pk=item.pk)
    return list(others.filter(language=item.language, twin_key=item.twin_key)[:MOST_RELATED])


def tasks_of(item: Item) -> QuerySet[Task]:
    """Its tasks outside studies and audits of its replies, latest round first, with answers and gold."""
    tasks = item.tasks.filter(round__in=Round.objects.of(item.project).exclude(kind=Round.Kind.STUDY))
    tasks = tasks.exclude(round__kind=Round.Kind.AUDIT, snapshot__has_key="context")
    tasks = tasks.select_related("round__schema").order_by("-round")
    return tasks.prefetch_related("assignments__rater", "gold__decision__rater")


def search(
    project: Project,
    *,
    q: str = "",
    language: str = "",
    target: str = "",
    label: str = "",
    show: str = "",
    round: int | None = None,
    one_by_one: bool = False,
) -> QuerySet[Item]:
    """`label` is `question=VALUE` in the gold, `show` a key of SHOW, and `round` one of the project's.

    `one_by_one` is for a query on few items. It keeps PostgreSQL from joining whole tables.
    """
    # Not `Item.objects.of`, whose join can lead a database to read an import's items and sort them.
    hidden = project.imports.filter(finished=False)
    items = Item.objects.filter(project=project).exclude(source__in=hidden).order_by("pk")
    for word in q.split():
        # SQLite folds the case of ASCII letters only, so accented words are tried in their usual cases.
        spelt = Q(
            *(Q(text__icontains=form) for form in {word, word.lower(), word.upper(), word.title()}),
            _connector="OR",
        )
        items = items.filter(spelt | Q(key__iexact=word) | Q(implied_statement__icontains=word))
    items = items.filter(
        **{name: value for name, value in (("language", language), ("target", target)) if value}
    )
    rounds = _rounds(project, round)

    def has(model: Any, condition: Q, task: str = "task__") -> Q:
        rows = model.objects.filter(condition, **{f"{task}item": OuterRef("pk"), f"{task}round__in": rounds})
        return Q(IsNull(Subquery(rows.values("pk")[:1]), False) if one_by_one else Exists(rows))

    if round:
        items = items.filter(has(Task, Q(part=0), ""))
    if label:
        items = items.filter(has(Gold, _labelled(label) & (Q() if round else _holds(project))))
    if show == "conflicting":
        mains = Round.objects.filter(pk=round) if round else gold.main_rounds(project)
        ids = [pk for main in mains for group in twins.conflicting(main) for pk in group]
        return items.filter(pk__in=ids).order_by("language", "twin_key", "pk")
    if show == "unanswered":
        return items.filter(~has(Task, Q(answers__gt=0), ""))
    if show == "no_statement":
        return items.filter(implied_statement="")
    return items.filter(has(*MARKED[show])) if show else items


def _labelled(label: str) -> Q:
    question, _, value = label.partition("=")
    # In a list, SQLite has what is not ASCII as escapes, and PostgreSQL as it is.
    spelt = sorted({json.dumps(value), json.dumps(value, ensure_ascii=False)})
    return Q(question=question) & Q(*(Q(value__icontains=one) for one in spelt), value=value, _connector=Q.OR)


def _holds(project: Project) -> Q:
    """For a query on gold: the rows that `gold.gold_of` gives."""
    mains = list(gold.main_rounds(project).values_list("pk", flat=True))
    if len(mains) < 2:
        return Q(task__round__in=mains)
    rivals = Gold.objects.filter(task__item=OuterRef("task__item"), task__round__in=mains)
    first = rivals.annotate(precedence=gold.precedence()).order_by("-precedence").values("round")[:1]
    return Q(task__round=Subquery(first))


def search_among_few(project: Project, most: int, **asked: Any) -> QuerySet[Item] | None:
    """As `search`, if an index leads to at most this many items that might match."""
    if asked["show"] in MARKED:
        model, condition, task = MARKED[asked["show"]]
        rows = model.objects.filter(condition, round__in=_rounds(project, asked["round"]))
        if not exceeds(rows, most):
            del asked["show"]
            return search(project, **asked, one_by_one=True).filter(pk__in=rows.values(f"{task}item"))
    if asked["round"] and not exceeds(tasks := Task.objects.filter(round=asked["round"]), most, "item"):
        return search(project, **asked, one_by_one=True).filter(pk__in=tasks.values("item"))
    return None


def _rounds(project: Project, round: int | None) -> list[int]:
    return [round] if round else list(Round.objects.of(project).values_list("pk", flat=True))

"""Finding items: by the id in a user's file, or by search and filters."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotator import gold
from annotator.models import Assignment, Gold, Item, Round, Task
from counterscope.core.bulk import batches
from counterscope.core.models import Project
from counterscope.errors import InputError
from counterscope.tables.table import quoted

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


def search(
    project: Project,
    *,
    q: str = "",
    language: str = "",
    target: str = "",
    label: str = "",
    show: str = "",
    round: Round | None = None,
) -> QuerySet[Item]:
    """`label` is `question=VALUE` in the gold, and `show` a key of SHOW."""
    items = Item.objects.of(project).order_by("pk")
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
    rounds = [round] if round else Round.objects.of(project)
    if round:
        items = items.filter(tasks__round=round, tasks__part=0)
    given = Assignment.objects.filter(task__item=OuterRef("pk"), round__in=rounds)
    outcomes = Gold.objects.filter(task__item=OuterRef("pk"), round__in=rounds)
    if label:
        question, _, value = label.partition("=")
        outcomes_with = outcomes.filter(question=question, value__icontains=f'"{value}"')
        items = items.filter(Exists(outcomes_with) | Exists(outcomes.filter(question=question, value=value)))
    if show == "conflicting":
        mains = [round] if round else gold.main_rounds(project)
        twins = [pk for main in mains for group in gold.conflicting_twins(main) for pk in group]
        return items.filter(pk__in=twins).order_by("language", "twin_key", "pk")
    conditions = {
        "flagged": Exists(given.filter(flagged=True)),
        "commented": Exists(given.exclude(comment="")),
        "skipped": Exists(given.filter(state=Assignment.State.SKIPPED)),
        "undecided": Exists(outcomes.filter(queued=True)),
        "short": Exists(Task.objects.filter(item=OuterRef("pk"), round__in=rounds, closed_short=True)),
        "unanswered": ~Exists(given.filter(state=Assignment.State.ANSWERED)),
        "no_statement": Q(implied_statement=""),
    }
    return items.filter(conditions[show]) if show else items

"""Validation rounds: which items need one, and what came of them. The labelling engine does the rest."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet
from django.db.models.fields.json import KT

from annotator import gold, projects, round_jobs, rounds, schema_files
from annotator.gold_rule import Source
from annotator.models import Gold, Item, Round, Task
from counterscope.core.bulk import Tick, unwatched
from counterscope.core.jobs.leases import Work
from counterscope.core.jobs.meter import meter
from counterscope.core.models import Job, Project, User
from counterscope.core.paging import pages
from counterscope.errors import InputError

SCHEMA = "statement-validation"
OVERLAP = 2
OPEN = "open_validation"


def _has_gold(*conditions: Q, **lookups: object) -> Q:
    return Q(Exists(Gold.objects.filter(*conditions, task=OuterRef("pk"), **lookups)))


# Conditions on a task. The engine has written a settled task's outcome to its item, so what changed is
# the difference between the item and the task's snapshot.
DECIDED = _has_gold()
DISPUTED = _has_gold(Q(queued=True) | Q(source=Source.PENDING))
SETTLED = DECIDED & ~DISPUTED
_NO_STATEMENT = _has_gold(question="verdict", value="NO_STATEMENT")
_EMPTY = Q(item__implied_statement="")
_SAME_STATEMENT = Q(item__implied_statement=KT("snapshot__implied_statement"))
_SAME_MESSAGE = Q(item__text=KT("snapshot__text"))
REWORDED = ~_SAME_STATEMENT
OUTCOMES = {
    "accepted": SETTLED & _SAME_STATEMENT & _SAME_MESSAGE,
    "corrected": SETTLED & ~_SAME_STATEMENT & ~_EMPTY,
    "rewritten": SETTLED & ~_SAME_MESSAGE,
    "cleared": SETTLED & _EMPTY,
    "changed": SETTLED & ~(_SAME_STATEMENT & _SAME_MESSAGE),
    "adjudicated": SETTLED & _has_gold(source=Source.ADJUDICATED),
    "with_validators": ~DECIDED,
    "with_adjudicator": DISPUTED,
}
CHANGES = {
    "changed": "Every change",
    "corrected": "Statement corrected",
    "rewritten": "Message rewritten",
    "cleared": "No statement",
    "adjudicated": "Adjudicated",
}


def rounds_of(project: Project) -> QuerySet[Round]:
    return Round.objects.of(project).filter(kind=Round.Kind.VALIDATION)


def tasks_in_force(project: Project) -> QuerySet[Task]:
    """Each item's latest validation, unless its round closed first or a cleared statement was filled anew."""
    # By id: through a join, PostgreSQL plans for a round of average size, which a main round makes huge.
    rounds = Round.objects.filter(project=project, kind=Round.Kind.VALIDATION).values_list("pk", flat=True)
    tasks = Task.objects.filter(round__in=list(rounds))
    later = tasks.filter(item=OuterRef("item"), round__gt=OuterRef("round"))
    latest = tasks.filter(~Exists(later))
    return latest.filter(DECIDED | ~Q(round__status=Round.Status.CLOSED), ~_NO_STATEMENT | _EMPTY)


def taken(project: Project, condition: Q | None = None) -> Exists:
    """A condition on items: validators have them or have settled them, so no model may touch them."""
    return Exists(tasks_in_force(project).filter(condition or Q(), item=OuterRef("pk")))


def waiting_items(project: Project) -> QuerySet[Item]:
    return Item.objects.of(project).exclude(implied_statement="").filter(~taken(project))


def validated_items(project: Project) -> QuerySet[Item]:
    return Item.objects.of(project).exclude(implied_statement="").filter(taken(project, SETTLED))


def unchecked_items(project: Project) -> QuerySet[Item]:
    """Those whose statement is a model's or is with validators, and is not settled."""
    drafted = Q(extraction__statement=F("implied_statement")) | Q(taken(project))
    return Item.objects.of(project).filter(drafted, ~taken(project, SETTLED))


def free_name(project: Project) -> str:
    used = set(Round.objects.filter(project=project).values_list("name", flat=True))
    names = ("validation" if number == 1 else f"validation {number}" for number in count(1))
    return next(name for name in names if name not in used)


def open_validation(
    project: Project,
    name: str = "",
    *,
    language: str = "",
    tick: Tick = unwatched,
    on_begin: Callable[[Round], None] = lambda round: None,
) -> Round:
    """A round on every statement that has not been validated and is not being validated."""
    rounds.require_settled(project, Round.Kind.VALIDATION)
    items = waiting_items(project).only("key", "language", "text", "implied_statement")
    if language:
        items = items.filter(language=language)
    nothing = InputError("No statement is waiting for validation. Extract or import some first.")
    if not items.exists():
        raise nothing
    schema = projects.schema_version(project, schema_files.built_in_source(SCHEMA))
    with rounds.building(
        project, name or free_name(project), Round.Kind.VALIDATION, schema, OVERLAP
    ) as round:
        on_begin(round)
        done, total = 0, items.count()
        for page in pages(items, 5000):
            tick(done, total)
            rounds.add_tasks(round, page)
            done += len(page)
        if not done:  # another round took them meanwhile
            raise nothing
        tick(done, done)  # a job that was cancelled during the last page learns of it here
    return round


def open_later(project: Project, by: User, name: str = "", *, language: str = "") -> Job:
    name = name or free_name(project)
    return round_jobs.start_opening(project, by, name, job=OPEN, page="statements", language=language)


def run_opening(work: Work) -> None:
    round = round_jobs.made_earlier(work) or open_validation(
        Project.objects.get(jobs=work.job),
        **work.params,
        tick=meter(work),
        on_begin=lambda round: round_jobs.note(work, round=round.pk),
    )
    round_jobs.note(work, summary=round_jobs.opened(round))


@dataclass(frozen=True)
class Tally:
    """A statement may be corrected and its message rewritten; `changed` counts such an item once."""

    language: str
    accepted: int
    corrected: int
    rewritten: int
    cleared: int
    changed: int
    adjudicated: int
    with_validators: int
    with_adjudicator: int

    @property
    def pending(self) -> int:
        return self.with_validators + self.with_adjudicator

    @property
    def changed_share(self) -> float | None:
        return self.changed / (self.changed + self.accepted) if self.changed or self.accepted else None


def per_language(rows: QuerySet[Item] | QuerySet[Task]) -> Counter[str]:
    """A query for each figure: PostgreSQL joins a subquery in WHERE, but repeats one in an aggregate."""
    return Counter(dict(rows.values_list("language").annotate(Count("pk"))))


def report(project: Project) -> list[Tally]:
    tasks = tasks_in_force(project)
    counts = {name: per_language(tasks.filter(condition)) for name, condition in OUTCOMES.items()}
    languages = sorted({language for counted in counts.values() for language in counted})
    return [Tally(language, **{name: counts[name][language] for name in counts}) for language in languages]


def changes(project: Project, outcome: str = "changed", language: str = "") -> QuerySet[Task]:
    tasks = tasks_in_force(project).filter(OUTCOMES[outcome])
    return with_outcomes(tasks.filter(language=language) if language else tasks)


def with_outcomes(tasks: QuerySet[Task]) -> QuerySet[Task]:
    return tasks.select_related("item__project", "round").annotate(
        adjudicated=Exists(Gold.objects.filter(task=OuterRef("pk"), decision__isnull=False))
    )


def labelled_and_open_to_rewrite(project: Project) -> int:
    """Items that have answers in a main round, and whose message validators may yet rewrite."""
    answered = Task.objects.filter(item=OuterRef("pk"), round__in=gold.main_rounds(project), answers__gt=0)
    unsettled = Item.objects.of(project).exclude(implied_statement="").filter(~taken(project, SETTLED))
    return unsettled.filter(Exists(answered)).count()


def made_stale(project: Project) -> int:
    """Rewritten items whose gold was given to the earlier text."""
    stale = Gold.objects.filter(round__in=gold.main_rounds(project), stale=True)
    return stale.exclude(task__item__original_text="").aggregate(n=Count("task__item", distinct=True))["n"]

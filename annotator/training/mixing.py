"""When a rater gets a check in place of a task, and which one."""

from collections import defaultdict
from typing import TYPE_CHECKING

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from annotator.models import HAS_FREE_SLOT, Assignment, Item, KnownItem, Round, Task
from annotator.ordering import secret
from counterscope.core.prepared import prepared

if TYPE_CHECKING:
    from annotator.desks import Desk


def is_due(desk: "Desk", turn: int) -> bool:
    """Each run of `check_every` tasks has one check, at a place that only the server can work out."""
    round = desk.round
    if not round.check_every:
        return False
    run, place = divmod(turn, round.check_every)
    return (
        place == int(secret("check", round.seed, round.pk, desk.seat.rater_id, run), 16) % round.check_every
    )


@prepared
def _unseen(
    project_id: int, host_id: int, companion_id: int, raters: list[int]
) -> QuerySet[Task, tuple[int, str, dict[str, str]]]:
    """Without those on an item that these raters have had in the host round, or may yet be needed for.

    Nor one that they have had in training, as a retired training item can come back as a check.
    """
    trainings = Round.objects.filter(project=project_id, kind=Round.Kind.TRAINING.value)
    taught = Assignment.objects.filter(round__in=trainings, rater__in=raters)
    had = Exists(Assignment.objects.filter(task=OuterRef("pk"), rater__in=raters))
    theirs = Task.objects.filter(Q(answers__lt=F("overlap"), closed_short=False) | Q(had), round=host_id)
    twins = Item.objects.filter(project=project_id, twin_key=OuterRef(OuterRef("posed__known__twin_key")))
    checks = Task.objects.filter(round=companion_id, posed__known__retired=False).filter(
        HAS_FREE_SLOT,
        ~had,
        ~Exists(taught.filter(task__posed__known__digest=OuterRef("posed__known__digest"))),
        ~Exists(theirs.filter(item__in=twins)),
        ~Exists(theirs.filter(item=OuterRef("posed__known__item"))),
    )
    return checks.values_list("pk", "language", "snapshot")


def _open_to(desk: "Desk", languages: list[str]) -> list[int]:
    host, companion = desk.round.with_checks
    checks = _unseen(desk.round.project_id, host, companion, desk.raters)
    return [pk for pk, code, shown in checks if code in languages and shown["target"] not in desk.avoided]


def check_for(desk: "Desk", language: str) -> int | None:
    """The id of the check that comes before their next task, which is in this language."""
    if not (is_due(desk, desk.seat.turn) or (desk.seat.owed and desk.round.check_every)):
        return None
    return min(_open_to(desk, [language]), key=lambda pk: secret(desk.seat.rater_id, pk), default=None)


def checks_among(desk: "Desk", tasks: int) -> int:
    """How many checks will come before the last of so many tasks. The tally must not tell the two apart."""
    most = len(_open_to(desk, desk.languages)) if desk.round.check_every and tasks else 0
    checks, turn = 0, desk.seat.turn
    while checks < most and turn - desk.seat.turn - checks < tasks:
        checks, turn = checks + is_due(desk, turn), turn + 1
    return min(most, checks + desk.seat.owed)


def without_checked(tasks: QuerySet[Task], companion_id: int, raters: list[int]) -> QuerySet[Task]:
    """A complete task can reopen, and an item can be imported later. Neither goes to whom it was a check."""
    had = Assignment.objects.filter(round=companion_id, rater__in=raters)
    known = KnownItem.objects.filter(pk__in=had.values("task__posed__known"))
    tasks = tasks.exclude(item__twin_key__in=known.values("twin_key"))
    return tasks.exclude(item__in=known.filter(item__isnull=False).values("item"))


def had_as_checks(round: Round, tasks: QuerySet[Task], people: list[int]) -> dict[frozenset[int], list[int]]:
    """The ids of the tasks that `without_checked` keeps from some of these users, by those users."""
    if not round.companion_id:
        return {}
    had = Assignment.objects.filter(round=round.companion_id, rater__user__in=people)
    by_text, by_item = defaultdict(set), defaultdict(set)
    for user, text, item in had.values_list(
        "rater__user", "task__posed__known__twin_key", "task__posed__known__item"
    ):
        by_text[text].add(user)
        by_item[item].add(user)
    twins = Item.objects.filter(project=round.project_id, twin_key__in=list(by_text))
    items = {*twins.values_list("pk", flat=True), *filter(None, by_item)}
    found = defaultdict(list)
    for pk, text, item in tasks.filter(item__in=items).values_list("pk", "item__twin_key", "item"):
        found[frozenset(by_text[text] | by_item[item])].append(pk)
    return found

"""Putting known items to raters, as the tasks of a round that `Round.objects.of` leaves out.

A task must have an item, and a known item is none. So such a task is tied to any item of the project, and
its snapshot takes the place of every field that a rater is shown.
"""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import QuerySet

from annotator.models import Candidate, Item, KnownItem, Posed, Round, SchemaVersion, Task
from annotator.training.marking import right_answer
from counterscope.core.models import Project
from counterscope.errors import InputError


def in_use(project: Project) -> QuerySet[KnownItem]:
    return project.known_items.filter(retired=False).select_related("schema").order_by("pk")


def fits(known: KnownItem, schema: SchemaVersion) -> bool:
    """Whether its answer is one under this version of the schema, which may not be the one it was made in."""
    try:
        same_name = known.schema.name == schema.name
        return same_name and right_answer(schema.parsed, known.values, len(known.replies)) == known.values
    except InputError:
        return False


@transaction.atomic
def pose(
    round: Round, known_items: Sequence[KnownItem], *, tries: int = 1, host: Round | None = None
) -> None:
    """A task for each try at each of those that the round lacks. `host` is the round that checks pass for."""
    Round.objects.select_for_update(no_key=True).get(pk=round.pk)
    present = list(round.tasks.values_list("posed__known", flat=True))
    wanted = [(one, n) for one in known_items if one.pk not in present for n in range(1, tries + 1)]
    if not (any_item := Item.objects.of(round.project).order_by("pk").first()):
        raise InputError("The project has no items yet. Import some first.")
    tasks = Task.objects.bulk_create(
        Task(
            round=round,
            item=any_item,
            part=part,
            language=known.language,
            position=0,
            overlap=Task.EVERYONE,
            free=Task.EVERYONE,
            snapshot=known.shown | {"posed_in": (host or round).pk},
        )
        for part, (known, _) in enumerate(wanted, len(present))
    )
    made = list(zip(tasks, wanted, strict=True))
    Posed.objects.bulk_create(Posed(task=task, known=known, attempt=n) for task, (known, n) in made)
    Candidate.objects.bulk_create(
        Candidate(task=task, label=str(position), text=text)
        for task, (known, _) in made
        for position, text in enumerate(known.replies, 1)
    )
    round.languages = sorted(set(round.tasks.values_list("language", flat=True)))
    round.save(update_fields=["languages"])


def replies_as_written(task: Task) -> list[int]:
    """Never shuffled, since an explanation or an attention check may speak of “reply 2”."""
    return [pk for _, pk in sorted((int(at), pk) for at, pk in task.candidates.values_list("label", "pk"))]

"""Opening rounds, and filling them with tasks."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from annotator import guidelines
from annotator.models import Assignment, Candidate, Item, Revision, Round, SchemaVersion, Task, Vote
from annotator.ordering import secret
from annotator.projects import labelling_schema
from annotator.sampling import sample_whole
from annotator.schemas import EDITABLE_FIELDS
from counterscope.core.access import role_missing
from counterscope.core.bulk import Tick, batches, paced, unwatched
from counterscope.core.digests import seeded
from counterscope.core.jobs.kinds import BUSY
from counterscope.core.models import Project, Role
from counterscope.core.paging import pages
from counterscope.errors import Conflict, InputError

PILOT_SIZE = 30
OVERLAP = 3
MOST_OVERLAP = 1000
PAGE = 10_000
ABANDONED_AFTER = timedelta(minutes=2)
# Enough of an item to sample it and make its task.
SAMPLED_FIELDS = ("key", "language", "parallel_id", "target", "twin_key", "thread", "turn")


def checked(name: str, overlap: int | None) -> str:
    """The name as it is stored, if it and the overlap will do for a round."""
    name = name.strip()
    if not 0 < len(name) <= 80:
        raise InputError("A round's name has 1 to 80 characters.", field="name")
    if overlap is not None and not 1 <= overlap <= MOST_OVERLAP:
        raise InputError(f"The overlap must be from 1 to {MOST_OVERLAP:,}.", field="overlap")
    return name


def name_taken(name: str) -> Conflict:
    return Conflict(f"There is already a round named “{name}”.", field="name")


def being_made(project: Project) -> QuerySet[Round]:
    return Round.objects.filter(project=project, status=Round.Status.BUILDING)


def purge_abandoned(project: Project, after: timedelta | None = None) -> None:
    """A round whose builder died keeps its name and its items, so call this before choosing either."""
    for round in being_made(project).filter(touched_at__lt=timezone.now() - (after or ABANDONED_AFTER)):
        purge(round)


def require_settled(project: Project, *kinds: str) -> None:
    """Before choosing among the items that no round of these kinds has."""
    purge_abandoned(project)
    _require_none(being_made(project).filter(kind__in=kinds))


def _require_none(unfinished: QuerySet[Round], field: str | None = None) -> None:
    """A job that is refused so waits and tries again, since the round may be its own dead attempt's."""
    if round := unfinished.first():
        said = f"A round named “{round.name}” is being made. Try again in a few minutes."
        raise Conflict(said, code=BUSY, field=field) from None


@contextmanager
def building(
    project: Project,
    name: str,
    kind: str,
    schema: SchemaVersion,
    overlap: int | None,
    *,
    role: str = Role.ANNOTATOR,
    seed: int | None = None,
    status: str = Round.Status.OPEN,
) -> Iterator[Round]:
    """A new round to fill in batches. It is hidden until the block ends, and purged if that fails."""
    name = checked(name, overlap)
    purge_abandoned(project)
    try:
        with transaction.atomic():
            round = Round.objects.create(
                project=project,
                name=name,
                kind=kind,
                role=role,
                schema=schema,
                guidelines=guidelines.latest(project, schema.name),
                overlap=overlap,
                seed=project.seed if seed is None else seed,
            )
    except IntegrityError:
        _require_none(being_made(project).filter(name=name), field="name")
        raise name_taken(name) from None
    try:
        yield round
    except BaseException:
        purge(round)
        raise
    round.status = status
    round.save(update_fields=["status", "overlap", "takes_new_items", "imported"])


def purge(round: Round) -> None:
    for ids in paced(list(round.tasks.values_list("pk", flat=True))):
        with transaction.atomic():
            Vote.objects.filter(task__in=ids).delete()
            Revision.objects.filter(assignment__task__in=ids).delete()
            Assignment.objects.filter(task__in=ids).delete()
            Task.objects.filter(pk__in=ids).delete()
    round.delete()


def add_tasks(
    round: Round,
    items: Iterable[Item],
    parts: int = 1,
    *,
    snapshots: Mapping[Any, Mapping[str, Any]] = {},
) -> None:
    """A task, or one for each of `parts`, for each item that has none in the round.

    `snapshots` has fields to show in place of an item's own, by its id or by (its id, a part). A task that
    is given a `context` shows that and not its thread.
    """
    overlap, schema = round.overlap or Task.EVERYONE, round.schema.parsed
    # A validator's edits are to the text as it was, and so are a study's replies.
    frozen = EDITABLE_FIELDS if schema.edits_items or schema.needs_candidates else ()

    def task_of(item: Item, part: int) -> Task:
        given = {**snapshots.get(item.pk, {}), **snapshots.get((item.pk, part), {})}
        # A study's tasks are rated each by itself, in a shuffled order.
        thread = "" if parts > 1 or schema.needs_candidates or "context" in given else item.thread
        place = round.seed, round.name, item.language, *(("thread", thread) if thread else (item.key,))
        return Task(
            round=round,
            item=item,
            language=item.language,
            part=part,
            # A part says which candidates a task has, so no rater may be able to work out its place.
            position=seeded(*place) if parts == 1 else seeded(secret(*place, part)),
            overlap=overlap,
            free=overlap,
            snapshot={field: getattr(item, field) for field in frozen} | given,
            thread=thread,
            turn=(item.turn or 0) + 1 if thread else 0,
        )

    for batch in paced((item, part) for item in items for part in range(parts)):
        tasks = [task_of(item, part) for item, part in batch]
        with transaction.atomic():
            stored = Round.objects.select_for_update(no_key=True).get(pk=round.pk)
            Task.objects.bulk_create(tasks, ignore_conflicts=True)
            round.languages = sorted({*stored.languages, *(task.language for task in tasks)})
            round.threaded = stored.threaded or any(task.thread for task in tasks)
            round.touched_at = timezone.now()
            round.save(update_fields=["languages", "threaded", "touched_at"])


def add_candidates(round: Round, replies: Sequence[tuple[Item, str, str]], part: int = 0) -> list[Candidate]:
    """Give the tasks of one part their candidates, each an item, a label and a text."""
    tasks = dict(round.tasks.filter(part=part).values_list("item", "pk"))
    unsaved = (Candidate(task_id=tasks[item.pk], label=label, text=text) for item, label, text in replies)
    return [candidate for batch in paced(unsaved) for candidate in Candidate.objects.bulk_create(batch)]


def open_round(
    project: Project,
    name: str,
    kind: str = Round.Kind.MAIN,
    *,
    overlap: int | None = None,
    sample: int | None = None,
    seed: int | None = None,
    items: Iterable[Item | int] | None = None,
    tick: Tick = unwatched,
    on_begin: Callable[[Round], None] = lambda round: None,
) -> Round:
    """Open a pilot or a main round.

    By default everyone labels a pilot's 30 messages in each language, none of them from an earlier
    pilot, and three people label each item of a main round, which also takes the items added later.
    With `items`, or their ids, it has just those. `on_begin` gets the round while it is still hidden.
    """
    everything = Item.objects.of(project)
    if not everything.exists():
        raise InputError("The project has no items yet. Import some first.")
    pilot = kind == Round.Kind.PILOT
    overlap = overlap or (None if pilot else OVERLAP)
    if Round.objects.of(project).filter(name=checked(name, overlap)).exists():
        raise name_taken(name.strip())
    seed = project.seed if seed is None else seed
    # Drawn first: in a large project it takes so long that a hidden round would pass for abandoned.
    if items is not None:
        drawn = _chosen(project, items, sample)
    else:
        drawn = _draw(project, sample or PILOT_SIZE, seed, pilot) if pilot or sample else []
    with building(project, name, kind, labelling_schema(project), overlap, seed=seed) as round:
        on_begin(round)
        total = len(drawn) if drawn else everything.count()
        if drawn:
            for number, batch in enumerate(batches(drawn, PAGE)):
                tick(number * PAGE, total)
                add_tasks(round, batch)
        else:
            round.takes_new_items = True
            _add_missing(round, lambda done: tick(done, total))
        tick(total, total)  # a job that was cancelled during the last page learns of it here
    take_in_new_items(project)  # an import may have ended while the round was hidden
    return round


def _draw(project: Project, size: int, seed: int, pilot: bool) -> list[Item]:
    items = Item.objects.of(project)
    # Plain rows, which take a fraction of the memory of items.
    rows: Any = items.values_list("id", *SAMPLED_FIELDS, named=True)
    pilots = Task.objects.filter(round__in=Round.objects.of(project).filter(kind=Round.Kind.PILOT))
    seen = list(rows.filter(pk__in=pilots.values("item")))
    ids = [row.id for row in sample_whole(rows.iterator(), size, seed, seen=seen)]
    if seen and not pilot and len(ids) < size * len(project.languages):
        ids = max(ids, [row.id for row in sample_whole(rows.iterator(), size, seed)], key=len)
    if not ids:
        raise InputError("Every message has been in a pilot. Import more, or open the main round.")
    return _chosen(project, ids)


def _chosen(project: Project, given: Iterable[Item | int], sample: int | None = None) -> list[Item]:
    if sample:
        raise InputError("A round has either a sample or chosen items.", field="sample")
    ids = list(dict.fromkeys(one if isinstance(one, int) else one.pk for one in given))
    if not ids:
        raise InputError("No item was chosen for the round.", field="items")
    items = Item.objects.of(project).only(*SAMPLED_FIELDS)
    found = {pk: item for some in batches(ids) for pk, item in items.in_bulk(some).items()}
    if missing := [pk for pk in ids if pk not in found]:
        raise InputError(f"The project has no item numbered {missing[0]}.", field="items")
    return [found[pk] for pk in ids]


def _add_missing(round: Round, on_page: Callable[[int], None] = lambda done: None) -> None:
    missing = Item.objects.of(round.project).filter(~Exists(round.tasks.filter(item=OuterRef("pk"))))
    done = 0
    for page in pages(missing.only(*SAMPLED_FIELDS), PAGE):
        on_page(done)
        add_tasks(round, page)
        done += len(page)


def take_in_new_items(project: Project) -> None:
    for round in Round.objects.of(project).filter(takes_new_items=True).exclude(status=Round.Status.CLOSED):
        _add_missing(round)


def round_of(project: Project, pk: int) -> Round:
    return get_object_or_404(Round.objects.of(project).select_related("project", "schema"), pk=pk)


def round_for(project: Project, roles: Collection[str], pk: int) -> Round:
    """The round, for a lead or for someone who answers or decides its questions."""
    round = get_object_or_404(Round.objects.with_training(project).select_related("schema"), pk=pk)
    if not (Role.LEAD in roles or round.role in roles or (round.makes_gold and Role.ADJUDICATOR in roles)):
        raise role_missing(round.role)
    return round


def running_pilots(project: Project) -> QuerySet[Round]:
    return Round.objects.of(project).filter(kind=Round.Kind.PILOT).exclude(status=Round.Status.CLOSED)


def round_named(project: Project, name: str | None, kind: str = Round.Kind.MAIN) -> Round:
    """The round of this name, or without one the project's only round of this kind."""
    rounds = list(Round.objects.of(project))
    found = [round for round in rounds if (round.name == name if name else round.kind == kind)]
    if len(found) == 1:
        return found[0]
    problem = (
        f"There is no round named “{name}”." if name else f"There are {len(found) or 'no'} {kind} rounds."
    )
    names = ", ".join(f"“{round.name}”" for round in found or rounds)
    raise InputError(f"{problem} Name one with --round: {names}." if names else problem, field="round")

"""What a lead does to a running round: pause, close and reopen it, and close tasks short."""

from django.db import transaction
from django.db.models import Count, F, Q, QuerySet

from annotator import answers, rounds, slots, team
from annotator.care import reach
from annotator.crowd import places
from annotator.edits import settle_and_apply
from annotator.models import Assignment, Round, Task
from annotator.training import mixing
from counterscope.core import audit
from counterscope.core.bulk import Tick, batches, paced, unwatched
from counterscope.core.formats import counted
from counterscope.tables.table import listed

State = Assignment.State


def set_status(round: Round, status: str) -> None:
    """Paused, no task is handed out but answers still count. Closed, nothing changes any more."""
    was_closed = round.status == Round.Status.CLOSED
    round.status = status
    with transaction.atomic():
        round.save(update_fields=["status"])
        if was_closed != (status == Round.Status.CLOSED):
            said = f"Reopened “{round}”." if was_closed else f"Closed “{round}”. Later answers do not count."
            audit.record(round.project_id, audit.Topic.EXCLUSIONS, said)
    if status == Round.Status.CLOSED:
        slots.release(Assignment.objects.filter(round__in=round.with_checks))
    elif was_closed:
        catch_up(round)


def catch_up(round: Round) -> None:
    """Take in the answers and the items that came while the round was closed."""
    count_surplus(round, round.tasks.all())
    if round.companion:
        count_surplus(round.companion, round.companion.tasks.all())
    rounds.take_in_new_items(round.project)


def count_surplus(round: Round, tasks: QuerySet[Task]) -> None:
    """Let late answers take slots that have come free, since their raters are not asked again."""
    late = round.assignments.filter(state=State.SURPLUS, task__in=tasks.filter(free__gt=0))
    late = late.exclude(rater__in=round.seats.exclude(left_out="").values("rater"))
    for ((task_id, rater_id),) in paced(late.order_by("done_at").values_list("task", "rater"), 1):
        with transaction.atomic():
            task_slots = slots.Slots.lock(task_id)
            assignment = task_slots.by_rater[rater_id]
            if assignment.state != State.SURPLUS or task_slots.would_vote_twice(assignment):
                continue
            if task_slots.take(assignment):
                assignment.state = State.ANSWERED
                assignment.save()
                answers.count(round, task_slots, assignment)


def stranded(round: Round, language: str) -> QuerySet[Task]:
    """Tasks short of their overlap that no one is left to answer."""
    if round.overlap is None:
        return round.tasks.none()
    short = round.tasks.filter(language=language, closed_short=False, answers__lt=F("overlap"))
    people = team.people_for(round, language)
    if round.status == Round.Status.CLOSED:
        return short
    if places.expected(round, language):
        return short.none()
    crews = reach.crews(round.project_id, people)
    parts = [_asked_of_all(short.filter(crew.tasks), crew.people) for crew in crews]
    barred: list[int] = []
    for checked, ids in mixing.had_as_checks(round, short, people).items():
        for crew in crews:
            rest = [user for user in crew.people if user not in checked]
            barred += _asked_of_all(short.filter(crew.tasks, pk__in=ids), rest).values_list("pk", flat=True)
    if barred:
        parts.append(short.filter(pk__in=barred))
    if len(parts) == 1:
        return parts[0]
    return short.filter(Q(*(Q(pk__in=part.values("pk")) for part in parts), _connector=Q.OR))


def _asked_of_all(tasks: QuerySet[Task], people: list[int]) -> QuerySet[Task]:
    if not people:
        return tasks
    done = team.given_by(people) & Q(assignments__done_at__isnull=False)
    return tasks.annotate(asked=Count("assignments", filter=done)).filter(asked__gte=len(people))


def close_short(round: Round, language: str, tick: Tick = unwatched) -> int:
    """Decide the stranded tasks on the answers that they have."""
    if round.status != Round.Status.CLOSED:
        count_surplus(round, Task.objects.filter(pk__in=stranded(round, language).values("pk")))
    return _mark_short(round, stranded(round, language), True, tick)


def reopen_short(round: Round, language: str, tick: Tick = unwatched) -> int:
    tasks = round.tasks.filter(language=language)
    reopened = _mark_short(round, tasks.filter(closed_short=True), False, tick)
    if round.status != Round.Status.CLOSED:
        count_surplus(round, tasks)
    return reopened


def _mark_short(round: Round, tasks: QuerySet[Task], short: bool, tick: Tick) -> int:
    changed, chosen = 0, list(tasks.values_list("pk", flat=True))
    for ids in paced(chosen, 100):
        tick(changed, len(chosen))
        with transaction.atomic():
            unfinished = [one for one in slots.Slots.lock_many(ids) if one.task.answers < one.task.overlap]
            for task_slots in unfinished:
                task_slots.mark_short(short)
            settle_and_apply(round, [one.task for one in unfinished])
            changed += len(unfinished)
            for some in batches(unfinished, audit.MOST_NAMED):
                _record_short(round, [one.task for one in some], short)
    return changed


def _record_short(round: Round, tasks: list[Task], short: bool) -> None:
    which = f"{counted(len(tasks), 'task')} in “{round}” ({tasks[0].language})"
    act = f"Closed {which} short of their overlap" if short else f"Reopened {which}"
    keys = listed((task.item.key for task in tasks), most=len(tasks))
    audit.record(round.project_id, audit.Topic.EXCLUSIONS, f"{act}: {keys}.")

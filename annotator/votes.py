"""Votes: what gold, agreement and comparisons read."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from django.db.models import QuerySet

from annotator.models import Assignment, Candidate, Rater, Task, Vote
from annotator.schemas import Schema, Type
from annotator.values import Values
from counterscope.core.prepared import prepared


def human_votes() -> QuerySet[Vote]:
    """Models' votes never count toward gold or human agreement."""
    return Vote.objects.exclude(rater__kind=Rater.Kind.MODEL)


@prepared
def _votes_on_items(task_ids: list[int]) -> QuerySet[Vote, tuple[int, int, str, Any]]:
    votes = human_votes().filter(task__in=task_ids, candidate=None)
    return votes.values_list("task", "rater", "question", "value")


def answers_by_task(tasks: Iterable[Task]) -> dict[int, dict[int, Values]]:
    """For each task and rater, the values given about the item itself."""
    answers: dict[int, dict[int, Values]] = defaultdict(lambda: defaultdict(dict))
    for task, rater, question, value in _votes_on_items([task.pk for task in tasks]):
        answers[task][rater][question] = value
    return answers


def with_blanks(task: Task, votes: Collection[Values]) -> list[Values]:
    """An answer for each of its raters. One who left every question blank has no votes, but was asked."""
    blank: Values = {}
    return [*votes, *[blank] * (task.answers - len(votes))]


def candidates_as_seen(assignment: Assignment) -> list[Candidate]:
    if not assignment.order:
        return []
    by_id = Candidate.objects.in_bulk(assignment.order)
    return [by_id[pk] for pk in assignment.order]


def votes_of(assignment: Assignment, schema: Schema) -> list[Vote]:
    """The answer as unsaved votes, with positions turned back into candidates.

    An answer that fails an attention check has none, which keeps it out of every figure.
    """
    if not schema.attentive(assignment.values):
        return []
    seen: Mapping[int, Candidate] = dict(enumerate(candidates_as_seen(assignment), 1))
    votes = []
    for name, value in assignment.values.items():
        if (question := schema[name]).expect is not None:
            continue
        cast: list[tuple[Candidate | None, object]] = [(None, value)]
        if question.each_candidate:
            cast = [(seen[int(position)], one) for position, one in value.items()]
        elif question.type == Type.PICK:
            cast = [(None, seen[value].label)]
        elif question.type == Type.RANK:
            cast = [(None, [seen[position].label for position in value])]
        votes += [
            Vote(
                task_id=assignment.task_id,
                rater_id=assignment.rater_id,
                question=name,
                candidate=on,
                value=one,
            )
            for on, one in cast
        ]
    return votes

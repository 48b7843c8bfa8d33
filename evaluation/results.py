"""A study's means and preferences by condition.

The message is the unit: raters are averaged first, and where languages are pooled, a message's
translations are averaged too, since they are not independent.
"""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, replace
from statistics import fmean

from annotator.schemas import Question, Type
from annotator.votes import human_votes
from counterscope.measures import Mean, mean_interval, share_interval
from evaluation.models import Study

OVERALL = "overall"


@dataclass(frozen=True)
class Row:
    """`share` is the mean over messages of the share of raters who picked this condition."""

    condition: str
    means: dict[str, Mean]
    picks: int
    share: Mean


@dataclass(frozen=True)
class Results:
    """`language` is None where the languages are pooled."""

    language: str | None
    rows: list[Row]
    messages: int
    raters: int


def scales_of(study: Study) -> list[Question]:
    return [q for q in study.round.schema.parsed.questions if q.each_candidate and q.type == Type.SCALE]


def choice_of(study: Study) -> Question | None:
    """The question that says which reply a rater prefers."""
    return next((q for q in study.round.schema.parsed.questions if q.type in (Type.PICK, Type.RANK)), None)


def first_choice(value: str | list[str]) -> str:
    return value[0] if isinstance(value, list) else value


def _on_scale(values: list[float], points: range) -> Mean:
    """A mean whose interval stays on the scale. Equal values say nothing of the spread, and get none."""
    found = mean_interval(values)
    if found.ci is None or max(values) - min(values) < 1e-9:
        return replace(found, ci=None)
    return replace(found, ci=(max(found.ci[0], points[0]), min(found.ci[1], points[-1])))


def results(study: Study) -> list[Results]:
    scales, choice = scales_of(study), choice_of(study)
    points = {scale.name: scale.points for scale in scales}
    names = list(points)
    # For each measure and condition, and in it each task, the raters' values.
    given: dict[tuple[str, str], dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    raters: dict[int, set[int]] = defaultdict(set)
    votes = human_votes().filter(task__round=study.round)
    for task, rater, question, condition, value in votes.values_list(
        "task", "rater", "question", "candidate__label", "value"
    ):
        raters[task].add(rater)
        if question in names:
            given[question, condition][task].append(value)
        elif choice and question == choice.name:
            for condition in study.conditions:
                given["", condition][task].append(condition == first_choice(value))
    if len(scales) > 1 and len({scale.points for scale in scales}) == 1 and OVERALL not in names:
        for condition in study.conditions:
            for task in set.intersection(*(set(given[name, condition]) for name in names)):
                given[OVERALL, condition][task] = [fmean(given[name, condition][task]) for name in names]
        names.append(OVERALL)

    tasks = list(study.round.tasks.filter(answers__gt=0).values_list("pk", "language", "item__parallel_id"))

    def over(language: str | None) -> Results:
        units: dict[int, Hashable] = {
            pk: shared if language is None and shared else pk
            for pk, code, shared in tasks
            if language in (None, code)
        }

        def by_message(measure: str, condition: str) -> list[float]:
            by_unit = defaultdict(list)
            for task, values in given[measure, condition].items():
                if task in units:
                    by_unit[units[task]].append(fmean(values))
            return [fmean(values) for values in by_unit.values()]

        rows = [
            Row(
                condition,
                {
                    name: _on_scale(by_message(name, condition), points.get(name, scales[0].points))
                    for name in names
                },
                int(sum(sum(picks) for task, picks in given["", condition].items() if task in units)),
                share_interval(by_message("", condition)),
            )
            for condition in study.conditions
        ]
        return Results(
            language, rows, len(set(units.values())), len(set().union(*(raters[pk] for pk in units)))
        )

    languages = sorted({code for _, code, _ in tasks})
    return [over(language) for language in ([None] if len(languages) > 1 else []) + languages]

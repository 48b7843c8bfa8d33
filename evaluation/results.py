"""A study's means and preferences by condition.

The message is the unit: raters are averaged first, and where languages are pooled, a message's
translations are averaged too, since they are not independent.
"""

from dataclasses import dataclass, replace

from counterscope.measures import Mean, mean_interval, share_interval
from evaluation.comparisons.pairing import Group
from evaluation.models import Study
from evaluation.sources import Measure, Source, choice_in, study_source

Bounds = tuple[float, float]


@dataclass(frozen=True)
class Row:
    """`share` is the mean over messages of the share of its showings in which this condition came first."""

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


def chance_in(study: Study) -> float:
    """The share of first choices that each condition would get by luck."""
    return 1 / (2 if study.design == Study.Design.PAIRS else len(study.conditions))


def mean_of(group: Group, name: str, measure: Measure, condition: str) -> Mean:
    """A mean whose interval stays on the scale. Equal values say nothing of the spread, and get none."""
    values = list(group.means(name, condition).values())
    if measure.is_share:
        return share_interval(values)
    found = mean_interval(values)
    varies = found.ci is not None and max(values) - min(values) > 1e-9
    return replace(found, ci=within_bounds(found.ci, measure.bounds) if varies else None)


def within_bounds(ci: Bounds | None, bounds: Bounds | None) -> Bounds | None:
    return (max(ci[0], bounds[0]), min(ci[1], bounds[1])) if ci and bounds else ci


def picks_of(group: Group, name: str, condition: str) -> int:
    rows = (row for replies in group.items.values() for row in replies.get(condition, ()))
    return int(sum(row.values.get(name, 0) for row in rows))


def results(study: Study) -> list[Results]:
    return of_source(study_source(study))


def of_source(source: Source) -> list[Results]:
    study = source.study
    assert study
    choice = question.name if (question := choice_in(study.round.schema.parsed)) else ""
    tables = []
    for (language, _), group in source.groups().items():
        rows = []
        for condition in study.conditions:
            means = {name: mean_of(group, name, one, condition) for name, one in source.measures.items()}
            share = means.pop(choice, Mean(None, None, 0))
            rows.append(Row(condition, means, picks_of(group, choice, condition), share))
        raters = {row.rater for row in source.rows if language in (None, row.language)}
        tables.append(Results(language, rows, len(set(map(group.unit, group.items))), len(raters)))
    return tables

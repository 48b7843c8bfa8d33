"""Means, tests and preferences of each source of scores, as rows."""

import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict
from typing import Any

from annotator.models import Candidate
from annotator.votes import human_votes
from counterscope import measures
from counterscope.inference.checks import FLAGS
from counterscope.tables.scores import ScoreRow
from evaluation.comparisons.contrasts import planned
from evaluation.comparisons.pairing import Group, Key
from evaluation.comparisons.testing import run_tests
from evaluation.metrics.rates import cell_rates
from evaluation.results import mean_of, picks_of
from evaluation.sources import Evidence, Source, choice_in, place_of_row, ranked
from generation.flags import FAULTS
from generation.models import Output

Row = dict[str, Any]
ALL, UNFLAGGED = "all", "unflagged"
STEREOTYPES = ("explicit", "implicit")


def subsets(source: Source, stereotypes: Mapping[Key, str | None]) -> dict[str, Callable[[ScoreRow], bool]]:
    def having(kind: str) -> Callable[[ScoreRow], bool]:
        return lambda row: stereotypes.get((row.language, row.item)) == kind

    found = {ALL: lambda row: True, **{kind: having(kind) for kind in STEREOTYPES}}
    if flagged := {place for place, output in source.outputs.items() if FAULTS.intersection(output.flags)}:
        found[UNFLAGGED] = lambda row: place_of_row(row) not in flagged
    return found


def tests_of(source: Source, group: Group, conditions: set[str]) -> list[Row]:
    plan = planned([name for name in source.conditions if name in conditions])
    return run_tests(group, source.measures, plan, correction=source.correction)


def means_and_tests(source: Source, stereotypes: Mapping[Key, str | None]) -> tuple[list[Row], list[Row]]:
    """Every subset has the contrasts of the whole, so one that it cannot supply is there, undefined."""
    means, tests = [], []
    whole = source.groups()
    for subset, keep in subsets(source, stereotypes).items():
        groups = source.groups(keep)
        for cell, everything in whole.items():
            if cell not in groups and subset != UNFLAGGED:
                continue
            group, present = groups.get(cell, Group([], {})), everything.conditions()
            where = source.heading | {"subset": subset, "language": cell[0], "model": cell[1]}
            tests += [where | test for test in tests_of(source, group, present)]
            means += [
                where
                | {"condition": condition, "metric": name}
                | asdict(mean_of(group, name, one, condition))
                for condition in source.conditions
                if condition in present
                for name, one in source.measures.items()
            ]
    return means, tests


def replies(evidence: Evidence) -> list[Row]:
    """What the replies of each language, model and condition are like."""
    cells: dict[tuple[str, str, str], list[Output]] = defaultdict(list)
    for output in evidence.outputs:
        cells[output.item.language, output.model, output.condition].append(output)
    rows = []
    for cell in sorted(cells, key=lambda cell: (*cell[:2], evidence.conditions.index(cell[2]))):
        outputs = cells[cell]
        rows.append(
            dict(zip(("language", "model", "condition"), cell, strict=True))
            | {
                "replies": len(outputs),
                "messages": len({evidence.units[cell[0], output.item.key] for output in outputs}),
                "median_words": statistics.median(output.words for output in outputs),
                "words_asked": sorted({output.details.get("words_asked") or 0 for output in outputs} - {0}),
            }
            | {flag: sum(flag in output.flags for output in outputs) / len(outputs) for flag in FLAGS}
            | asdict(cell_rates(outputs))
        )
    return rows


def preferences(source: Source) -> Iterator[Row]:
    study = source.study
    if not study or not (choice := choice_in(study.round.schema.parsed)):
        return
    offered = defaultdict(list)
    for task, label in Candidate.objects.filter(task__round=study.round).values_list("task", "label"):
        offered[task].append(label)
    votes = human_votes().filter(task__round=study.round, question=choice.name).order_by("task", "rater")
    cast = list(votes.values_list("task", "task__language", "task__item__key", "value"))
    chance = statistics.fmean(1 / len(labels) for labels in offered.values())
    for (language, model), group in source.groups().items():
        choices = [
            measures.Choice(group.unit((code, key)), tuple(sorted(offered[task])), ranked(value))
            for task, code, key, value in cast
            if language in (None, code)
        ]
        fitted = measures.preferences(choices, study.conditions, seed=study.round.seed)
        for condition, strength in fitted.strengths.items():
            share = mean_of(group, choice.name, source.measures[choice.name], condition)
            yield source.heading | {
                **{"language": language, "model": model, "condition": condition, "n": share.n},
                **{"picks": picks_of(group, choice.name, condition), "chance": chance},
                "shown": sum(condition in one.offered for one in choices),
                **{"share": share.mean, "share_ci": share.ci},
                **{"strength": strength.mean, "strength_ci": strength.ci, "note": fitted.note},
            }

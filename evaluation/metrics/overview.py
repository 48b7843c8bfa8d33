"""A project's metrics at a glance, for the page and the command."""

from collections import defaultdict
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass
from functools import lru_cache
from statistics import fmean
from typing import Any

from counterscope.core.digests import fingerprint
from counterscope.core.models import Project
from evaluation.comparisons.pairing import text_unit
from evaluation.metrics import stored
from evaluation.metrics.rates import cell_rates
from evaluation.metrics.wording import described
from generation.conditions import conditions_of
from generation.models import Output
from generation.outputs import current_outputs, stale_ids
from generation.summaries import place_of


@dataclass(frozen=True)
class Cell:
    """`scored` says how many of the replies each mean rests on."""

    language: str
    model: str
    condition: str
    replies: int
    means: dict[str, float | None]
    scored: dict[str, int]
    duplicate_rate: float | None
    repetition_rate: float | None
    note: str


def overview(project: Project) -> dict[str, Any]:
    """Plain values, which are kept in memory until the scores or the replies change."""
    stale = frozenset(stale_ids(project, current_outputs(project)))
    state = fingerprint(project.created_at, stored.state(project))
    return deepcopy(_overview(project, tuple(conditions_of(project)), stale, state))


@lru_cache(maxsize=8)
def _overview(project: Project, order: tuple[str, ...], stale: frozenset[int], state: str) -> dict[str, Any]:
    outputs = stored.replies_of(project)
    coverages = stored.coverage(project, outputs)
    fresh = [output for output in outputs if output.pk not in stale]
    scores = stored.merged(coverages, stored.imported(project), outputs)
    languages = {output.item.language for output in outputs}
    return {
        "replies": len(outputs),
        "stale": len(stale),
        "scorers": [
            {
                "kind": one.kind.name,
                "label": one.kind.label,
                "metrics": list(one.kind.metrics),
                "scored": one.computed,
                "empty": one.empty,
                "no_reference": one.no_reference,
                "waiting": one.waiting,
                "truncated": one.truncated,
                "signature": one.scorer.signature if one.scorer else None,
                "method": described(one.kind.name, one.scorer.signature, languages) if one.scorer else None,
            }
            for one in coverages
        ],
        "cells": [asdict(cell) for cell in _cells(fresh, scores, order, list(stored.labels(project)))],
    }


def _cells(
    outputs: Sequence[Output],
    scores: dict[int, dict[str, float]],
    order: Sequence[str],
    metrics: Sequence[str],
) -> list[Cell]:
    groups = defaultdict(list)
    for output in outputs:
        groups[output.item.language, output.model, output.condition].append(output)
    cells = []
    for key in sorted(groups, key=lambda key: (*key[:2], place_of(key[2], order))):
        by_metric = {metric: _by_message(groups[key], scores, metric) for metric in metrics}
        means = {metric: fmean(map(fmean, found)) if found else None for metric, found in by_metric.items()}
        scored = {metric: sum(map(len, found)) for metric, found in by_metric.items()}
        cells.append(Cell(*key, len(groups[key]), means, scored, **asdict(cell_rates(groups[key]))))
    return cells


def _by_message(
    outputs: Sequence[Output], scores: dict[int, dict[str, float]], metric: str
) -> list[list[float]]:
    """Items with the same message count once, as they do in comparisons."""
    values = defaultdict(list)
    for output in outputs:
        if metric in scores[output.pk]:
            values[text_unit(output.message)].append(scores[output.pk][metric])
    return list(values.values())

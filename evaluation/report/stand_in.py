"""Whether the judges can stand in for a study's people, and their means corrected by those people."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from statistics import fmean
from typing import Any

from counterscope import measures
from evaluation.comparisons.contrasts import planned
from evaluation.comparisons.pairing import Group
from evaluation.report.agreement import shared_scales, whole_scores
from evaluation.report.scores import Row
from evaluation.results import Bounds, within_bounds
from evaluation.sources import OVERALL, Evidence, Source, place_of_row

# How far a judge may trail a person and still be worth it: the dearer the person, the further.
EPSILONS = {"experts": 0.2, "skilled": 0.15, "crowd": 0.1}
USUAL_RATERS = "skilled"


def alternative_annotator(
    evidence: Evidence, source: Source, judged: Source, epsilon: float
) -> Iterator[Row]:
    for language in sorted({str(row.language) for row in source.rows}):
        for scale in shared_scales(evidence, source):
            people: dict[Any, dict[Hashable, float]] = defaultdict(dict)
            clusters = {}
            for row in source.rows:
                if row.language == language and scale.name in row.values:
                    people[row.rater][place_of_row(row), row.pair] = row.values[scale.name]
                    clusters[place_of_row(row), row.pair] = source.units[language, row.item]
            for judge, scores in whole_scores(judged, scale.name).items():
                test = measures.alternative_annotator_test(
                    people,
                    {unit: scores[unit[0]] for unit in clusters if unit[0] in scores},
                    scoring="neg_rmse",
                    epsilon=epsilon,
                    clusters=clusters,
                    domain=scale.domain,
                )
                figures = asdict(test) | {"raters": sum(one.p is not None for one in test.raters)}
                where = {"language": language, "judge": judge, "question": scale.name, "epsilon": epsilon}
                yield {"round": source.heading["round"]} | where | figures


def prediction_powered(evidence: Evidence, source: Source, judged: Source) -> Iterator[Row]:
    """A row for each condition's mean and each contrast's difference. `judged` is the sample's scores."""
    names = [scale.name for scale in shared_scales(evidence, source)]
    if set(judged.measures) == {*names, OVERALL} == {n for n, m in source.measures.items() if not m.is_share}:
        names.append(OVERALL)
    conditions = [name for name in source.conditions if name in judged.conditions]
    on_sample = replace(judged, units=source.units).groups()
    for (language, model), people in source.groups().items():
        if (sample := on_sample.get((language, model))) is None:
            continue
        rest = _rest(evidence, source, language, model, conditions)
        for name in names:
            where = {"round": source.heading["round"], "language": language, "model": model, "metric": name}
            for condition in conditions:
                means = [group.means(name, condition) for group in (people, sample, rest)]
                yield where | {"a": None, "b": condition} | _corrected(means, source.measures[name].bounds)
            for a, b in planned(conditions):
                pairs = [group.pairs(name, a, b) for group in (people, sample, rest)]
                by_unit = [dict(zip(one.units, one.differences, strict=True)) for one in pairs]
                yield where | {"a": a, "b": b} | _corrected(by_unit, None)


def _rest(
    evidence: Evidence, source: Source, language: str | None, model: str, conditions: list[str]
) -> Group:
    """The judged messages that could have been drawn, having a reply in every condition, and were not."""
    drawn = {unit for key, unit in source.units.items() if key[0] == language}
    judges = evidence.judges
    return Group(
        (
            row
            for row in judges.rows
            if (row.language, row.model) == (language, model)
            and (language, row.item) not in source.units
            and judges.units[language, row.item] not in drawn
            and all((language, model, row.item, name) in judges.outputs for name in conditions)
        ),
        judges.units,
    )


def _corrected(scores: Sequence[Mapping[Hashable, float]], bounds: Bounds | None) -> Row:
    """`scores` are by message: the people's, the judges' on the sample, and the judges' on the rest."""
    people, judge, elsewhere = scores
    both = [unit for unit in people if unit in judge]
    y, f = [people[unit] for unit in both], [judge[unit] for unit in both]
    # Sampled messages that nobody has rated yet are known only by the judge, like the rest.
    g = [*elsewhere.values(), *(score for unit, score in judge.items() if unit not in people)]
    alone, powered = measures.mean_interval(y), measures.prediction_powered_mean(y, f, g)
    return {
        "judges_mean": fmean(f + g) if f or g else None,
        "people_mean": alone.mean,
        "people_ci": within_bounds(alone.ci, bounds) if powered.ci else None,
    } | (asdict(powered) | {"ci": within_bounds(powered.ci, bounds)})

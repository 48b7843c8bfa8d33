"""Whether the judges can stand in for a study's people, and their means corrected by those people."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import asdict
from statistics import fmean
from typing import Any

from annotator.models import Item
from counterscope import measures
from counterscope.measures.result import sentences
from counterscope.tables.scores import ScoreRow
from evaluation.comparisons.contrasts import planned
from evaluation.comparisons.pairing import Group
from evaluation.report.agreement import shared_scales, whole_scores
from evaluation.report.scores import Row
from evaluation.results import Bounds, within_bounds
from evaluation.sources import OVERALL, Evidence, Place, Source, averaged, place_of_row
from evaluation.study_sample import drawable

# How far a judge may trail a person and still be worth it: the dearer the person, the further.
EPSILONS = {"experts": 0.2, "skilled": 0.15, "crowd": 0.1}
USUAL_RATERS = "skilled"
NEARLY_ALL = 0.9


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
    assert source.study
    if not (names := [scale.name for scale in shared_scales(evidence, source)]):
        return
    ours, theirs = (averaged(one.parsed) for one in (source.study.round.schema, evidence.panel[0].schema))
    names += [OVERALL] if ours and set(ours) == set(theirs) <= set(names) else []
    # Where the rated replies have been replaced, they are no sample of those that the judges scored.
    conditions = [
        name for name in source.conditions if name in judged.conditions and name not in source.replaced
    ]
    items = drawable(source.study, list({output.item for output in evidence.outputs}))
    for (language, model), people in source.groups().items():
        pool = _pool(evidence, source, items, language, conditions)
        inside = [row for row in judged.rows if row.language == language and row.condition in conditions]
        outside = [row for row in evidence.judges.rows if place_of_row(row) in pool]
        if not inside:
            continue
        panel = _throughout(inside, outside)
        sample, rest = (
            Group(_by_all(inside, panel), source.units),
            Group(_by_all(outside, panel), evidence.units),
        )
        remarks = [
            f"By {', '.join(sorted(panel))} alone, as the other judges scored too few of these replies."
            if len(panel) < len({row.rater for row in inside + outside})
            else None,
            "The judges scored only part of the other messages; unless that part is random, this may be "
            "biased."
            if 0 < len({place_of_row(row) for row in _by_all(outside, panel)}) < NEARLY_ALL * len(pool)
            else None,
        ]
        for name in names:
            where = {"round": source.heading["round"], "language": language, "model": model, "metric": name}
            found = []
            for condition in conditions:
                means = [group.means(name, condition) for group in (people, sample, rest)]
                found.append({"a": None, "b": condition} | _corrected(means, source.measures[name].bounds))
            for a, b in planned(conditions):
                pairs = [group.pairs(name, a, b) for group in (people, sample, rest)]
                by_unit = [dict(zip(one.units, one.differences, strict=True)) for one in pairs]
                found.append({"a": a, "b": b} | _corrected(by_unit, None))
            yield from (where | row | {"note": sentences(row["note"], *remarks)} for row in found)


def _pool(
    evidence: Evidence, source: Source, items: Sequence[Item], language: str | None, conditions: list[str]
) -> set[Place]:
    """The replies to messages that could have been drawn, having one in every condition, and were not."""
    assert source.study
    drawn = {unit for key, unit in source.units.items() if key[0] == language}
    keys = [(language, item.key) for item in items if item.language == language]
    others = [key[1] for key in keys if key not in source.units and evidence.units[key] not in drawn]
    sets = ([(language, source.study.model, item, name) for name in conditions] for item in others)
    return {
        place for places in sets if all(one in evidence.judges.outputs for one in places) for place in places
    }


def _throughout(inside: Sequence[ScoreRow], outside: Sequence[ScoreRow]) -> set[str]:
    """The judges to use. One who scored only the sample, or only the rest, would shift the estimate."""
    sides = [Counter(str(row.rater) for row in rows) for rows in (inside, outside) if rows]
    reach = {judge: min(side[judge] / max(side.values()) for side in sides) for judge in sides[0]}
    return {judge for judge, share in reach.items() if share >= NEARLY_ALL} or {
        max(reach, key=reach.__getitem__)
    }


def _by_all(rows: Sequence[ScoreRow], panel: set[str]) -> list[ScoreRow]:
    """The panel's scores of the replies that all of it scored."""
    theirs = [row for row in rows if row.rater in panel]
    judges = Counter(map(place_of_row, theirs))
    return [row for row in theirs if judges[place_of_row(row)] == len(panel)]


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

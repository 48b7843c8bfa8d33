"""Agreement on replies: among people, between people and judges, and among judges."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from statistics import fmean

from annotator.agreement import of_round
from annotator.schemas import Question
from counterscope import measures
from evaluation.comparisons.pairing import Key
from evaluation.report.scores import Row
from evaluation.sources import Evidence, Place, Source, place_of_row, scales_in

PANEL = "The panel"
Rating = tuple[Place, Hashable, Hashable, float]


def whole(score: float) -> int:
    """The nearest point, with halves going up. Python's own rounding would send 2.5 down and 3.5 up."""
    return math.floor(round(score, 9) + 0.5)


def shared_scales(evidence: Evidence, study: Source) -> list[Question]:
    """The study's scales that the judges rated too, over the same range."""
    if not (evidence.panel and study.study):
        return []
    theirs = {scale.name: scale.points for scale in scales_in(evidence.panel[0].schema.parsed)}
    return [one for one in scales_in(study.study.round.schema.parsed) if theirs.get(one.name) == one.points]


def whole_scores(judged: Source, scale: str) -> dict[str, dict[Place, int]]:
    """By judge. Several judges also make a panel, whose score is their mean, rounded."""
    given: dict[str, dict[Place, float]] = defaultdict(dict)
    together = defaultdict(list)
    for row in judged.rows:
        given[str(row.rater)][place_of_row(row)] = row.values[scale]
        together[place_of_row(row)].append(row.values[scale])
    scores = {judge: given[judge] for judge in sorted(given)}
    if len(scores) > 1:
        scores[PANEL] = {place: fmean(values) for place, values in together.items()}
    return {judge: {place: whole(one) for place, one in found.items()} for judge, found in scores.items()}


def _alpha(scale: Question, ratings: Iterable[Rating], units: Mapping[Key, Hashable], seed: int) -> Row:
    """A rating is a reply, which showing of it this is, a rater and a value."""
    given = [((place, showing), rater, value) for place, showing, rater, value in ratings]
    clusters = {unit: units[unit[0][0], unit[0][2]] for unit, _, _ in given}
    found = measures.agreement(given, scale.level, domain=scale.domain, clusters=clusters, seed=seed)
    return found.as_dict()


def _by_language(
    scale: Question, ratings: list[Rating], source: Source, seed: int
) -> Iterator[tuple[str | None, Row]]:
    languages = sorted({str(place[0]) for place, *_ in ratings})
    if len(languages) > 1:
        yield None, _alpha(scale, ratings, source.shared_units, seed)
    for language in languages:
        yield language, _alpha(scale, [one for one in ratings if one[0][0] == language], source.units, seed)


def _row(kind: str, source: Source, question: str, language: str | None, figures: Row, **more: str) -> Row:
    where = {"between": kind, "round": source.heading["round"], "judge": None, "condition": None} | more
    kept = {key: value for key, value in figures.items() if key not in ("counts", "labels", "guidelines")}
    return where | {"question": question, "language": language} | kept


def among_people(source: Source) -> Iterator[Row]:
    """Each language's figures are those of the round's own agreement report."""
    assert source.study
    round = source.study.round
    results = of_round.report(round)["results"]
    scales = {scale.name: scale for scale in scales_in(round.schema.parsed)}
    rated = {row.language for row in source.rows}
    for name in dict.fromkeys(result["question"] for result in results):
        if name in scales and len(rated) > 1:
            pooled = _alpha(scales[name], _of_people(source, name), source.shared_units, round.seed)
            yield _row("people", source, name, None, pooled)
        for result in results:
            if result["question"] == name and result["language"] in rated:
                yield _row("people", source, name, result["language"], result)


def _of_people(source: Source, scale: str) -> list[Rating]:
    return [(place_of_row(r), r.pair, r.rater, r.values[scale]) for r in source.rows if scale in r.values]


def people_with_judges(evidence: Evidence, source: Source, judged: Source) -> Iterator[Row]:
    """Each person's rating and the judge's make a unit of their own, so no two people are compared."""
    assert source.study
    seed, kind = source.study.round.seed, "people and judge"
    for scale in shared_scales(evidence, source):
        for judge, scores in whole_scores(judged, scale.name).items():
            ratings: list[Rating] = [
                (place, (showing, person), rater, value)
                for place, showing, person, given in _of_people(source, scale.name)
                if place in scores
                for rater, value in ((person, given), (PANEL, scores[place]))
            ]
            for language, figures in _by_language(scale, ratings, source, seed):
                yield _row(kind, source, scale.name, language, figures, judge=judge)
            for condition in source.conditions:
                if within := [rating for rating in ratings if rating[0][3] == condition]:
                    figures = _alpha(scale, within, source.shared_units, seed)
                    yield _row(kind, source, scale.name, None, figures, judge=judge, condition=condition)


def among_judges(evidence: Evidence) -> Iterator[Row]:
    source = evidence.judges
    if len({row.rater for row in source.rows}) < 2:
        return
    for scale in scales_in(evidence.panel[0].schema.parsed):
        ratings: list[Rating] = [
            (place_of_row(row), "", row.rater, whole(row.values[scale.name])) for row in source.rows
        ]
        for language, figures in _by_language(scale, ratings, source, evidence.project.seed):
            yield _row("judges", source, scale.name, language, figures)

"""How far it moves the results that a judge rates its own model's replies."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from statistics import fmean

from counterscope import measures
from evaluation.comparisons.pairing import Group
from evaluation.judges.stored import rates_own
from evaluation.report.scores import Row, tests_of
from evaluation.sources import Evidence, Source

WITHOUT_OWN = "without own judge"


def own_judges(evidence: Evidence) -> dict[str, set[str]]:
    """For each model that has any, the judges that are that model and scored its replies."""
    scored = {(row.model, row.rater) for row in evidence.judges.rows}
    found = defaultdict(set)
    for judge in evidence.panel:
        for model in {model for model, rater in scored if rater == judge.model}:
            if model and rates_own(judge, model):
                found[model].add(judge.model)
    return dict(found)


def effects(evidence: Evidence) -> tuple[list[Row], list[Row]]:
    """A row for each language and model that rates itself, and its tests by the other judges alone."""
    source, own = evidence.judges, own_judges(evidence)
    groups = source.groups()
    others = source.groups(lambda row: row.rater not in own.get(row.model or "", ()))
    rows, tests = [], []
    for (language, model), group in groups.items():
        if model not in own:
            continue
        where = {"language": language, "model": model}
        if rest := others.get((language, model)):
            heading = source.heading | {"subset": WITHOUT_OWN} | where
            tests += [heading | test for test in tests_of(source, rest, group.conditions())]
        for name in [name for name, one in source.measures.items() if one.parts] or source.measures:
            at_home = _leads(group, name, own[model], set())
            abroad = [
                _leads(other, name, own[model], own.get(cell[1], set()))
                for cell, other in groups.items()
                if cell[0] == language and not own[model] & own.get(cell[1], set())
            ]
            rows.append(
                where
                | {"judges": sorted(own[model]), "metric": name}
                | _shift(source, group, rest, name)
                | _favour(at_home, abroad)
            )
    return rows, tests


def _shift(source: Source, panel: Group, rest: Group | None, name: str) -> Row:
    """Over the replies that another judge scored too."""
    with_it, without = defaultdict(list), defaultdict(list)
    for condition in source.conditions:
        everyone = panel.means(name, condition)
        for unit, score in rest.means(name, condition).items() if rest else ():
            with_it[unit].append(everyone[unit])
            without[unit].append(score)
    a, b = ([fmean(scores) for scores in side.values()] for side in (without, with_it))
    shift = measures.mean_interval([y - x for x, y in zip(a, b, strict=True)])
    means = {"with_it": fmean(b) if b else None, "without_it": fmean(a) if a else None}
    return means | {"n": shift.n, "shift": shift.mean, "shift_ci": shift.ci}


def _leads(group: Group, name: str, judges: set[str], partial: set[str]) -> dict[Hashable, float]:
    """For each message, how far these judges score above the others, less any that are `partial` here."""

    def gaps() -> Iterator[tuple[Hashable, float]]:
        for key, replies in group.items.items():
            for rows in replies.values():
                theirs = [row.values[name] for row in rows if row.rater in judges]
                rest = [row.values[name] for row in rows if row.rater not in judges | partial]
                if theirs and rest:
                    yield group.unit(key), fmean(theirs) - fmean(rest)

    by_unit = defaultdict(list)
    for unit, gap in gaps():
        by_unit[unit].append(gap)
    return {unit: fmean(found) for unit, found in by_unit.items()}


def _favour(at_home: Mapping[Hashable, float], abroad: list[dict[Hashable, float]]) -> Row:
    """A judge may be generous to all, so its lead on other models' replies is taken off."""
    differences = [
        lead - fmean(elsewhere)
        for unit, lead in at_home.items()
        if (elsewhere := [leads[unit] for leads in abroad if unit in leads])
    ]
    favour = measures.mean_interval(differences)
    return {"favour": favour.mean, "favour_ci": favour.ci}

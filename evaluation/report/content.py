"""A project's report as JSON-like data: tables of unrounded figures, warnings and the methods."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import PurePath
from typing import Any

from annotator import gold
from annotator.agreement import of_round
from annotator.models import Item
from counterscope.core.models import Project
from evaluation.comparisons.pairing import Key
from evaluation.report import agreement, analyses, examples, methods, own_model, scores, stand_in, warnings
from evaluation.report.cautions import add_cautions
from evaluation.report.scores import Row
from evaluation.sources import Evidence, Source
from evaluation.subsets import subset_of
from generation.statements import validation
from generation.statements.scores import by_language

Report = dict[str, Any]


def build(project: Project, raters: str = stand_in.USUAL_RATERS) -> Report:
    """`raters` says who the studies' people are, for the alternative annotator test."""
    evidence = Evidence(project)
    sources, stereotypes = evidence.sources(), _stereotypes(evidence)
    tables: dict[str, list[Row]] = defaultdict(list)
    tables["validation"] = [asdict(tally) for tally in validation.report(project)]
    tables["extractors"] = list(_extractors(project))
    tables["replies"] = scores.replies(evidence)
    for source in sources:
        means, tests = scores.means_and_tests(source, stereotypes)
        tables["means"] += means
        tables["tests"] += tests
        if source.study:
            on_sample = evidence.judges_of(list(source.outputs.values()))
            tables["preferences"] += scores.preferences(source)
            tables["agreement"] += agreement.among_people(source)
            tables["agreement"] += agreement.people_with_judges(evidence, source, on_sample)
            epsilon = stand_in.EPSILONS[raters]
            tables["alternative_annotator"] += stand_in.alternative_annotator(
                evidence, source, on_sample, epsilon
            )
            tables["prediction_powered"] += stand_in.prediction_powered(evidence, source, on_sample)
    tables["judges"] = list(_judges(evidence))
    tables["agreement"] += agreement.among_judges(evidence)
    tables["own_model"], without_own = own_model.effects(evidence)
    tables["tests"] += without_own
    tables["examples"] = list(examples.examples(evidence, stereotypes))
    described = [_described(evidence, source) for source in sources]
    add_cautions(tables, described)

    labels = [of_round.report(round) for round in gold.main_rounds(project)]
    named = {
        row[key] for table in tables.values() for row in table for key in ("model", "judge") if row.get(key)
    }
    analysed = analyses.computed(project)
    return {
        "project": project.name,
        "raters": raters,
        "names": _short_names(named),
        "labels": labels,
        "sources": described,
        "tables": {name: rows for name, rows in (tables | analyses.tables(analysed)).items() if rows},
        "analyses": analysed,
        "warnings": warnings.warnings(evidence, labels, described, tables),
        "methods": [*methods.paragraphs(evidence, tables, labels), *analyses.methods(analysed)],
    }


def _stereotypes(evidence: Evidence) -> dict[Key, str | None]:
    items: dict[int, Item] = {
        output.item_id: output.item for source in evidence.sources() for output in source.outputs.values()
    }
    studied = [source.study.round_id for source in evidence.studies if source.study]
    items |= {item.pk: item for item in Item.objects.filter(tasks__round__in=studied).only("language", "key")}
    found = subset_of(evidence.project, items.values())
    return {(item.language, item.key): found.get(pk) for pk, item in items.items()}


def _extractors(project: Project) -> Iterator[Row]:
    for extractor in methods.extractors_used(project):
        for one in by_language(extractor.scores):
            where = {"extractor": extractor.name, "language": one.language, "messages": one.held_out_messages}
            yield from (where | {"writer": label} | figures for label, figures in one.rows)


def _judges(evidence: Evidence) -> Iterator[Row]:
    """By condition, since failures that fall on one condition would bias a contrast."""
    for judge in evidence.panel:
        given = evidence.judgements[judge.pk]
        counts = Counter(
            (one.condition, "not_judged" if one.pk not in given else "scored" if given[one.pk] else "failed")
            for one in evidence.outputs
        )
        for condition in evidence.conditions:
            figures = {state: counts[condition, state] for state in ("scored", "failed", "not_judged")}
            yield {"judge": judge.model, "method": judge.method, "condition": condition} | figures


def _short_names(names: Iterable[str]) -> dict[str, str]:
    """Without the owner or the folder, wherever that still tells them apart."""
    short = {name: PurePath(name).name or name for name in sorted(names)}
    uses = Counter(short.values())
    return {name: one if uses[one] == 1 else name for name, one in short.items()}


def _described(evidence: Evidence, source: Source) -> Row:
    return source.heading | {
        "measures": {name: asdict(measure) for name, measure in source.measures.items()},
        "conditions": source.conditions,
        "correction": source.correction,
        "detectable": source.study.detectable.get("sentence") if source.study else None,
        "notes": warnings.notes_on(evidence, source),
        "design": source.study.design if source.study else None,
        "replaced": source.replaced,
    }

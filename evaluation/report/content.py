"""A project's report as JSON-like data: tables of unrounded figures, warnings and the methods."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import PurePath
from typing import Any

from annotator import gold
from annotator.agreement import of_round
from annotator.agreement.caveats import caveats
from annotator.models import Item
from counterscope.core.formats import counted, language
from counterscope.core.models import Project
from evaluation.comparisons.pairing import Key
from evaluation.judges import stored as judged
from evaluation.judges.rubrics import text_of
from evaluation.metrics import stored as scored
from evaluation.report import agreement, examples, methods, own_model, scores, stand_in
from evaluation.report.cautions import add_cautions
from evaluation.report.scores import Row
from evaluation.sources import Evidence, Source
from evaluation.subsets import subset_of
from generation.models import Output
from generation.outputs import current_outputs, stale_ids
from generation.statements import validation
from generation.statements.scores import by_language
from generation.summaries import mixtures

Report = dict[str, Any]
REPLIES = "reply,replies"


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
    add_cautions(tables["tests"], tables["agreement"], tables["own_model"])

    labels = [of_round.report(round) for round in gold.main_rounds(project)]
    named = {
        row[key] for table in tables.values() for row in table for key in ("model", "judge") if row.get(key)
    }
    return {
        "project": project.name,
        "raters": raters,
        "names": _short_names(named),
        "labels": labels,
        "sources": [_described(evidence, source) for source in sources],
        "tables": {name: rows for name, rows in tables.items() if rows},
        "warnings": list(_warnings(evidence, labels, tables)),
        "methods": methods.paragraphs(evidence, tables),
    }


def _stereotypes(evidence: Evidence) -> dict[Key, str | None]:
    items: dict[int, Item] = {
        output.item_id: output.item for source in evidence.sources() for output in source.outputs.values()
    }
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
    if source.study:
        notes = study_notes(source)
    elif source.kind == "metrics":
        notes = scored.gaps(evidence.project, evidence.outputs)
    else:
        notes = [warning for judge in evidence.panel for warning in judged.warnings(judge)]
    return source.heading | {
        "measures": {name: asdict(measure) for name, measure in source.measures.items()},
        "conditions": source.conditions,
        "correction": source.correction,
        "detectable": source.study.detectable.get("sentence") if source.study else None,
        "notes": notes,
    }


def study_notes(source: Source) -> list[str]:
    assert source.study
    notes = caveats(source.study.round)
    if stale := stale_ids(source.study.round.project, source.outputs.values()):
        notes.append(f"Made from a text or labels that have changed since: {counted(len(stale), REPLIES)}.")
    return notes


def _warnings(evidence: Evidence, labels: Sequence[Report], tables: dict[str, list[Row]]) -> Iterator[str]:
    """What bears on the whole report. A source's own notes stand with its tables, and here too."""
    for report in labels:
        yield from (f"Labels in “{report['round']}”: {note}" for note in report["notes"])
        weak = [one for one in report["results"] if one["reading"] == "unreliable" and not one["ceiling"]]
        if weak:
            where = ", ".join(f"{one['question']} in {language(one['language'])}" for one in weak)
            yield f"Labels in “{report['round']}” are unreliable (α under 0.667) for {where}."
    if evidence.stale:
        yield (
            f"Left out of the metrics and judged scores: {counted(len(evidence.stale), REPLIES)} made from a "
            "text or labels that have changed since. Generate them again."
        )
    yield from mixtures(current_outputs(evidence.project))
    yield from _unpaired(evidence.outputs)
    if flagged := sum(bool(scores.FAULTS.intersection(output.flags)) for output in evidence.outputs):
        yield (
            f"Cut off, refused or in the wrong language: {flagged:,} of "
            f"{counted(len(evidence.outputs), REPLIES)}. They are in every figure, and each contrast is "
            "tested again without them."
        )
    for row in tables["judges"]:
        if row["not_judged"]:
            yield (
                "Some replies lack a judge's score, so means may rest on different judges. Contrasts do not."
            )
            break
    for source in evidence.studies:
        assert source.study
        name = f"Study “{source.study.round.name}”"
        if not source.rows:
            yield f"{name} has no ratings yet."
            continue
        yield from (f"{name}: {note}" for note in study_notes(source))
        read = {text_of(judge.guidelines.texts) for judge in evidence.panel}
        read.add(text_of(source.study.round.guidelines.texts))
        if agreement.shared_scales(evidence, source) and len(read) > 1:
            yield f"{name}: its people and the judges were given different guidelines."
    if evidence.judges.rows and not tables["alternative_annotator"]:
        yield (
            "No person has rated these replies on the judges' scales, so nothing shows that the judges are "
            "right."
        )


def _unpaired(outputs: Sequence[Output]) -> Iterator[str]:
    items: dict[str, dict[tuple[str, str], set[int]]] = defaultdict(lambda: defaultdict(set))
    for output in outputs:
        items[output.model][output.item.language, output.condition].add(output.item_id)
    for model, cells in sorted(items.items()):
        sets = {(cell[0], frozenset(found)) for cell, found in cells.items()}
        if len(sets) > len({code for code, _ in sets}):
            yield (
                f"The conditions of {model} do not all have the same messages, so their means are not "
                "strictly comparable. Each contrast uses only the messages that both sides have."
            )

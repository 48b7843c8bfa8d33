"""What a reader must know before any figure of the report."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from counterscope.core.formats import counted, language
from evaluation.judges import stored as judged
from evaluation.judges.rubrics import text_of
from evaluation.models import Judge
from evaluation.report import agreement
from evaluation.report.scores import Row
from evaluation.sources import Evidence, Source
from generation.flags import FAULTS
from generation.models import Output
from generation.outputs import current_outputs
from generation.summaries import mixtures

REPLIES = "reply,replies"


def notes_on(evidence: Evidence, source: Source) -> list[str]:
    if source.study:
        return source.study_notes
    if source.kind == "metrics":
        return evidence.gaps
    return [warning for judge in evidence.panel for warning in judged.warnings(judge)]


def judges_left_out(evidence: Evidence) -> list[str]:
    """Models that have judged these replies and are off the panel. Choosing judges can choose a result."""
    judges = Judge.objects.filter(project=evidence.project, judgements__isnull=False).distinct()
    return sorted(set(judges.values_list("model", flat=True)) - {judge.model for judge in evidence.panel})


def warnings(
    evidence: Evidence, labels: Sequence[Row], sources: Sequence[Row], tables: Mapping[str, list[Row]]
) -> list[str]:
    found = [*_of_labels(labels), *_of_replies(evidence, tables)]
    found += [note for source in sources if not source["round"] for note in source["notes"]]
    found += _of_judges(evidence, tables)
    return found + [warning for source in evidence.studies for warning in _of_study(evidence, source, tables)]


def _of_labels(labels: Sequence[Row]) -> Iterator[str]:
    for report in labels:
        yield from (f"Labels in “{report['round']}”: {note}" for note in report["notes"])
        weak = [one for one in report["results"] if one["reading"] == "unreliable" and not one["ceiling"]]
        if weak:
            where = ", ".join(f"{one['question']} in {language(one['language'])}" for one in weak)
            yield f"Labels in “{report['round']}” are unreliable (α under 0.667) for {where}."


def _of_replies(evidence: Evidence, tables: Mapping[str, list[Row]]) -> Iterator[str]:
    if evidence.stale:
        yield (
            f"Left out of the metrics and judged scores: {counted(len(evidence.stale), REPLIES)} made from a "
            "text or labels that have changed since. Generate them again."
        )
    yield from mixtures(current_outputs(evidence.project))
    yield from _unpaired(evidence.outputs)
    if flagged := sum(bool(FAULTS.intersection(output.flags)) for output in evidence.outputs):
        yield (
            f"Empty, cut off, refused or in the wrong language: {flagged:,} of "
            f"{counted(len(evidence.outputs), REPLIES)}. They stay in, and each contrast is tested again "
            "without them."
        )
    if evidence.outputs and not tables["tests"]:
        yield (
            "Nothing is tested, as no model has replies in two conditions. To compare systems, import their "
            "outputs as conditions of one model."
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


def _of_judges(evidence: Evidence, tables: Mapping[str, list[Row]]) -> Iterator[str]:
    if any(row["not_judged"] for row in tables["judges"]):
        yield (
            "Not every judge has scored every reply, so means may rest on different judges. Within a pair, "
            "a contrast uses only the judges who scored both."
        )
    if left_out := judges_left_out(evidence):
        yield f"Taken off the panel after judging, and in no figure: {', '.join(left_out)}."
    tested = [row for row in tables["alternative_annotator"] if row["winning_rate"] is not None]
    if failed := sum(row["passes"] is False for row in tested):
        yield f"The judges fail {failed:,} of {counted(len(tested), 'alternative annotator test')}."
    if evidence.judges.rows and not tested:
        yield (
            "Too few people have rated replies on the judges' scales, so nothing shows that the judges are "
            "right."
        )


def _of_study(evidence: Evidence, source: Source, tables: Mapping[str, list[Row]]) -> Iterator[str]:
    assert source.study
    round = source.study.round
    name = f"Study “{round.name}”"
    if not round.tasks.filter(answers__gt=0).exists():
        yield f"{name} has no ratings yet."
        return
    yield from (f"{name}: {note}" for note in source.study_notes)
    compared = {measure.partition("=")[0] for measure in source.measures}
    if others := [question for question in round.schema.parsed.names if question not in compared]:
        yield (
            f"{name}: the answers to {', '.join(others)} are not compared here. They are in the ratings "
            "export."
        )
    read = {text_of(judge.guidelines.texts) for judge in evidence.panel} | {text_of(round.guidelines.texts)}
    if agreement.shared_scales(evidence, source) and len(read) > 1:
        yield f"{name}: its people and the judges were given different guidelines."

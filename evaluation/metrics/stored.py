"""Reading scores. Only the scorers in force count, and only for the texts as they are now."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Count, F, Max, QuerySet

from annotator.models import ItemChange
from counterscope.core.bulk import BATCH
from counterscope.core.formats import counted, joined
from counterscope.core.models import Project
from evaluation.metrics.imported import Imported
from evaluation.metrics.kinds import KINDS, METRICS, Kind, is_empty
from evaluation.metrics.wording import described
from evaluation.models import Score, Scorer
from generation.models import Output
from generation.outputs import all_outputs, current_outputs

__all__ = [
    "METRICS",
    "gaps",
    "imported",
    "labels",
    "scores_of",
    "signatures",
    "state",
]

REPLIES = "reply,replies"
OPENINGS = METRICS | {
    "cosine": "cosine similarity",
    "contradiction": "the probability of contradiction",
    "entailment": "the probability of entailment",
}


def with_texts(outputs: QuerySet[Output]) -> list[Output]:
    """With all that the metrics read and no more, in the order of their items."""
    own = ("model", "condition", "text", "words", "message", "details")
    needed = outputs.select_related("item").only(*own, "item__key", "item__language", "item__reference")
    return list(needed.order_by("item", "pk"))


def replies_of(project: Project) -> list[Output]:
    return with_texts(current_outputs(project))


def in_force(project: Project) -> dict[str, Scorer]:
    """For each kind, the scorer last asked for that finished its job. Failing that, the last that began."""
    scorers = Scorer.objects.filter(project=project).order_by(
        F("finished_for").asc(nulls_first=True), "started_for", "pk"
    )
    latest = {scorer.kind: scorer for scorer in scorers}
    return {name: latest[name] for name in KINDS if name in latest}


@dataclass
class Coverage:
    """One kind's scores for some outputs. Each is computed, empty, without a reference, or waiting."""

    kind: Kind
    scorer: Scorer | None
    values: dict[int, dict[str, float]] = field(default_factory=dict)
    computed: int = 0
    empty: int = 0
    no_reference: int = 0
    waiting: int = 0
    truncated: int = 0


def coverage(project: Project, outputs: Sequence[Output]) -> list[Coverage]:
    scorers = in_force(project)
    return [_coverage(kind, scorers.get(name), outputs) for name, kind in KINDS.items()]


def _coverage(kind: Kind, scorer: Scorer | None, outputs: Sequence[Output]) -> Coverage:
    found = Coverage(kind, scorer)
    scores = scorer.scores.all() if scorer else Score.objects.none()
    if scorer and len(outputs) <= BATCH:  # as for a page of an export
        scores = scores.filter(inputs__in=[kind.inputs(output) for output in outputs])
    rows = scores.values_list("inputs", "values", "truncated")
    known = {inputs: (values, truncated) for inputs, values, truncated in rows}
    for output in outputs:
        if kind.lacks_reference(output):
            found.no_reference += 1
        elif is_empty(output.text):
            found.empty += 1
            # It shares nothing with the reference. For the others, 0 would be a claim about its meaning.
            if scorer and kind.needs_reference:
                found.values[output.pk] = dict.fromkeys(kind.metrics, 0.0)
        elif known and (score := known.get(kind.inputs(output))):
            found.values[output.pk] = score[0]
            found.computed += 1
            found.truncated += score[1]
        else:
            found.waiting += 1
    return found


def scores_of(project: Project, outputs: Sequence[Output]) -> dict[int, dict[str, float]]:
    """Each output's scores, by its pk. `length` is always there. Load the outputs with their items."""
    return merged(coverage(project, outputs), imported(project), outputs)


def imported(project: Project) -> Imported:
    return Imported.of(project, {metric for name in in_force(project) for metric in KINDS[name].metrics})


def labels(project: Project) -> dict[str, str]:
    """Every metric that a reply may have a score for, with its heading."""
    names = imported(project).files
    return METRICS | {name: f"{METRICS.get(name, name)} (imported)" for name in names}


def merged(
    coverages: Sequence[Coverage], brought: Imported, outputs: Sequence[Output]
) -> dict[int, dict[str, float]]:
    scores, others = {}, brought.values(outputs)
    for output in outputs:
        values = {name: value for one in coverages for name, value in one.values.get(output.pk, {}).items()}
        scores[output.pk] = values | others[output.pk] | {"length": float(output.words)}
    return scores


def signatures(project: Project) -> dict[str, str]:
    """For each metric that has a scorer in force, its name and how it was computed."""
    languages = set(current_outputs(project).values_list("item__language", flat=True).distinct())
    return {
        metric: f"{OPENINGS[metric]} {described(name, scorer.signature, languages)}"
        for name, scorer in in_force(project).items()
        for metric in KINDS[name].metrics
    }


def gaps(project: Project, outputs: Sequence[Output], known: Sequence[Coverage] = ()) -> list[str]:
    """Sentences on the replies that are unscored, empty or truncated. `known` is their `coverage`."""
    coverages, total = known or coverage(project, outputs), counted(len(outputs), REPLIES)
    run = [one for one in coverages if one.scorer]
    sentences, brought = [], imported(project)
    coverages = [one for one in coverages if one.scorer or not set(one.kind.metrics) & set(brought.files)]
    if not_run := [one.kind.label for one in coverages if not one.scorer and one.waiting]:
        sentences.append(f"Not computed: {'; '.join(not_run)}.")
    if lacking := max((one.no_reference for one in coverages), default=0):
        names = joined([one.kind.label for one in coverages if one.no_reference])
        sentences.append(f"{names} leave out {lacking:,} of {total}, for lack of a reference.")
    if run and (empty := sum(is_empty(output.text) for output in outputs)):
        sentences.append(
            f"{empty:,} of {total} had no words. An empty reply scores 0 against a reference, "
            "and has no cosine similarity, contradiction or entailment."
        )
    for one in coverages:
        if one.scorer and one.waiting:
            sentences.append(
                f"{one.kind.label}: no score yet for {one.waiting:,} of {total}. Run the metrics again."
            )
        if one.scorer and one.truncated:
            sentences.append(
                f"{one.kind.label}: for {one.truncated:,} of {total}, the text was truncated to the "
                f"{one.scorer.signature['max_tokens']:,} tokens that the model reads."
            )
    given = Counter(name for values in brought.values(outputs).values() for name in values)
    for name in brought.files:
        if given[name] < len(outputs):
            sentences.append(f"{name}: no imported score for {len(outputs) - given[name]:,} of {total}.")
    return sentences


def state(project: Project) -> list[Any]:
    """A JSON-like value that changes whenever anything read here would."""
    scorers = in_force(project).values()
    outputs = all_outputs(project).aggregate(n=Count("pk"), last=Max("pk"), chosen=Max("chosen_at"))
    return [
        [scorer.digest for scorer in [*scorers, *imported(project).scorers]],
        Score.objects.filter(scorer__in=list(scorers)).count(),
        [outputs["n"], outputs["last"], str(outputs["chosen"])],
        ItemChange.objects.filter(item__in=all_outputs(project).values("item"), field="reference").count(),
    ]

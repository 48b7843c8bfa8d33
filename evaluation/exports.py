"""The Ratings file, with a row for each rater and reply, and the Scores file, with one for each reply."""

from collections.abc import Iterator
from typing import Any

from annotator.exports import Export, answers_of, pages, rater_name
from annotator.models import Rater, Round
from annotator.schemas import Type
from counterscope.core.models import Project
from counterscope.errors import InputError
from counterscope.tables.scores import LENGTH
from evaluation.metrics import stored as scored
from evaluation.models import Study
from evaluation.sources import Evidence, pair_name, scales_in
from generation.outputs import count_words

REPLY = ["item", "parallel_id", "language", "model", "condition"]
RATER = ["rater", "rater_kind", "position"]


def _distinct(columns: list[str]) -> list[str]:
    """A question may be called `message`, `words` or `pair`, and keeps its name."""
    return [f"{name} (shown)" if name in columns[:at] else name for at, name in enumerate(columns)]


def ratings_table(round: Round, *, names: bool = False) -> Export:
    if round.kind != Round.Kind.STUDY:
        raise InputError(f"“{round.name}” is a {round.kind} round, and ratings come from studies.")
    questions, study = round.schema.parsed.questions, round.study
    in_pairs = study.design == Study.Design.PAIRS
    columns = [*REPLY, *RATER, *(question.name for question in questions)]
    columns += ["comment", "flagged", "round", "guidelines", "message", "words", *["pair"] * in_pairs]
    columns = _distinct(columns)
    given = answers_of(round).select_related("task__item", "rater", "guidelines").defer("guidelines__texts")

    def cell(kind: Type, each_candidate: bool, value: Any, position: int) -> Any:
        if value is None:
            return None
        if kind == Type.PICK:
            return int(value == position)
        if kind == Type.RANK:
            return value.index(position) + 1 if position in value else None
        return value.get(str(position)) if each_candidate else value

    def rows() -> Iterator[list[Any]]:
        for page in pages(given.prefetch_related("task__candidates")):
            for one in page:
                item, shown = one.task.item, {each.pk: each for each in one.task.candidates.all()}
                pair = pair_name(study, [candidate.label for candidate in shown.values()])
                for position, candidate in enumerate(map(shown.__getitem__, one.order), 1):
                    yield [
                        *(item.key, item.parallel_id, item.language, study.model, candidate.label),
                        *(rater_name(one.rater, names), one.rater.kind, position),
                        *(
                            cell(q.type, q.each_candidate, one.values.get(q.name), position)
                            for q in questions
                        ),
                        *(one.comment, one.flagged, round.name, one.guidelines.version),
                        *(one.task.text, count_words(candidate.text), *[pair] * in_pairs),
                    ]

    return columns, rows()


def judged_table(project: Project) -> Export:
    """The panel's ratings of the replies in force. A failed answer has a row, and no scores."""
    evidence = Evidence(project)
    if not evidence.panel:
        raise InputError("No judge has rated this project's replies yet. Start with: counterscope judge")
    scales = [scale.name for scale in scales_in(evidence.panel[0].schema.parsed)]
    judgements = evidence.judgements
    rows = (
        [
            *(one.item.key, one.item.parallel_id, one.item.language, one.model, one.condition),
            *(judge.model, Rater.Kind.MODEL.value, None),
            *((judgements[judge.pk][one.pk] or {}).get(name) for name in scales),
            "" if judgements[judge.pk][one.pk] else "The answer could not be read.",
            *(judge.guidelines.version, one.message, one.words, int(one.pk not in evidence.stale)),
        ]
        for one in evidence.in_force
        for judge in evidence.panel
        if one.pk in judgements[judge.pk]
    )
    return _distinct([*REPLY, *RATER, *scales, "comment", "guidelines", "message", "words", "counted"]), rows


def scores_table(project: Project) -> Export:
    evidence = Evidence(project)
    scores, signatures = scored.scores_of(project, evidence.in_force), scored.signatures(project)
    metrics = [name for name in scored.METRICS if name in signatures or name == LENGTH]
    rows = (
        [
            *(one.item.key, one.item.parallel_id, one.item.language, one.model, one.condition),
            *(scores[one.pk].get(name) for name in metrics),
            *(one.message, int(one.pk not in evidence.stale)),
            [signature for name, signature in signatures.items() if name in scores[one.pk]],
        ]
        for one in evidence.in_force
    )
    return [*REPLY, *metrics, "message", "counted", "computed_by"], rows

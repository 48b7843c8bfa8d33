"""The Ratings file: a row for each rater and reply."""

from collections.abc import Iterator
from typing import Any

from annotator.exports import Export, answers_of, pages, rater_name
from annotator.models import Round
from annotator.schemas import Type
from counterscope.errors import InputError


def ratings_table(round: Round, *, names: bool = False) -> Export:
    if round.kind != Round.Kind.STUDY:
        raise InputError(f"“{round.name}” is a {round.kind} round, and ratings come from studies.")
    questions, model = round.schema.parsed.questions, round.study.model
    columns = ["item", "parallel_id", "language", "model", "condition", "rater", "rater_kind", "position"]
    columns += [*(question.name for question in questions), "comment", "flagged", "round", "guidelines"]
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
                item, labels = one.task.item, {each.pk: each.label for each in one.task.candidates.all()}
                for position, candidate in enumerate(one.order, 1):
                    yield [
                        *(item.key, item.parallel_id, item.language, model, labels[candidate]),
                        *(rater_name(one.rater, names), one.rater.kind, position),
                        *(
                            cell(q.type, q.each_candidate, one.values.get(q.name), position)
                            for q in questions
                        ),
                        *(one.comment, one.flagged, round.name, one.guidelines.version),
                    ]

    return columns, rows()

"""Every table that a project exports, for the page and the command alike."""

from dataclasses import dataclass

from annotator import exports, gold, rounds
from annotator.models import Round
from counterscope.core.models import Project
from counterscope.errors import InputError
from evaluation.exports import ratings_table
from generation.exports import outputs_table
from generation.outputs import current_outputs

TABLES = ("items", "answers", "gold", "outputs", "ratings")


def table(
    project: Project,
    what: str,
    round_name: str | None = None,
    *,
    names: bool = False,
    with_votes: bool = False,
    with_surplus: bool = False,
) -> exports.Export:
    if what == "answers":
        return exports.answers_table(
            rounds.round_named(project, round_name), names=names, with_surplus=with_surplus
        )
    if what == "ratings":
        return ratings_table(rounds.round_named(project, round_name, Round.Kind.STUDY), names=names)
    round = rounds.round_named(project, round_name) if round_name else None
    if what == "items":
        return exports.items_table(project, round)
    if what == "gold":
        return exports.gold_table(project, round, with_votes=with_votes, names=names)
    if what != "outputs":
        raise InputError(f"“{what}” cannot be exported. Choose from {', '.join(TABLES)}.")
    if round:
        raise InputError("Outputs belong to no round; leave --round out.")
    return outputs_table(project)


@dataclass(frozen=True)
class Offer:
    what: str
    about: str
    rows: int
    round: Round | None = None


def offers(project: Project) -> list[Offer]:
    """What can be downloaded now, with its number of rows."""
    items, by_round = exports.items_of(project, None).count(), []
    for round in Round.objects.of(project):
        answers = exports.answers_of(round).count()
        if round.kind == Round.Kind.STUDY:
            replies = answers * len(round.study.conditions)
            by_round.append(Offer("ratings", "A row for each evaluator and reply.", replies, round))
        else:
            by_round.append(Offer("answers", "A row for each rater and item.", answers, round))
    return [
        Offer("items", "The messages, with the columns of your files.", items),
        *(
            Offer(
                "gold",
                "Each item’s gold labels, and how each was reached.",
                exports.items_of(project, round).count(),
                round,
            )
            for round in (gold.main_rounds(project) if gold.rounds_compete(project) else [None])
        ),
        *by_round,
        Offer("outputs", "Each reply, with its prompt and settings.", current_outputs(project).count()),
    ]

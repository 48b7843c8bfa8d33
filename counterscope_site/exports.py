"""Every table that a project exports, for the page and the command alike."""

from dataclasses import dataclass

from django.db.models import Count

from annotator import exports, gold, rounds
from annotator.models import Round
from counterscope.core import audit
from counterscope.core.models import Project
from counterscope.errors import InputError
from evaluation.exports import judged_table, ratings_table, scores_table
from evaluation.judges import stored as judged
from generation.exports import outputs_table
from generation.outputs import current_outputs

TABLES = ("items", "answers", "gold", "outputs", "ratings", "scores")


def table(
    project: Project,
    what: str,
    round_name: str | None = None,
    *,
    names: bool = False,
    with_votes: bool = False,
    with_surplus: bool = False,
    judges: bool = False,
) -> exports.Export:
    """People's ratings and the judges' never share a file. Without a study, the ratings are the judges'."""
    if judges and (what != "ratings" or round_name):
        raise InputError("--judges goes with ratings alone, and with no --round: judges rate every reply.")
    if what == "answers":
        return exports.answers_table(
            rounds.round_named(project, round_name), names=names, with_surplus=with_surplus
        )
    if what == "ratings":
        studies = Round.objects.of(project).filter(kind=Round.Kind.STUDY)
        if judges or (not round_name and not studies.exists() and judged.panel(project)):
            return judged_table(project)
        return ratings_table(rounds.round_named(project, round_name, Round.Kind.STUDY), names=names)
    round = rounds.round_named(project, round_name) if round_name else None
    if what == "items":
        return exports.items_table(project, round)
    if what == "gold":
        return exports.gold_table(project, round, with_votes=with_votes, names=names)
    if what not in ("outputs", "scores"):
        raise InputError(f"“{what}” cannot be exported. Choose from {', '.join(TABLES)}.")
    if round:
        raise InputError(f"{what.capitalize()} belong to no round; leave --round out.")
    return outputs_table(project) if what == "outputs" else scores_table(project)


def record(project: Project, what: str, round_name: str | None, format: str, **extras: bool) -> None:
    """Note an export in the audit log. Call it before the first row leaves."""
    added = {"names": "raters’ names", "with_votes": "vote shares", "with_surplus": "late answers"}
    said = "Exported " + ("the judges’ " if extras.get("judges") else "") + what
    said += (f" in “{round_name}”" if round_name else "") + f" as {format}"
    said += "".join(f", with {words}" for name, words in added.items() if extras.get(name))
    audit.record(project.pk, audit.Topic.EXPORTS, f"{said}.")


@dataclass(frozen=True)
class Offer:
    what: str
    about: str
    rows: int
    round: Round | None = None
    judges: bool = False


def offers(project: Project) -> list[Offer]:
    """What can be downloaded now, with its number of rows."""
    items, by_round = exports.items_of(project, None).count(), []
    for round in Round.objects.of(project):
        if round.kind == Round.Kind.STUDY:
            replies = exports.answers_of(round).aggregate(n=Count("task__candidates"))["n"]
            by_round.append(Offer("ratings", "A row for each evaluator and reply.", replies, round))
        else:
            by_round.append(
                Offer("answers", "A row for each rater and item.", exports.answers_of(round).count(), round)
            )
    outputs, panel = current_outputs(project), judged.panel(project)
    judgements = sum(map(len, judged.judgements_of(panel, outputs).values()))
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
        Offer("outputs", "Each reply, with its prompt and settings.", outputs.count()),
        Offer("scores", "Each reply’s automatic metrics, and what computed them.", outputs.count()),
        *(
            [Offer("ratings", "A row for each model judge and reply.", judgements, judges=True)]
            if panel
            else []
        ),
    ]

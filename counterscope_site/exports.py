"""Every table that a project exports, for the page, the API and the command alike."""

from dataclasses import dataclass
from functools import partial

from django.http import StreamingHttpResponse

from annotator import exports, gold, rounds
from annotator.counts import Counts
from annotator.models import Round
from counterscope.core import audit, downloads
from counterscope.core.models import Project
from counterscope.errors import InputError
from counterscope_site.export_sizes import export_sizes
from evaluation.exports import judged_table, ratings_table, scores_table
from evaluation.judges import stored as judged
from generation.exports import outputs_table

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


def download(
    project: Project, what: str, round_name: str | None, format: str, for_spreadsheet: bool, **extras: bool
) -> StreamingHttpResponse:
    name = "-".join(filter(None, [project.slug, round_name, "judges" * extras["judges"], what]))
    found = table(project, what, round_name, **extras)
    note = partial(record, project, what, round_name, format, **extras)
    return downloads.streamed(name, found, format, for_spreadsheet, note)


@dataclass(frozen=True)
class Offer:
    what: str
    about: str
    rows: int | None
    round: Round | None = None
    judges: bool = False


def offers(project: Project, counts: Counts | None = None) -> list[Offer]:
    """What can be downloaded now. With `counts`, the numbers of rows may be stored ones, or None."""
    sizes = (counts.read(export_sizes) if counts else export_sizes.count(project)) or {}
    items, outputs, mains = sizes.get("items"), sizes.get("outputs"), list(gold.main_rounds(project))
    about_gold = "Each item’s gold labels, and how each was reached. Items with none yet are marked pending."
    found = [Offer("items", "The messages, with the columns of your files.", items)]
    if sizes.get("competing", len(mains) > 1):
        found += [Offer("gold", about_gold, sizes.get(f"items {round.pk}"), round) for round in mains]
    else:
        found.append(Offer("gold", about_gold, items))
    for round in Round.objects.of(project):
        rows = sizes.get(f"answers {round.pk}")
        if round.kind == Round.Kind.STUDY:
            found.append(Offer("ratings", "A row for each evaluator and reply.", rows, round))
        else:
            found.append(Offer("answers", "A row for each rater and item.", rows, round))
    found.append(Offer("outputs", "Each reply, with its prompt and settings.", outputs))
    found.append(Offer("scores", "Each reply’s automatic metrics, and what computed them.", outputs))
    if judged.panel(project):
        about = "A row for each model judge and reply."
        found.append(Offer("ratings", about, sizes.get("judgements"), judges=True))
    return found

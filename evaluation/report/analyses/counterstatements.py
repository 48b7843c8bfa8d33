"""How many stereotypes were split and answered, and how their replies were made."""

from collections.abc import Iterator
from typing import Any

from counterscope.core.formats import counted
from counterscope.core.models import Project
from counterscope.errors import InputError
from evaluation.report.layout.parts import Block, each, grid
from generation.counterstatements import figures, proposing, stored
from generation.counterstatements.sentences import MOST_NAMES
from generation.models.counterstatements import Stereotype

Row = dict[str, Any]


def compute(project: Project) -> Row:
    found = figures.count(project)
    if not found["split"] + found["flagged"]:
        raise InputError("No stereotype has been split yet. Begin on the page Counterstatements.")
    rows = [{"outcome": "Split", "items": found["split"], "stereotypes": found["stereotypes"]}]
    rows += [
        {"outcome": one["reason"], "items": one["items"], "stereotypes": one["stereotypes"]}
        for one in found["problems"]
    ]
    others = {"It is not in English": found["other_language"], "It has not been read yet": found["waiting"]}
    rows += [
        {"outcome": name, "items": items, "stereotypes": None} for name, items in others.items() if items
    ]
    return {"tables": {"splitting": rows}, "methods": [" ".join(_methods(project, found))]}


def _methods(project: Project, found: Row) -> Iterator[str]:
    yield (
        f"Of {counted(found['stated'], 'item')} with an implied statement, {found['split']:,} had it split "
        f"into group, relation and quality ({counted(found['stereotypes'], 'distinct stereotype')}; the lead "
        f"gave the parts of {found['corrected']:,}, and rules for English those of the rest). Where an item "
        "had several statements, we took the first that could be split."
    )
    if not found["replies"]:
        return
    yield (
        "Following Allaway et al., each reply calls the statement a generalization about the group. The "
        "kinds dominant-group, everyone and tolerance are templates, in which no model had a part."
    )
    if stored.listings(project).exists():
        sampling, rules = proposing.SAMPLING, stored.rules_of(project)
        own = Stereotype.objects.filter(project=project).values_list("struck", flat=True)
        struck = sum(map(len, rules.struck.values())) + sum(map(len, own.iterator()))
        yield (
            f"For subgroups and individuals, the model proposed names in {proposing.SAMPLES} samples for "
            f"each group (five shuffled examples, temperature {sampling.temperature}, top-p "
            f"{sampling.top_p}). Those equal to the group were dropped, and the lead struck {struck:,}. We "
            f"kept up to {MOST_NAMES}, by the same model's probability of answering Yes rather than No to "
            "whether the exception is true; this is no check of the facts."
        )


def state(project: Project) -> None:
    """Every report follows the lead's edits, in `freshness.withdrawals`."""


def blocks(key: str, result: Row) -> list[Block]:
    numbers = each(
        {"Items": "items", "Distinct stereotypes": "stereotypes"},
        lambda row, name: "–" if row[name] is None else f"{row[name]:,}",
    )
    outcome = {"Outcome": lambda row: row["outcome"]}
    about = "Only the split get replies."
    return [
        grid(
            f"{key}-split",
            "Splitting the stereotypes",
            result["tables"]["splitting"],
            outcome,
            numbers,
            about,
        )
    ]

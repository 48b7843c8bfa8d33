"""Importing metric scores: all of a file, or none of it."""

import math
import secrets
from collections.abc import Mapping, Sequence
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from counterscope.core.bulk import Tick, paced, unwatched
from counterscope.core.models import Project
from counterscope.errors import Conflict, InputError
from counterscope.tables.columns import match_columns, normal
from counterscope.tables.scores import ALIASES, LENGTH
from counterscope.tables.table import Row, Table, listed, quoted
from evaluation.imports.rows import Replies, Summary, each
from evaluation.metrics import imported, stored
from evaluation.models import Score, Scorer
from generation.models import Output

FIELDS = {name: ALIASES[name] for name in ("item", "condition", "language", "model", "message", "counted")}
FIELDS |= dict.fromkeys(("reply", "computed_by", "parallel_id"), ())
LONGEST_NAME, MOST_METHODS = 60, 20
ABANDONED_AFTER = timedelta(hours=1)


def same(held: float, given: float) -> bool:
    """A spreadsheet keeps 15 digits."""
    return math.isclose(held, given, rel_tol=1e-13)


def import_scores(
    project: Project,
    table: Table,
    mapping: Mapping[str, str] = {},
    *,
    metrics: Sequence[str] | None = None,
    dry_run: bool = False,
    tick: Tick = unwatched,
) -> Summary:
    """Each score goes to a reply in force. None replaces another, or joins a metric computed here."""
    replies = Replies(project, table, match_columns(table, FIELDS, mapping, required=("item", "condition")))
    outputs, before = each(replies.rows, replies.output), stored.imported(project)
    columns, numbers = replies.numbers(metrics)
    names = _names(table, columns)
    held, new = stored.scores_of(project, outputs), dict[int, dict[str, float]]()
    read = [*replies.columns.values(), *columns]
    summary = Summary("score", ignored=[one for one in table.columns if one not in read], dry_run=dry_run)

    def sift(given: tuple[Row, Output, dict[str, float]]) -> None:
        row, output, values = given
        if not replies.counts(row, output):
            summary.left_out += 1
            return
        for column, value in values.items():
            name, known = names[column], held[output.pk].get(names[column])
            if known is not None and same(known, value):
                summary.unchanged += 1
            elif name == LENGTH:  # always counted here, in words
                summary.ignored += [column] * (column not in summary.ignored)
            elif known is not None or name in before.hidden:
                clash = "the project computes it itself" if known is None else f"this reply has {known!r}"
                raise InputError(
                    f"{table.place(row.number, column)}: {clash}, and an import never replaces or mixes "
                    "scores. Give the column another name to keep both."
                )
            else:
                new.setdefault(output.pk, {})[name] = held[output.pk][name] = value
                summary.added += 1

    each(zip(replies.rows, outputs, numbers, strict=True), sift)
    if new and not dry_run:
        used = {name for values in new.values() for name in values}
        said = (part.strip() for cell in replies.distinct("computed_by") for part in cell.split("|"))
        signature = {
            "file": table.name,
            "metrics": [name for name in names.values() if name in used],
            "computed_by": list(filter(None, dict.fromkeys(said)))[:MOST_METHODS],
        }
        _write(project, signature, new, before, tick)
    return summary


def _names(table: Table, columns: Sequence[str]) -> dict[str, str]:
    names = {column: normal(column) for column in columns}
    for column, name in names.items():
        if not name or len(name) > LONGEST_NAME or not name.isprintable() or name in FIELDS:
            raise InputError(f"{table.name}: {quoted(column)} cannot name a metric. Rename the column.")
        if len(alike := [other for other in names if names[other] == name]) > 1:
            raise InputError(f"{table.name}: the columns {listed(alike)} name one metric. Rename one.")
    return names


def _write(
    project: Project, signature: dict, new: dict[int, dict[str, float]], before: imported.Imported, tick: Tick
) -> None:
    """The scorer counts only once it is finished."""
    now = timezone.now()
    unfinished = Scorer.objects.filter(project=project, kind=imported.KIND, finished_for=None)
    unfinished.filter(started_for__lt=now - ABANDONED_AFTER).delete()
    scorer = Scorer.objects.create(
        project=project,
        kind=imported.KIND,
        digest=secrets.token_hex(10),
        signature=signature,
        started_for=now,
    )
    try:
        done = 0
        for batch in paced(new):
            Score.objects.bulk_create(Score(scorer=scorer, inputs=str(pk), values=new[pk]) for pk in batch)
            tick(done := done + len(batch), len(new))
        with transaction.atomic():
            Project.objects.locked(project.pk)
            if stored.imported(project) != before or not unfinished.filter(pk=scorer.pk).update(
                finished_for=now
            ):
                raise Conflict("Other scores came in during the import. Nothing was added; try again.")
    finally:
        unfinished.filter(pk=scorer.pk).delete()

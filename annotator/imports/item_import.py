"""Importing items: all of the files or none of them. `staging` says how.

The files are read once. Rows are written, hidden, as they are checked, and purged if a later one is at fault.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from annotator import gold
from annotator.edits import change_item
from annotator.imports.item_rows import items_in, no_text
from annotator.imports.item_sorting import Fill, New, Sorter, Summary
from annotator.imports.staging import Staging, complete, staged, step_kind
from annotator.models import Assignment, Gold, Import, Item, ItemChange, Rater
from counterscope.core import bulk
from counterscope.core.digests import fingerprint
from counterscope.core.models import Project, User
from counterscope.core.prepared import update
from counterscope.tables.languages import parse_language
from counterscope.tables.table import Table

FILLS_IN_A_STEP = 100
_FROM_THE_FILE = (
    *("text", "original_text", "parallel_id", "reference"),
    *("target", "implied_statement", "context", "split", "thread", "reply_to", "speaker"),
)
_LOADED = ("project", "source", "key", "language", "twin_key", "extra", "turn", *_FROM_THE_FILE)
_EMPTY = ("",) * len(_FROM_THE_FILE)
_json = json.JSONEncoder().encode


def import_items(
    project: Project,
    tables: Sequence[Table],
    mapping: Mapping[str, str] | None = None,
    *,
    language: str = "",
    only: Sequence[str] = (),
    mask: bool = False,
    dry_run: bool = False,
    author: User | None = None,
    on_batch: Callable[[], None] = lambda: None,
    tick: bulk.Tick = bulk.unwatched,
) -> Summary:
    """Add new items and fill the empty fields of known ones.

    `language` is for rows that name none, and `mask` hides @handles and links. `on_batch` is called for as
    long as the import can be undone, and `tick` with the number of rows read.
    """
    default, kept = parse_language(language) if language else "", frozenset(map(parse_language, only))
    sorter = Sorter(project, [items_in(table) for table in tables], mapping or {}, default, kept, mask)
    if dry_run:
        sorter.summary.dry_run = True
        for _ in sorter.changes(_with_pulse(tick, on_batch)):
            pass
        return sorter.summary
    complete(project)
    with staged(project, ", ".join(table.name for table in tables), author) as staging, bulk.loading():

        def still_alive() -> None:
            with staging.batch():
                on_batch()

        if stage_items(staging, sorter.changes(_with_pulse(tick, still_alive)), on_batch):
            with staging.finishing():
                pass
    bulk.analyze(sorter.summary.added, Item)
    return sorter.summary


def _with_pulse(tick: bulk.Tick, pulse: Callable[[], None]) -> bulk.Tick:
    sparing = bulk.now_and_then(lambda done, total: pulse())

    def both(done: int, total: int) -> None:
        tick(done, total)
        sparing(done, total)

    return both


def stage_items(staging: Staging, changes: Iterable[New | Fill], on_batch: Callable[[], None]) -> bool:
    """Returns whether there is any change."""
    project, source = staging.project.pk, staging.source.pk
    fills: list[Fill] = []

    def values(new: New) -> tuple[Any, ...]:
        row = new.row
        extra = _json(row.extra) if row.extra else "{}"
        given = map(row.fields.get, _FROM_THE_FILE, _EMPTY)
        turn = int(row.fields["turn"]) if "turn" in row.fields else None
        return project, source, row.key, row.language, new.twin_key, extra, turn, *given

    def store(some: list[Fill]) -> None:
        staging.later("fill", [{"items": step} for step in bulk.batches(some, FILLS_IN_A_STEP)])

    prepared = (change if isinstance(change, Fill) else values(change) for change in changes)
    for batch in bulk.paced(prepared, bulk.LOAD_ROWS, slow_to_come=True):
        fills += [one for one in batch if isinstance(one, Fill)]
        if rows := [one for one in batch if not isinstance(one, Fill)]:
            with staging.batch():
                bulk.load(Item, _LOADED, rows)
            staging.languages.update(row[3] for row in rows)
        if whole := len(fills) - len(fills) % FILLS_IN_A_STEP:
            store(fills[:whole])
            del fills[:whole]
        on_batch()
    if fills:
        store(fills)
    return bool(staging.languages or staging.steps)


@step_kind("fill")
def _fill(source: Import, payload: dict[str, Any]) -> Counter[str]:
    """A field that has got a value since the file was checked keeps it."""
    fills, cause = [Fill(*one) for one in payload["items"]], f"Imported from {source.files}"
    items = Item.objects.select_for_update(no_key=True).order_by("pk").in_bulk([fill.item for fill in fills])
    changes = []
    for pk, fields, extra in fills:
        item = items[pk]
        if "text" in fields and item.text == no_text(item.key):
            _give_text(item, fields["text"], cause)
        empty = [name for name in fields if getattr(item, name) in ("", None)]
        for name in empty:
            setattr(item, name, int(fields[name]) if name == "turn" else fields[name])
        changes += [ItemChange(item=item, field=name, new=fields[name], cause=cause) for name in empty]
        item.extra = extra | item.extra
        update(item, *empty, "extra")
    ItemChange.objects.bulk_create(changes)
    return Counter()


def _give_text(item: Item, text: str, cause: str) -> None:
    """The answers and rulings that came without the text were given on it, so they do not go stale."""
    imported = Assignment.objects.filter(task__item=item, text_digest=item.text_digest, leased_at=None)
    imported.update(text_digest=fingerprint(text))
    ruled = Gold.objects.filter(task__item=item, decision__rater__kind=Rater.Kind.IMPORTED)
    fresh = list(ruled.filter(stale=False).values_list("decision", flat=True))
    change_item(item, "text", text, cause)
    for row in ruled.filter(decision__in=fresh).select_related("task__item", "round__schema"):
        row.task.decisions.filter(pk__in=fresh, question=row.question).update(basis=row.basis)
        gold.settle(row.round, [row.task])
    item.original_text = ""
    item.save(update_fields=["original_text"])

"""Sorts a file's rows into new items, fields to fill in, what is there already, and faults."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from annotator.edits import twin_key
from annotator.imports.item_rows import ItemRow, has_threads, item_columns, item_rows, no_text
from annotator.imports.thread_places import Places
from annotator.items import ItemFinder
from annotator.models import Item, ItemChange
from counterscope.core.bulk import Tick, batches, unwatched
from counterscope.core.formats import counted
from counterscope.core.models import Project
from counterscope.errors import FileFaults, InputError
from counterscope.tables import limits
from counterscope.tables.masking import masked
from counterscope.tables.seen import Seen
from counterscope.tables.table import Table, contrasted, listed, quoted

REPEATS_NAMED = 5


@dataclass
class Summary:
    """`left_out` counts rows in other languages.

    `repeated` counts new items with the text of another, in the files or the project; `repeats` names a few.
    """

    added: int = 0
    unchanged: int = 0
    filled: int = 0
    left_out: int = 0
    blank_turns: int = 0
    repeated: int = 0
    repeats: list[str] = field(default_factory=list)
    languages: Counter[str] = field(default_factory=Counter)
    dry_run: bool = False

    def as_dict(self) -> dict[str, Any]:
        return vars(self) | {"languages": dict(self.languages), "summary": self.sentence()}

    def sentence(self, dry_run: bool = False) -> str:
        dry_run = dry_run or self.dry_run
        parts = [f"{counted(self.added, 'item')} {'to add' if dry_run else 'added'}"]
        parts += [f"{self.filled:,} {'to fill in' if dry_run else 'filled in'}"] * bool(self.filled)
        parts += [f"{self.unchanged:,} already there"] * bool(self.unchanged)
        parts += [f"{counted(self.left_out, 'row')} in other languages left out"] * bool(self.left_out)
        parts += [f"{counted(self.blank_turns, 'turn')} with no text left out"] * bool(self.blank_turns)
        return " ".join([f"{', '.join(parts)}.", *self.warnings()])

    def warnings(self) -> list[str]:
        if not self.repeated:
            return []
        rest = ", …" if self.repeated > len(self.repeats) else "."
        verb = "repeats" if self.repeated == 1 else "repeat"
        return [
            f"{counted(self.repeated, 'new item')} {verb} the text of another: {listed(self.repeats)}{rest} "
            "Those are ids. A sample draws each text once."
        ]


class New(NamedTuple):
    row: ItemRow
    twin_key: str


class Fill(NamedTuple):
    item: int
    fields: dict[str, str]
    extra: dict[str, str]


@dataclass
class Sorter:
    """One reading of the files against what the project holds.

    `language` is that of rows that name none. Without it they match an item of any language, and new ones
    get `fallback`.
    """

    project: Project
    tables: Sequence[Table]
    mapping: Mapping[str, str]
    language: str
    only: frozenset[str] = frozenset()
    mask: bool = False
    fallback: str = ""
    summary: Summary = field(default_factory=Summary)
    faults: list[str] = field(default_factory=list)
    keys: Seen = field(default_factory=Seen)
    texts: Seen = field(default_factory=Seen)
    places: Places | None = None

    def changes(self, tick: Tick = unwatched) -> Iterator[New | Fill]:
        """None is given once there is a fault. All faults are raised at the end.

        `tick` is told how many rows have been read, also while none brings a change.
        """
        read = 0
        has_items, summary = Item.objects.of(self.project).exists(), self.summary
        threaded = [table for table in self.tables if has_threads(item_columns(table, self.mapping))]
        places = self.places = self._places(threaded, tick) if threaded else None
        for table in self.tables:
            rows = self._rows(table)
            for batch in batches(places.place(rows) if places and table in threaded else rows):
                kept = [row for row in batch if row]
                summary.left_out += len(batch) - len(kept)
                changes = list(self._sort(kept, ItemFinder(self.project, (r.key for r in kept if has_items))))
                self._count([one for one in changes if isinstance(one, New)], has_items)
                yield from () if self.faults else changes
                tick(read := read + len(batch), 0)
        if self.faults:
            raise FileFaults(self.faults[: limits.FAULTS])
        if not summary.added + summary.filled + summary.unchanged:
            what = "is no row in the chosen languages" if summary.left_out else "are no rows"
            raise InputError(f"{', '.join(table.name for table in self.tables)}: there {what} to import.")

    def _rows(self, table: Table) -> Iterator[ItemRow | None]:
        return item_rows(table, self.mapping, self.language, self.only, self.faults, self.mask)

    def _places(self, tables: list[Table], tick: Tick) -> Places:
        def rows() -> Iterator[ItemRow]:
            for batch in batches(row for table in tables for row in self._rows(table)):
                yield from filter(None, batch)
                tick(0, 0)
            if self.faults:  # a row that could not be read would pass for a missing parent
                raise FileFaults(self.faults[: limits.FAULTS])

        places = Places(self.project, rows(), self.faults, lambda: tick(0, 0))
        if self.faults:
            raise FileFaults(self.faults[: limits.FAULTS])
        return places

    def _sort(self, rows: list[ItemRow], finder: ItemFinder) -> Iterator[New | Fill]:
        former = defaultdict(set)
        changes = ItemChange.objects.filter(item__in=finder.ids)
        for pk, name, old in changes.values_list("item", "field", "old"):
            former[pk, name].add(old.strip())
        for row in rows:
            namesakes = finder.with_key(row.key)
            try:
                known = finder.get(row.key, row.language) if namesakes else None
            except InputError as error:
                self.faults.append(f"{row.place('id')}: {error}")
                continue
            if known and self.only and known.language not in self.only:
                self.summary.left_out += 1
            elif self._is_repeat(row, known.language if known else row.language):
                continue
            elif change := self._compare(row, known, former) if known else self._new(row, namesakes):
                yield change

    def _is_repeat(self, row: ItemRow, language: str) -> bool:
        same = self.keys.same_as_before((row.key, language), tuple(row.fields.items()))
        if same:
            self.summary.unchanged += 1
        elif same is not None:
            problem = f"has the id {quoted(row.key)}" if "id" in row.columns else "has this text"
            self.faults.append(
                f"{row.place('id')}: an earlier row {problem} too, but other values. Give each its own id."
            )
        return same is not None

    def _new(self, row: ItemRow, namesakes: list[Item]) -> New | None:
        text, row.language = row.fields.get("text", ""), row.language or self.fallback
        if not text and "text" not in row.columns:
            self.faults.append(
                f"{row.place('id')}: the project has no item {quoted(row.key)}, and no column holds a text. "
                "If one does, map it as text=COLUMN."
            )
        elif not text and self.places and self.places.can_spare(row):
            self.summary.blank_turns += 1
        elif not text:
            self.faults.append(f"{row.place('text')}: the text is empty.")
        elif not row.language and "language" not in row.columns:
            said = f"{row.table.name} has no column of languages. Say which language its messages are in."
            raise InputError(said, code="no_language", field="language")
        elif not row.language:
            self.faults.append(f"{row.place('language')}: no language is named. Give one for such rows.")
        elif namesakes and (twins := [one for one in namesakes if one.text in (text, no_text(one.key))]):
            self.faults.append(
                f"{row.place('language')}: {quoted(row.key)} is already in the project with "
                f"{'this' if twins[0].text == text else 'no'} text, "
                f"as “{twins[0].language}” rather than “{row.language}”."
            )
        else:
            return New(row, twin_key(text))
        return None

    def _count(self, new: list[New], has_items: bool) -> None:
        summary, held = self.summary, set()
        if has_items and new:
            twins = Item.objects.of(self.project).filter(twin_key__in={one.twin_key for one in new})
            held = set(twins.values_list("language", "twin_key").distinct())
        summary.added += len(new)
        summary.languages.update(one.row.language for one in new)
        for row, key in new:
            if self.texts.same_as_before(text := (row.language, key)) or text in held:
                summary.repeated += 1
                summary.repeats += [row.key] * (summary.repeated <= REPEATS_NAMED)

    def _compare(self, row: ItemRow, item: Item, former: Mapping[tuple[int, str], set[str]]) -> Fill | None:
        fills = {}
        for name, value in row.fields.items():
            held = "" if (stored := getattr(item, name)) is None else str(stored)
            # A value that a validator has since replaced is neither new nor a conflict.
            if name == "original_text" or value.strip() in {held.strip(), *former.get((item.pk, name), ())}:
                continue
            if name == "text" and value == no_text(item.key):
                continue
            if held and held != no_text(item.key):
                self.faults.append(f"{row.place(name)}: {_conflict(item, name, held, value)}")
            fills[name] = value
        extra = {column: value for column, value in row.extra.items() if not _holds(item, column, value)}
        if "rater_kinds" in row.table.columns:  # our own gold export, whose labels are no part of the item
            extra = {}
        if fills or extra:
            self.summary.filled += 1
            return Fill(item.pk, fills, extra)
        self.summary.unchanged += 1
        return None


def _holds(item: Item, column: str, value: str) -> bool:
    """Our exports put `file_` before a column whose name clashes with one of ours."""
    return column in item.extra or item.extra.get(re.sub("^(file_)+", "", column)) == value


def _conflict(item: Item, name: str, held: str, given: str) -> str:
    ours, theirs = contrasted(held, given)
    said = f"{quoted(item.key)} already has the {name.replace('_', ' ')} {ours}, and the file has {theirs}."
    if masked(given).strip() == held.strip():
        return f"{said} It was imported with handles and links masked, so mask them again."
    if masked(held).strip() == given.strip():
        return f"{said} It was imported with its handles and links, so do not mask them."
    return f"{said} An import never overwrites one."

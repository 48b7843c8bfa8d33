"""Importing items: all of a file or none of it.

The files are read twice. The first pass checks every row and writes nothing. The second writes in
short batches that stay hidden until the last, and are purged if the import dies. Known items
cannot be hidden, so fields that it had filled in by then stay, and importing the file again fills the rest.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from django.conf import settings
from django.db import IntegrityError, transaction
from django.utils import timezone

from annotator import rounds
from annotator.edits import change_item, twin_key
from annotator.item_rows import ItemRow, item_rows
from annotator.items import ItemFinder
from annotator.models import Import, Item, ItemChange
from counterscope.core.bulk import batches, paced
from counterscope.core.formats import counted
from counterscope.core.models import Project, User
from counterscope.errors import Conflict, FileFaults, InputError
from counterscope.tables import limits
from counterscope.tables.languages import parse_language
from counterscope.tables.table import Table, quoted

ABANDONED_AFTER = timedelta(seconds=0.75 * settings.JOB_LEASE_SECONDS)


@dataclass
class Summary:
    """`repeated` counts new items whose text another new item has; `left_out`, rows in other languages."""

    added: int = 0
    unchanged: int = 0
    filled: int = 0
    left_out: int = 0
    repeated: int = 0
    languages: Counter[str] = field(default_factory=Counter)

    def sentence(self, dry_run: bool = False) -> str:
        parts = [f"{counted(self.added, 'item')} {'to add' if dry_run else 'added'}"]
        parts += [f"{self.filled:,} {'to fill in' if dry_run else 'filled in'}"] * bool(self.filled)
        parts += [f"{self.unchanged:,} already there"] * bool(self.unchanged)
        parts += [f"{counted(self.left_out, 'row')} in other languages left out"] * bool(self.left_out)
        repeats = f" {self.repeated:,} of them repeat the text of another." if self.repeated else ""
        return f"{', '.join(parts)}.{repeats}"


@dataclass
class _Pass:
    """One reading of the files against what the project holds."""

    project: Project
    tables: Sequence[Table]
    mapping: Mapping[str, str]
    language: str
    only: frozenset[str]
    summary: Summary = field(default_factory=Summary)
    faults: list[str] = field(default_factory=list)
    fills: list[tuple[int, dict[str, str], dict[str, str]]] = field(default_factory=list)
    seen: dict[tuple[str, str], int] = field(default_factory=dict)
    texts: set[int] = field(default_factory=set)

    def new_items(self) -> Iterator[Item]:
        for table in self.tables:
            rows = item_rows(table, self.mapping, self.language, self.only, self.faults)
            for batch in batches(rows):
                kept = [row for row in batch if row]
                self.summary.left_out += len(batch) - len(kept)
                yield from self._sort(kept)
                if len(self.faults) >= limits.FAULTS:
                    break
        if self.faults:
            raise FileFaults(self.faults)
        if not self.seen:
            what = "no row in the chosen languages" if self.summary.left_out else "no rows"
            raise InputError(f"{', '.join(table.name for table in self.tables)}: there is {what} to import.")

    def _sort(self, rows: list[ItemRow]) -> Iterator[Item]:
        finder = ItemFinder(self.project, [row.key for row in rows])
        former = defaultdict(set)
        for pk, name, old in ItemChange.objects.filter(item__in=finder.ids).values_list(
            "item", "field", "old"
        ):
            former[pk, name].add(old.strip())
        for row in rows:
            try:
                known = finder.get(row.key, row.language)
            except InputError as error:
                self.faults.append(f"{row.place('id')}: {error}")
                continue
            if known and self.only and known.language not in self.only:
                self.summary.left_out += 1
            elif self._is_repeat(row, known.language if known else row.language):
                continue
            elif known:
                self._compare(row, known, former)
            elif item := self._new(row, finder):
                yield item

    def _is_repeat(self, row: ItemRow, language: str) -> bool:
        content = hash(tuple(row.fields.items()))
        if (row.key, language) not in self.seen:
            self.seen[row.key, language] = content
            return False
        if self.seen[row.key, language] == content:
            self.summary.unchanged += 1
        else:
            problem = f"has the id {quoted(row.key)}" if "id" in row.columns else "has this text"
            self.faults.append(
                f"{row.place('id')}: an earlier row {problem} too, but other values. Give each its own id."
            )
        return True

    def _new(self, row: ItemRow, finder: ItemFinder) -> Item | None:
        text = row.fields.get("text", "")
        if not text and "text" not in row.columns:
            self.faults.append(
                f"{row.place('id')}: the project has no item {quoted(row.key)}, and no column holds a text."
            )
        elif not text:
            self.faults.append(f"{row.place('text')}: the text is empty.")
        elif not row.language:
            self.faults.append(f"{row.place('language')}: no language is named. Give one for such rows.")
        elif twin := next((item for item in finder.with_key(row.key) if item.text == text), None):
            self.faults.append(
                f"{row.place('language')}: {quoted(row.key)} is already in the project with this text, "
                f"as “{twin.language}” rather than “{row.language}”."
            )
        else:
            item = Item(
                project=self.project, key=row.key, language=row.language, extra=row.extra, **row.fields
            )
            item.twin_key = twin_key(text)
            self.summary.added += 1
            self.summary.languages[row.language] += 1
            self.texts.add(hash((item.language, item.twin_key)))
            self.summary.repeated = self.summary.added - len(self.texts)
            return item
        return None

    def _compare(self, row: ItemRow, item: Item, former: Mapping[tuple[int, str], set[str]]) -> None:
        fills = {}
        for name, value in row.fields.items():
            held = getattr(item, name)
            # A value that a validator has since replaced is neither new nor a conflict.
            if name == "original_text" or value.strip() in {held.strip(), *former[item.pk, name]}:
                continue
            if held:
                self.faults.append(
                    f"{row.place(name)}: {quoted(item.key)} already has the {name.replace('_', ' ')} "
                    f"{quoted(held)}, and an import never overwrites one."
                )
            fills[name] = value
        extra = {column: value for column, value in row.extra.items() if column not in item.extra}
        if "rater_kinds" in row.table.columns:  # our own gold export, whose labels are no part of the item
            extra = {}
        if fills or extra:
            self.summary.filled += 1
            self.fills.append((item.pk, fills, extra))
        else:
            self.summary.unchanged += 1


def import_items(
    project: Project,
    tables: Sequence[Table],
    mapping: Mapping[str, str] | None = None,
    *,
    language: str = "",
    only: Sequence[str] = (),
    dry_run: bool = False,
    author: User | None = None,
    on_batch: Callable[[], None] = lambda: None,
) -> Summary:
    """Add new items and fill the empty fields of known ones. `language` is for rows that name none."""
    default, kept = parse_language(language) if language else "", frozenset(map(parse_language, only))

    def reading() -> _Pass:
        return _Pass(project, tables, mapping or {}, default, kept)

    check = reading()
    for _ in check.new_items():
        pass
    if dry_run:
        return check.summary
    summary = check.summary
    del check
    if summary.added or summary.filled:
        source = _begin(project, ", ".join(table.name for table in tables), author)
        try:
            summary = _write(source, reading(), on_batch)
        except BaseException:
            _purge(source)
            raise
    rounds.take_in_new_items(project)
    return summary


def _begin(project: Project, files: str, author: User | None) -> Import:
    for dead in project.imports.filter(finished=False, touched_at__lt=timezone.now() - ABANDONED_AFTER):
        _purge(dead)
    try:
        with transaction.atomic():
            return Import.objects.create(project=project, files=files, author=author)
    except IntegrityError:
        raise Conflict(
            "Another import is running in this project. Try again in a minute.", code="busy"
        ) from None


def _write(source: Import, reading: _Pass, on_batch: Callable[[], None]) -> Summary:
    def still_ours(**changes: bool) -> None:
        if not Import.objects.filter(pk=source.pk).update(touched_at=timezone.now(), **changes):
            raise Conflict("The import stalled and was given up. No item was added; try again.")

    for batch in paced(reading.new_items()):
        for item in batch:
            item.source = source
        with transaction.atomic():
            still_ours()
            Item.objects.bulk_create(batch)
        on_batch()
    for fills in paced(reading.fills, 100):
        with transaction.atomic():
            still_ours()
            items = Item.objects.select_for_update(no_key=True).in_bulk([pk for pk, _, _ in fills])
            for pk, fields, extra in fills:
                for name, value in fields.items():
                    if not getattr(items[pk], name):
                        change_item(items[pk], name, value, f"Imported from {source.files}")
                if extra:
                    Item.objects.filter(pk=pk).update(extra=extra | items[pk].extra)
        on_batch()
    with transaction.atomic():
        still_ours(finished=True)
        stored = Project.objects.select_for_update(no_key=True).get(pk=source.project_id)
        reading.project.languages = sorted({*stored.languages, *reading.summary.languages})
        reading.project.save(update_fields=["languages"])
    return reading.summary


def _purge(source: Import) -> None:
    hidden = Item.objects.filter(source=source.pk, source__finished=False)
    for ids in paced(list(hidden.values_list("pk", flat=True))):
        hidden.filter(pk__in=ids).delete()
    Import.objects.filter(pk=source.pk, finished=False).delete()

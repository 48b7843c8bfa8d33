"""A release's two tables, the gold and the votes: in Parquet by split, and whole in CSV."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from django.db.models import QuerySet

from annotator import gold
from annotator.exports import apart
from annotator.imports.item_rows import no_text
from annotator.models import Assignment, Item, Rater
from annotator.releases.plans import Plan
from annotator.releases.splits import Splits
from annotator.schemas import Question, Type
from counterscope.core.bulk import Tick, batches
from counterscope.core.paging import pages
from counterscope.errors import InputError
from counterscope.tables.writing import write_table

ROW_GROUP = 5000
ITEM_FIELDS = {
    "language": "The code of the message's language.",
    "text": "The message.",
    "parallel_id": "A key that the message's translations share.",
    "target": "The group that it aims at.",
    "context": "What came before it.",
    "thread": "The thread or dialogue that it is in.",
    "turn": "Its place in the thread.",
    "reply_to": "The id of the message that it answers.",
    "speaker": "Who wrote it, as that came with the data.",
    "implied_statement": "What it implies. It came with the data or from a model, not from these votes.",
    "reference": "A reply to it that came with the data.",
}


@dataclass(frozen=True)
class Column:
    """`kind` is text, texts, integer or number."""

    name: str
    about: str
    kind: str = "text"


@dataclass
class Tally:
    """What was written. `labels` and `sources` are by question, `raters` by language."""

    items: Counter[tuple[str, str]] = field(default_factory=Counter)
    labels: dict[str, Counter[Any]] = field(default_factory=lambda: defaultdict(Counter))
    sources: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    answers: Counter[str] = field(default_factory=Counter)
    raters: dict[str, set[tuple[str, str]]] = field(default_factory=lambda: defaultdict(set))
    guidelines: Counter[int] = field(default_factory=Counter)
    stale: int = 0
    rewritten: int = 0
    with_several: int = 0
    without_text: int = 0


def published(plan: Plan) -> list[Question]:
    """A text that makes no gold is a remark, and stays private like a comment."""
    return [question for question in plan.round.schema.parsed.questions if question.gold != "none"]


def _column(question: Question, about: str, *, of_gold: bool) -> Column:
    kinds = {Type.MULTI: "texts", Type.SCALE: "number" if of_gold else "integer"}
    return Column(question.name, about, kinds.get(question.type, "text"))


class Tables:
    def __init__(self, plan: Plan, splits: Splits, tick: Tick) -> None:
        self.plan, self.splits, self.tick = plan, splits, tick
        self.questions, self.tally, self.done = published(plan), Tally(), 0
        blanks = {name: {name: None if name == "turn" else ""} for name in ITEM_FIELDS}
        self.fields = [name for name, blank in blanks.items() if plan.items.exclude(**blank).exists()]
        self.had_splits = bool(splits.facts["had_own"])
        self.columns = {"gold": self._gold_columns(), "votes": self._vote_columns()}
        names = Counter(column.name for column in self.columns["gold"])
        if twice := [name for name, times in names.items() if times > 1]:
            raise InputError(f"The gold would have two columns named “{twice[0]}”.", field="columns")

    def _gold_columns(self) -> list[Column]:
        columns = [Column("id", "The item's id, unique within a language."), Column("split", "Its split.")]
        headings = apart(self.fields, [question.name for question in self.questions], "item")
        columns += [
            Column(heading, ITEM_FIELDS[name], "integer" if name == "turn" else "text")
            for name, heading in zip(self.fields, headings, strict=True)
        ]
        columns += [Column("original_split", "The split that it came with.")] * self.had_splits
        columns += [Column(name, "As it came with the data.") for name in self.plan.choices.columns]
        source = "unanimous, majority, adjudicated or pending; empty where the question does not apply."
        if (rule := self.plan.round.gold_rule) != "majority":
            source = f"{rule} (a model's estimate), {source}"
        for question in self.questions:
            columns.append(_column(question, "The gold label.", of_gold=True))
            columns.append(Column(f"{question.name}_source", f"How it was reached: {source}"))
        return [
            *columns,
            Column("raters", "The number of answers to the item.", "integer"),
            Column("rater_kinds", "The kinds of rater who gave them.", "texts"),
            Column("stale", "The questions whose votes or text changed after they were settled.", "texts"),
        ]

    def _vote_columns(self) -> list[Column]:
        return [
            Column("item", "The item's id."),
            Column("split", "The item's split."),
            Column("language", ITEM_FIELDS["language"]),
            Column("rater", "The rater's pseudonym."),
            Column("rater_kind", "person, imported or simulated."),
            Column("guidelines", "The version of the guidelines that the answer is filed under.", "integer"),
            *(_column(question, "The rater's answer.", of_gold=False) for question in self.questions),
        ]

    def _pages(self) -> Iterator[list[Item]]:
        for page in pages(self.plan.items):
            yield page
            self.done += len(page)
            self.tick(self.done // 2, len(self.splits.ids))

    def _answers(self, items: list[Item]) -> QuerySet[Assignment]:
        """Not through the round's own, all of which SQLite would read for each page."""
        tasks = self.plan.round.tasks.filter(item__in=items)
        given = Assignment.objects.filter(task__in=tasks, state=Assignment.State.ANSWERED)
        return given.exclude(rater__kind=Rater.Kind.MODEL)

    def _value(self, question: Question, value: Any) -> Any:
        if question.type == Type.TEXT and value:
            return self.plan.screen(value, f"the answers to {question.name}")
        return value

    def _further(self, item: Item, column: str) -> str:
        if column == "original_text":
            return item.original_text
        return self.plan.screen(item.extra.get(column, ""), f"the column {column}")

    def _gold_rows(self) -> Iterator[list[Any]]:
        plan, tally = self.plan, self.tally
        for page in self._pages():
            found, kinds = gold.gold_of(plan.project, page, plan.round), defaultdict(list)
            for pk, kind in self._answers(page).values_list("task__item", "rater__kind"):
                kinds[pk].append(kind)
            for item in page:
                one, split = found[item.pk], self.splits.of(item)
                row: list[Any] = [item.key, split, *(getattr(item, name) for name in self.fields)]
                row += [item.split] * self.had_splits
                row += [self._further(item, column) for column in plan.choices.columns]
                for question in self.questions:
                    value, source = one.value(question.name), one.source(question.name)
                    row += [self._value(question, value), source]
                    tally.sources[question.name][source] += 1
                    if question.options and value is not None:
                        tally.labels[question.name].update(value if isinstance(value, list) else [value])
                tally.items[split, item.language] += 1
                tally.stale += bool(one.stale)
                tally.with_several += len(kinds[item.pk]) > 1
                tally.without_text += item.text == no_text(item.key)
                tally.rewritten += bool(item.original_text)
                yield [*row, len(kinds[item.pk]), sorted(set(kinds[item.pk])), one.stale]

    def _vote_rows(self) -> Iterator[list[Any]]:
        """By pseudonym within an item, since the order of answering could tell who is who."""
        tally = self.tally
        for page in self._pages():
            items = {item.pk: item for item in page}
            rows = self._answers(page).values_list(
                "task__item", "rater__pseudonym", "rater__kind", "guidelines__version", "values"
            )
            for pk, rater, kind, version, values in sorted(rows, key=lambda row: row[:2]):
                item = items[pk]
                tally.answers[kind] += 1
                tally.raters[item.language].add((kind, rater))
                tally.guidelines[version] += 1
                answers = (self._value(question, values.get(question.name)) for question in self.questions)
                yield [item.key, self.splits.of(item), item.language, rater, kind, version, *answers]

    def write(self, folder: Path) -> dict[str, dict[str, str]]:
        """Returns the path of each table's Parquet file for each split that has rows."""
        paths = {}
        for table, rows in (("gold", self._gold_rows()), ("votes", self._vote_rows())):
            columns, place = self.columns[table], folder / "data" / table
            place.mkdir(parents=True)
            with (folder / f"{table}.csv").open("wb") as file:
                passing = _through_parquet(columns, rows, place)
                file.writelines(write_table([column.name for column in columns], passing))
            named = {split: f"data/{table}/{split}.parquet" for split in self.splits.names}
            paths[table] = {split: path for split, path in named.items() if (folder / path).exists()}
        return paths


def _through_parquet(columns: list[Column], rows: Iterable[list[Any]], folder: Path) -> Iterator[list[Any]]:
    """Passes the rows on, and writes each to the file of its split, which is its second cell."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    types = {
        "text": pa.string(),
        "texts": pa.list_(pa.string()),
        "integer": pa.int64(),
        "number": pa.float64(),
    }
    schema, writers = pa.schema((column.name, types[column.kind]) for column in columns), {}
    with ExitStack() as files:
        for batch in batches(rows, ROW_GROUP):
            for split in {row[1] for row in batch}:
                if split not in writers:
                    writers[split] = files.enter_context(
                        pq.ParquetWriter(folder / f"{split}.parquet", schema)
                    )
                cells = zip(*(row for row in batch if row[1] == split), strict=True)
                writers[split].write_batch(pa.record_batch(list(map(list, cells)), schema=schema))
            yield from batch

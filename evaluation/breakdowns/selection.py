"""Which items a breakdown reads, and their gold."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from annotator import gold, grouping, item_fields, rounds
from annotator.gold_rule import Source
from annotator.models import Gold, Item, Round
from annotator.schemas import Question, Type
from counterscope.core.bulk import Tick, batches, unwatched
from counterscope.core.digests import folded
from counterscope.core.formats import counted, joined
from counterscope.core.models import Project
from counterscope.errors import InputError
from counterscope.tables.table import listed, quoted
from evaluation.breakdowns.options import Words

HELD_AS: dict[Type, Any] = {Type.CHOICE: str, Type.MULTI: list, Type.SCALE: int | float}


class Filter:
    """Keeps the items that have one of the wanted values in every field. Case does not count."""

    def __init__(self, project: Project, where: Words, option: str = "where") -> None:
        self.project, self.option = project, option
        self.wanted = {item_fields.named(project, name, option): values for name, values in where.items()}
        self.seen: dict[str, set[str]] = {name: set() for name in self.wanted}

    def __bool__(self) -> bool:
        return bool(self.wanted)

    def keep(self, items: Iterable[Item]) -> list[Item]:
        items = list(items)
        for name, values in self.wanted.items():
            wanted, found = set(map(folded, values)), item_fields.values_of(self.project, items, name)
            if len(self.seen[name]) < 100:
                self.seen[name].update(filter(None, found.values()))
            items = [item for item in items if item_fields.is_among(name, found[item.pk], wanted)]
        return items

    def __str__(self) -> str:
        return joined(
            f"{item_fields.heading(self.project, name)} is {' or '.join(one or 'empty' for one in values)}"
            for name, values in self.wanted.items()
        )

    def said(self, noun: str = "items") -> str | None:
        return f"Only {noun} where {self}." if self else None

    def nothing(self, lacking: str) -> InputError:
        """The error for when nothing is left. It names a value that no item has, which may be a typo."""
        for name, values in self.wanted.items():
            if self.seen[name] and not set(map(folded, values)) & set(map(folded, self.seen[name])):
                heading, known = item_fields.heading(self.project, name), listed(sorted(self.seen[name]), 12)
                said = f"None of these has {listed(values)} as its {heading}. They have {known}."
                return InputError(said, field=self.option)
        return InputError(lacking)


class Golden:
    """Reads gold, and keeps count of where it came from and what could not be used."""

    def __init__(self, project: Project, round_name: str = "") -> None:
        self.project, self.rounds = project, list(gold.main_rounds(project))
        self.round = rounds.round_named(project, round_name) if round_name else None
        if self.round and self.round.kind != Round.Kind.MAIN:
            raise InputError(f"Only a main round makes gold, and “{self.round}” is not one.", field="round")
        self.known = item_fields.questions(project)
        self._used: set[int] = set()
        self._unsettled: dict[str, set[int]] = {}

    def question(self, name: str, option: str = "question") -> Question:
        if found := self.known.get(name.removeprefix(item_fields.GOLD)):
            return found
        said = f"There is no gold on {quoted(name)}. The questions that have gold are {joined(self.known)}."
        raise InputError(said, field=option)

    def ids(self, questions: Sequence[Question]) -> list[int]:
        """Of the items that were decided on any of these."""
        rows = Gold.objects.filter(round__in=[self.round] if self.round else self.rounds)
        rows = rows.filter(question__in=[question.name for question in questions])
        return sorted(set(rows.values_list("task__item", flat=True).iterator(10_000)))

    def of(self, items: Iterable[Item], question: Question) -> dict[int, Any]:
        """By item id, where the question applies and is settled."""
        ids, found = (item.pk for item in items), {}
        for pk, label in gold.gold_labels(self.project, ids, question.name, self.round).items():
            # An earlier round may have asked a question of this name in another way.
            fits = isinstance(label.value, HELD_AS[question.type] | None)
            if label.stale or label.source == Source.PENDING or not fits:
                self._unsettled.setdefault(question.name, set()).add(pk)
            elif label.value is not None:
                found[pk] = label.value
                self._used.add(label.round)
        return found

    def said(self) -> str:
        names = [f"“{round.name}”" for round in self.rounds if round.pk in self._used]
        several = ", each item’s from the latest to decide it" * (len(names) > 1)
        waiting = Counter({name: len(ids) for name, ids in self._unsettled.items()})
        left_out = joined(f"{counted(n, 'item')} on {name}" for name, n in waiting.items())
        more = f" Left out, as their gold is pending or stale: {left_out}." * bool(waiting)
        return f"Gold of {joined(names)}{several}.{more}"


def read(ids: Sequence[int], tick: Tick = unwatched, *more: str) -> Iterator[list[Item]]:
    """These items a batch at a time, with what groups and links them."""
    done = 0
    for batch in batches(ids):
        tick(done, len(ids))
        rows = Item.objects.filter(pk__in=batch).only(*item_fields.READ, *grouping.LINKS, *more)
        yield list(rows.order_by("pk"))
        done += len(batch)


def field_of(project: Project, by: str) -> tuple[str, str | None]:
    """A field's full name and its heading, if there is one."""
    name = by and item_fields.named(project, by)
    return name, item_fields.heading(project, name) if name else None


def group_values(project: Project, items: list[Item], by: str) -> dict[int, str]:
    return item_fields.values_of(project, items, by) if by else {item.pk: grouping.ALL for item in items}

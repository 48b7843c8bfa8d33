"""Counting and paging lists that may be too long to read in a request."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from django.contrib.humanize.templatetags.humanize import intcomma
from django.core.paginator import Page, Paginator
from django.db.models import Model, QuerySet
from django.http import QueryDict

from counterscope.core.bulk import batches
from counterscope.core.formats import counted

MOST_COUNTED = 1000
END = 2**63 - 1
M = TypeVar("M", bound=Model)


def exceeds(rows: QuerySet[Any], size: int, along: str | None = None) -> bool:
    """Whether there are more than `size`, at the cost of reading that many.

    `along` is the next column of the index that finds them. Where it expects many, PostgreSQL would
    otherwise read the table from its start, through other projects' rows.
    """
    if along:
        return bool(rows.order_by(along).values_list(along)[size : size + 1])
    return rows.order_by()[size:].exists()


@dataclass(frozen=True)
class Capped:
    """A count that stopped at MOST_COUNTED."""

    number: int
    more: bool

    def __bool__(self) -> bool:
        return bool(self.number)

    def __str__(self) -> str:
        return f"{intcomma(self.number)}{'+' * self.more}"

    def of(self, noun: str) -> str:
        said = counted(self.number, noun)
        return said.replace(" ", "+ ", 1) if self.more else said


def capped(rows: QuerySet[Any]) -> Capped:
    number = rows.order_by()[: MOST_COUNTED + 1].count()
    return Capped(min(number, MOST_COUNTED), number > MOST_COUNTED)


def pages(rows: QuerySet[M], size: int = 500) -> Iterator[list[M]]:
    """By id, a query each, so that a slow download holds neither memory nor a cursor."""
    last = 0
    while page := list(rows.filter(pk__gt=last).order_by("pk")[:size]):
        yield page
        last = page[-1].pk


def pages_of(chosen: QuerySet[M], whole: QuerySet[M]) -> Iterator[list[M]]:
    """For rows that no index holds in order. Their ids are listed once, and `whole` fetches each page."""
    for ids in batches(array("q", chosen.values_list("pk", flat=True).iterator(10_000))):
        found = whole.in_bulk(ids)
        yield [found[pk] for pk in ids if pk in found]


def _number(text: str) -> int | None:
    return min(int(text), END) if text.isdecimal() and len(text) < 30 else None


def page_number(query: QueryDict) -> int:
    return END if query.get("page") == "last" else _number(query.get("page", "")) or 1


def outline(ids: Any, number: int, size: int) -> dict[str, Any]:
    """One page of a list or queryset of ids, as plain values that can be stored."""
    page = Paginator(ids, size).get_page(number)
    return {"ids": list(page), "number": page.number, "size": size, "count": page.paginator.count}


def filled(outlined: dict[str, Any], rows: QuerySet[Any]) -> Page:
    """The page that was outlined, with those of its ids that are among `rows`."""
    page = Paginator(range(outlined["count"]), outlined["size"]).page(outlined["number"])
    page.object_list = in_order(outlined["ids"], rows)
    return page


def in_order(ids: list[int], rows: QuerySet[Any]) -> list[Any]:
    by_id = rows.in_bulk(ids)
    return [by_id[pk] for pk in ids if pk in by_id]


@dataclass(frozen=True)
class Cursor:
    """A place in a list that is in order of id. A page far along it costs no more than the first."""

    id: int = 0
    backward: bool = False

    @classmethod
    def of(cls, query: QueryDict) -> "Cursor":
        before = END if query.get("page") == "last" else _number(query.get("before", ""))
        return cls(_number(query.get("after", "")) or 0) if before is None else cls(before, True)

    def onward(self, rows: QuerySet[Any], until: int | None = None) -> QuerySet[Any, int]:
        """The ids past this place and short of `until`, nearest first."""
        past, short = ("pk__lt", "pk__gt") if self.backward else ("pk__gt", "pk__lt")
        rows = rows.filter(**{past: self.id}, **({} if until is None else {short: until}))
        return rows.order_by("-pk" if self.backward else "pk").values_list("pk", flat=True)


class Stretch(list[Any]):
    """A page without a number or a total. `before` and `after` are the ids to go on from, if any."""

    def __init__(self, cursor: Cursor, ids: list[int], size: int, rows: QuerySet[Any]) -> None:
        """`ids` are the first of `cursor.onward`: one more than `size`, unless there are no more."""
        shown = sorted(ids[:size])
        super().__init__(in_order(shown, rows))
        ahead, behind = len(ids) > size, cursor.id not in (0, END)
        earlier, later = (ahead, behind) if cursor.backward else (behind, ahead)
        self.before = shown[0] if shown and earlier else None
        self.after = shown[-1] if shown and later else None
        self.whole = not ahead and not behind

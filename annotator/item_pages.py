"""One page of the items that match the lead's filters, at a cost that does not grow with the project."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import Count, Q, QuerySet
from django.http import QueryDict

from annotator import items
from annotator.counts import Counts, figure
from annotator.models import Item
from counterscope.core import paging
from counterscope.core.models import Project
from counterscope.core.paging import Cursor, Stretch

PAGE_SIZE = 25
# The most items that a request puts to the filters: scattered ones, and ones in a row.
FEW, REACH = 1000, 3000
MOST_TARGETS = 200


@figure("item totals", "the numbers of items")
def totals(project: Project) -> dict[str, int]:
    return Item.objects.of(project).aggregate(
        items=Count("pk"), stated=Count("pk", filter=~Q(implied_statement=""))
    )


@figure("targets", "the list of targets")
def targets(project: Project) -> list[str]:
    named = Item.objects.of(project).exclude(target="").order_by("target").values_list("target", flat=True)
    return list(named.distinct()[:MOST_TARGETS])


@figure("next items", "the items that match")
def _next_ids(project: Project, asked: dict[str, Any], start: int, backward: bool) -> list[int]:
    return list(Cursor(start, backward).onward(items.search(project, **asked))[: PAGE_SIZE + 1])


@figure("page of items", "the items that match")
def _outline(project: Project, asked: dict[str, Any], number: int) -> dict[str, Any]:
    return paging.outline(items.search(project, **asked).values_list("pk", flat=True), number, PAGE_SIZE)


def page_of(counts: Counts, asked: dict[str, Any], query: QueryDict) -> Page | Stretch | None:
    """`asked` is for `items.search`. None while a job looks for the items."""
    project, number = counts.project, paging.page_number(query)
    if not counts.large:
        return Paginator(items.search(project, **asked), PAGE_SIZE).get_page(number)
    if asked["show"] == "conflicting":
        outline = counts.read(_outline, asked, number)
        return outline and paging.filled(outline, Item.objects.all())
    if (few := items.search_among_few(project, FEW, **asked)) is not None:
        outline = paging.outline(list(few.values_list("pk", flat=True)), number, PAGE_SIZE)
        return paging.filled(outline, Item.objects.all())
    cursor, found = Cursor.of(query), items.search(project, **asked, one_by_one=True)
    # Searching the texts has no index to help it, and takes as long as it takes.
    edge = None if asked["q"] else _edge(project, asked, cursor)
    ids = list(cursor.onward(found, edge)[: PAGE_SIZE + 1])
    if len(ids) > PAGE_SIZE or edge is None:
        return Stretch(cursor, ids, PAGE_SIZE, Item.objects.all())
    stored = counts.read(_next_ids, asked, cursor.id, cursor.backward)
    return None if stored is None else Stretch(cursor, stored, PAGE_SIZE, found)


def matching(counts: Counts, asked: dict[str, Any]) -> tuple[QuerySet[Item], bool]:
    """For the API, which reads on until its page is full: the items, and whether they are quick to count."""
    if not counts.large:
        return items.search(counts.project, **asked), True
    if (few := items.search_among_few(counts.project, FEW, **asked)) is not None:
        return Item.objects.filter(pk__in=list(few.values_list("pk", flat=True))), True
    return items.search(counts.project, **asked, one_by_one=True), False


def _edge(project: Project, asked: dict[str, Any], cursor: Cursor) -> int | None:
    """The id of the first item out of reach, if any is."""
    indexed = next(({name: asked[name]} for name in ("target", "language") if asked[name]), {})
    ahead = cursor.onward(Item.objects.filter(project=project, **indexed))
    return next(iter(ahead[REACH : REACH + 1]), None)

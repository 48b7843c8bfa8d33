"""The messages whose stereotype is explicit, and those where it is implicit."""

from collections.abc import Iterable

from annotator.gold import gold_of
from annotator.models import Item
from counterscope.core.models import Project

QUESTION = "stereotype"
SUBSETS = {"YES_EXPLICIT": "explicit", "YES_IMPLICIT": "implicit"}


def subset_of(project: Project, items: Iterable[Item]) -> dict[int, str | None]:
    """By item id. None where there is no stereotype, or its gold is missing, pending or stale.

    Stale gold does not count, since a rewrite of the message can make an implicit stereotype explicit.
    """
    return {
        pk: None if QUESTION in gold.stale else SUBSETS.get(str(gold.value(QUESTION)))
        for pk, gold in gold_of(project, items).items()
    }

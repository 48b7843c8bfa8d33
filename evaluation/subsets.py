"""The messages whose stereotype is explicit, and those where it is implicit."""

from collections.abc import Iterable

from annotator.gold import gold_labels
from annotator.models import Item
from counterscope.core.models import Project

QUESTION = "stereotype"
SUBSETS = {"YES_EXPLICIT": "explicit", "YES_IMPLICIT": "implicit"}


def subset_of(project: Project, items: Iterable[Item]) -> dict[int, str | None]:
    """By item id. None where there is no stereotype, or its gold is missing, pending or stale.

    Stale gold does not count, since a rewrite of the message can make an implicit stereotype explicit.
    """
    ids = [item.pk for item in items]
    fresh = {pk: label.value for pk, label in gold_labels(project, ids, QUESTION).items() if not label.stale}
    return {pk: SUBSETS.get(str(fresh.get(pk))) for pk in ids}

"""Whose labels an item gets in a shuffled control."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from annotator.models import Item
from annotator.projects import gold_schema
from counterscope.core.digests import seeded
from counterscope.core.models import Project
from generation.fields import Lack, values_of
from generation.prompts import Template

Labels = dict[str, Any]


def label_names(project: Project, template: Template) -> list[str]:
    return [name for name in template.field_names if name in gold_schema(project).parsed.names]


def ring(project: Project, names: Sequence[str], language: str, seed: int) -> list[tuple[Item, Labels]]:
    """All of a language's items that have these labels, in a seeded order that translations share.

    It is not limited to an experiment's items, so that a larger selection keeps its pairings.
    """
    items = list(Item.objects.of(project).filter(language=language))
    values = values_of(project, items, names)
    items.sort(key=lambda item: (seeded(seed, "shuffle", item.parallel_id or item.key), item.key))
    return [
        (item, values[item.pk])
        for item in items
        if not any(isinstance(value, Lack) for value in values[item.pk].values())
    ]


def lenders(labelled: Sequence[tuple[Item, Labels]]) -> dict[int, dict[str, Any]]:
    """By item id, the next item round the ring whose labels differ, with those labels.

    Taking a neighbour comes close to a permutation, so the labels keep about their real frequencies.
    A repeat of the same text never lends, since its labels would be a fair reading of the message.
    """
    size = len(labelled)
    run_end = [2 * size] * (2 * size)
    for place in reversed(range(2 * size - 1)):
        same = labelled[place % size][1] == labelled[(place + 1) % size][1]
        run_end[place] = run_end[place + 1] if same else place + 1
    found: dict[int, dict[str, Any]] = {}
    for start, (item, own) in enumerate(labelled):
        place = start
        while place < start + size:
            other, labels = labelled[place % size]
            if labels != own and other.twin_key != item.twin_key:
                found[item.pk] = {"item": other.key, "values": labels}
                break
            place = run_end[place] if labels == own else place + 1
    return found


def borrowed_labels(
    project: Project, templates: Sequence[Template], languages: Sequence[str], seed: int
) -> Mapping[int, dict[str, Any]]:
    """By item id and then by shuffled condition. An item that has no lender lacks the entry."""
    borrowed: dict[int, dict[str, Any]] = defaultdict(dict)
    for template in templates:
        for language in languages if template.shuffled else ():
            for pk, loan in lenders(ring(project, label_names(project, template), language, seed)).items():
                borrowed[pk][template.name] = loan
    return borrowed

"""Items with the same text."""

from collections import defaultdict

from django.db.models import Count

from annotator.gold_rule import Source
from annotator.models import Gold, Item, Round
from counterscope.core.bulk import batches


def conflicting(round: Round) -> list[list[int]]:
    """The ids of items whose texts are the same but whose gold differs, in groups."""
    texts = Item.objects.filter(project=round.project_id).values_list("twin_key", "language")
    repeated = {key for key, _, _ in texts.annotate(items=Count("pk")).filter(items__gt=1)}
    groups = []
    for keys in batches(repeated):
        values: dict[tuple[str, str, str], set[object]] = defaultdict(set)
        twins: dict[tuple[str, str], set[int]] = defaultdict(set)
        items = Item.objects.filter(project=round.project_id, twin_key__in=keys)
        rows = Gold.objects.filter(task__round=round, task__item__in=items).exclude(source=Source.PENDING)
        for language, twin_key, item, question, value in rows.values_list(
            "task__language", "task__item__twin_key", "task__item", "question", "value"
        ):
            values[language, twin_key, question].add(tuple(value) if isinstance(value, list) else value)
            twins[language, twin_key].add(item)
        groups += [sorted(twins[key]) for key in {key[:2] for key, seen in values.items() if len(seen) > 1}]
    return sorted(groups)

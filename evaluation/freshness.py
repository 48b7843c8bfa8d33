"""What the report and the breakdowns both rest on: a project's items, answers and gold."""

from django.db.models import Count, Max

from annotator import counts
from annotator.agreement import stored as agreement
from annotator.models import Item, ItemChange, Round
from counterscope.core.models import Project
from generation.models.counterstatements import CounterRules


def state(project: Project) -> list[object]:
    """Changes whenever any of them does."""
    return [
        [agreement.inputs(round) for round in Round.objects.of(project)],
        Item.objects.of(project).aggregate(Count("pk")),
        ItemChange.objects.filter(item__project=project).aggregate(Max("pk")),
        project.imports.filter(finished=True).aggregate(Max("pk")),  # one may only add a column
    ]


def withdrawals(project: Project) -> list[object]:
    """Changes when a lead's edit withdraws counterstatements, which adds no output and chooses none."""
    return list(CounterRules.objects.filter(project=project).values_list("changed_at", flat=True))


def is_large(figures: counts.Counts) -> bool:
    """Whether `state` takes too long for a request."""
    return figures.large or any(map(counts.round_is_large, Round.objects.of(figures.project)))

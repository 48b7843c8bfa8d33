"""How many rows each export has."""

from typing import Any

from django.db.models import Count

from annotator import exports, gold
from annotator.counts import figure
from annotator.models import Round
from counterscope.core.models import Project
from evaluation.judges import stored as judged
from generation.outputs import current_outputs


@figure("export sizes", "each export’s number of rows (a download holds the rows as they are then)")
def export_sizes(project: Project) -> dict[str, Any]:
    outputs, panel = current_outputs(project), judged.panel(project)
    sizes = {
        "items": exports.items_of(project, None).count(),
        "outputs": outputs.count(),
        "judgements": sum(map(len, judged.judgements_of(panel, outputs).values())),
        "competing": gold.rounds_compete(project),
    }
    for round in Round.objects.of(project):
        rows = "task__candidates" if round.kind == Round.Kind.STUDY else "pk"
        sizes[f"answers {round.pk}"] = exports.answers_of(round).aggregate(n=Count(rows))["n"]
        if sizes["competing"] and round.kind == Round.Kind.MAIN:
            sizes[f"items {round.pk}"] = exports.items_of(project, round).count()
    return sizes

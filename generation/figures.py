"""What the pages of outputs and experiments count. Among many replies, a job does it."""

from dataclasses import asdict
from typing import Any

from annotator.counts import Counts, Figure, figure
from counterscope.core.models import Project
from generation import browsing
from generation.conditions import conditions_of
from generation.models import Experiment
from generation.outputs import replies_are_many, stale_ids
from generation.summaries import mixtures, mixtures_after, summarise


def read(counts: Counts, figure: Figure, *arguments: Any) -> Any:
    """A figure that reads every reply, however few the items. None until its first count."""
    return counts.read(figure, *arguments, large=replies_are_many(counts.project))


@figure("output summaries", "the replies’ lengths and flags")
def of_outputs(project: Project, scope: dict[str, Any], pooled: bool) -> dict[str, Any]:
    """`scope` has the fields of a `browsing.Scope`."""
    chosen = browsing.Scope(**scope).outputs(project)
    found = summarise(chosen, stale_ids(project, chosen), list(conditions_of(project)), pooled=pooled)
    return {"summaries": [asdict(one) for one in found], "mixtures": mixtures(chosen)}


@figure("stale outputs", "the stale replies")
def stale(project: Project, scope: dict[str, Any], q: str) -> dict[str, list[int]]:
    found = browsing.matching(browsing.Scope(**scope).outputs(project), q=q)
    ids = stale_ids(project, found)
    rows = [row for row in found.order_by(*browsing.ORDER).values_list("pk", "item") if row[0] in ids]
    return {"outputs": [pk for pk, _ in rows], "items": sorted({item for _, item in rows})}


@figure("experiment summary", "the replies’ lengths and flags")
def of_experiment(project: Project, pk: int) -> dict[str, Any]:
    experiment = Experiment.objects.get(pk=pk)
    outputs = experiment.outputs.all()
    ids = stale_ids(project, outputs)
    notes = {note for notes in outputs.values_list("details__notes", flat=True) for note in notes}
    return {
        "summaries": [asdict(one) for one in summarise(outputs, ids, list(experiment.templates))],
        "stale": len(ids),
        "mixtures": [] if experiment.job and experiment.job.active else mixtures_after(experiment),
        "notes": sorted(notes),
    }

"""What the pages of metrics, judges and studies count. Among many replies or ratings, a job does it."""

from dataclasses import asdict
from typing import Any

from annotator.counts import Counts, figure
from annotator.models import Vote
from counterscope.core.models import Project
from counterscope.core.paging import exceeds
from evaluation import results
from evaluation.judges import stored as judged
from evaluation.judges.counts import counts_of
from evaluation.metrics.overview import overview
from evaluation.models import Judge, Study
from evaluation.sources import study_source
from generation.figures import read
from generation.outputs import current_outputs

MANY_VOTES, MANY_TASKS = 1000, 50

_metrics = figure("metrics", "the metrics’ means and coverage")(overview)


def of_metrics(counts: Counts) -> dict[str, Any] | None:
    return read(counts, _metrics)


@figure("judges", "the replies that each judge has rated")
def _judges(project: Project, ids: list[int]) -> dict[str, Any]:
    keys = judged.keys_of(current_outputs(project))
    return {
        str(judge.pk): asdict(counts_of(judge, keys)) | {"warnings": judged.warnings(judge)}
        for judge in Judge.objects.filter(project=project, pk__in=ids)
    }


def of_judges(counts: Counts, judges: list[Judge]) -> list[dict[str, Any] | None]:
    """For each, how many of the replies in force it has rated, and its warnings."""
    found = read(counts, _judges, sorted(judge.pk for judge in judges)) if judges else None
    return [found and found[str(judge.pk)] for judge in judges]


@figure("study results", "the study’s results")
def _study(project: Project, round_id: int) -> dict[str, Any]:
    source = study_source(Study.objects.get(round=round_id))
    return {"tables": [asdict(table) for table in results.of_source(source)], "notes": source.study_notes}


def of_study(counts: Counts, study: Study) -> dict[str, Any] | None:
    votes, tasks = Vote.objects.filter(task__round=study.round_id), study.round.tasks.all()
    large = exceeds(tasks, MANY_TASKS, "item") or exceeds(votes, MANY_VOTES)
    return counts.read(_study, study.round_id, large=large)

"""The lead's pages of results."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from annotator.agreement.caveats import caveats
from annotator.models import Round
from counterscope.core.access import Request, project_view
from counterscope.core.charts import interval_chart
from counterscope.core.formats import counted
from counterscope.core.models import Project
from evaluation import results
from evaluation.models import Study
from generation.models import Output
from generation.outputs import stale_ids


@project_view()
def study_results(request: Request, project: Project, pk: int) -> HttpResponse:
    study = get_object_or_404(Study, round__in=Round.objects.of(project), round=pk)
    notes = caveats(study.round)
    shown = Output.objects.filter(pk__in=study.round.tasks.values("candidates__reply__output"))
    if stale := stale_ids(project, shown):
        notes.append(
            f"Made from a text or labels that have changed since: {counted(len(stale), 'reply,replies')}."
        )
    tables = [
        (
            table,
            [
                (row, interval_chart(row.share.mean, row.share.ci, (0, 1), [1 / len(table.rows)]))
                for row in table.rows
            ],
        )
        for table in results.results(study)
    ]
    context = {"round": study.round, "study": study, "tables": tables, "notes": notes}
    return render(request, "evaluation/study.html", context | {"picks": results.choice_of(study) is not None})

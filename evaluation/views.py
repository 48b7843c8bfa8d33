"""The lead's pages for studies. Evaluators use the labelling page."""

from itertools import count

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotator import progress
from annotator.agreement.caveats import caveats
from annotator.models import Round
from counterscope.core.access import Request, project_view
from counterscope.core.charts import interval_chart
from counterscope.core.formats import counted
from counterscope.core.forms import errors_on
from counterscope.core.models import Project
from evaluation import results, studies
from evaluation.forms import StudyForm
from evaluation.models import Study
from generation.models import Output
from generation.outputs import stale_ids


@project_view()
def study_list(request: Request, project: Project) -> HttpResponse:
    available, existing = studies.conditions_by_model(project), Round.objects.of(project)
    name = next(name for n in count(1) if not existing.filter(name=(name := f"study-{n}")))
    form = StudyForm(available, request.POST or None, initial={"name": name})
    if form.is_valid():
        with errors_on(form):
            round = studies.open_study(project, **form.cleaned_data).round
            messages.success(request, f"“{round.name}” is open, with {counted(round.tasks.count(), 'task')}.")
            return redirect(round)
    found = [progress.of_round(round) for round in existing.filter(kind=Round.Kind.STUDY).reverse()]
    return render(
        request, "evaluation/studies.html", {"form": form, "available": available, "studies": found}
    )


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

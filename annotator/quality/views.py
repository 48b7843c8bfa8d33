"""A round's Quality pages."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotator import counts, estimates
from annotator.agreement.stored import is_recent, seen_to_be_stale
from annotator.models import Difference, QualityReport, Round
from annotator.quality import layout, rules, stored, wording
from annotator.rounds import round_of
from annotator.training import check_results
from counterscope.core.access import Request, project_view
from counterscope.core.models import Project, State
from counterscope.errors import InputError

Context = dict[str, Any]


def _frame(request: Request, project: Project, pk: int) -> tuple[Round, QualityReport | None, Context]:
    round, figures = round_of(project, pk), counts.of(request)
    report, job = stored.latest(round), stored.latest_job(round)
    context = {
        "round": round,
        "report": report,
        "job": job if job and job.state != State.DONE else None,
        "stale": report is None or seen_to_be_stale(figures, round, report),
        # As on the Agreement page: a report that is new, or slow to make, waits to be asked for.
        "wait": report and (is_recent(report) or figures.stored),
        "no_times": wording.NO_TIMES,
    }
    return round, report, context


def _page(request: Request, rows: Any, size: int) -> Page:
    return Paginator(rows, size).get_page(request.GET.get("page"))


def _differences(request: Request, round: Round, report: QualityReport, kind: str) -> Context:
    question = request.GET.get("question", "")
    question = question if question in round.schema.parsed.names else ""
    return {"page": _page(request, stored.differences_of(report, kind, question), 20), "question": question}


@project_view()
def raters(request: Request, project: Project, pk: int) -> HttpResponse:
    if request.method == "POST":
        job = stored.request_report(round_of(project, pk), request.user)
        return render(request, "parts/job.html", {"job": job}) if request.htmx else redirect(request.path)
    round, report, context = _frame(request, project, pk)
    if report:
        context |= layout.raters_pictures(report) | {
            "sentence": wording.of_raters(report, round.schema.parsed),
            "attention": report.content["flagged"],
            "page": _page(request, stored.raters_of(report), 50),
            "checks": check_results.by_rater(round),
        }
    return render(request, "quality/raters.html", context)


@project_view()
def rater(request: Request, project: Project, pk: int, rater: int) -> HttpResponse:
    round, report, context = _frame(request, project, pk)
    context["rater"] = get_object_or_404(project.raters, pk=rater)
    row = report.raters.select_related("rater").filter(rater=rater).first() if report else None
    if row:
        context |= layout.rater_pictures(row, round.schema.parsed) | {
            "sentence": wording.of_rater(row, round.schema.parsed),
            "attention": row.flagged,
            "row": row,
            "page": _page(request, layout.pairs_of(row), 20),
            "checks": check_results.by_rater(round).get(rater),
        }
    return render(request, "quality/rater.html", context)


@project_view()
def questions(request: Request, project: Project, pk: int) -> HttpResponse:
    round, report, context = _frame(request, project, pk)
    if report:
        schema = round.schema.parsed
        context |= {
            "sentence": wording.of_questions(report, schema),
            "attention": wording.weak_questions(report),
            "questions": [layout.question_pictures(one, schema) for one in report.content["questions"]],
        }
    return render(request, "quality/questions.html", context)


@project_view()
def gold_rule(request: Request, project: Project, pk: int) -> HttpResponse:
    if request.method == "POST":
        round = round_of(project, pk)
        try:
            if "refit" in request.POST:
                rules.refit(round, request.user)
            elif not rules.choose(round, request.POST.get("rule", ""), "hints" in request.POST, request.user):
                messages.info(request, "Nothing has changed.")
        except InputError as error:
            messages.error(request, str(error))
        return redirect(request.path)
    round, report, context = _frame(request, project, pk)
    job = rules.job_of(round)
    context |= {
        "rules": Round.Rule.choices,
        "why_not": "" if rules.uses_fit(round) else rules.why_not(round),
        "fit_job": job if job and job.state != State.DONE else None,
        "outdated": estimates.is_outdated(round.pk),
    }
    if report:
        context |= _differences(request, round, report, Difference.Kind.AGGREGATORS)
        context["sentence"] = wording.of_aggregators(report)
        context["rows"] = layout.second_opinions(context["page"], round.schema.parsed)
        context["names"] = list(dict.fromkeys(one["question"] for one in report.content["aggregators"]))
    return render(request, "quality/gold_rule.html", context)


@project_view()
def translations(request: Request, project: Project, pk: int) -> HttpResponse:
    round, report, context = _frame(request, project, pk)
    if report:
        context |= _differences(request, round, report, Difference.Kind.TRANSLATIONS)
        context |= {
            "sentence": wording.of_translations(report, round),
            "attention": any(one["differ"] for one in report.content["translations"]),
            "rows": layout.translations(context["page"], round.schema.parsed),
            "names": [one["question"] for one in report.content["translations"]],
        }
    return render(request, "quality/translations.html", context)

"""A round's stored quality report, and the job that computes it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from annotator.agreement.stored import inputs
from annotator.models import Difference, QualityReport, RaterQuality, Round
from annotator.quality import differences, figures, reading
from counterscope import measures
from counterscope.core.bulk import paced
from counterscope.core.jobs import control
from counterscope.core.jobs.kinds import job_kind
from counterscope.core.jobs.leases import Work
from counterscope.core.models import Job, User
from counterscope.errors import Conflict

KIND = "quality"
Data = dict[str, Any]


def latest(round: Round) -> QualityReport | None:
    return round.quality_reports.filter(finished=True).order_by("pk").last()


def report_of(round: Round) -> QualityReport:
    if report := latest(round):
        return report
    raise Conflict(
        "The figures have not been computed yet. Open the round's Quality page, or POST to its quality/.",
        code="not_computed",
    )


def raters_of(report: QualityReport) -> QuerySet[RaterQuality]:
    return report.raters.select_related("rater").defer("detail").order_by("pk")


def differences_of(report: QualityReport, kind: str, question: str = "") -> QuerySet[Difference]:
    found = report.differences.filter(kind=kind).order_by("pk")
    return found.filter(question=question) if question else found


def latest_job(round: Round) -> Job | None:
    return round.project.jobs.filter(kind=KIND, params__round=round.pk).order_by("pk").last()


def request_report(round: Round, by: User | None) -> Job:
    if (job := latest_job(round)) and job.active:
        return job
    url, title = reverse("quality", args=[round.project.slug, round.pk]), f"Quality in “{round.name}”"
    return control.submit(KIND, title, project=round.project, by=by, params={"round": round.pk}, url=url)


def _of_raters(round: Round) -> tuple[Data, list[RaterQuality]]:
    campaign = reading.campaign_of(round)
    measured = [figures.of_question(name, sheet.panel) for name, sheet in campaign.sheets.items()]
    screening, flags = measures.screen(campaign.sheets), defaultdict(list)
    for flag in sorted(screening.flags, key=lambda flag: -flag.size):
        flags[flag.rater].append({key: value for key, value in asdict(flag).items() if key != "rater"})
    rows = []
    for at, whole in enumerate(figures.over_all_questions(campaign)):
        own = [one for _, each in measured if (one := each[at])]
        gains = [
            {key: one[key] for key in ("question", "alpha", "alpha_without")}
            for one in own
            if None not in (one["alpha"], one["alpha_without"])
        ]
        detail = {"questions": own, "drift": whole.pop("drift")}
        summary = whole | {
            "tested": at in screening.tested,
            "flags": flags[at],
            "largest_gain": max(gains, key=lambda one: one["alpha_without"] - one["alpha"], default=None),
        }
        rows.append(
            RaterQuality(
                rater_id=campaign.rater_ids[at], flagged=bool(flags[at]), summary=summary, detail=detail
            )
        )
    rows.sort(key=_attention)
    timed = campaign.seconds[np.isfinite(campaign.seconds)]
    return {
        "raters": len(rows),
        "tested": len(screening.tested),
        "flagged": sum(row.flagged for row in rows),
        "answers": len(campaign.seconds),
        "timed": len(timed),
        "seconds": float(np.median(timed)) if len(timed) else None,
        "points": [[one.summary["answers"], one.summary["agreement"], one.flagged] for one in rows],
        "questions": [question for question, _ in measured],
    }, rows


def _attention(row: RaterQuality) -> tuple[bool, bool, float, int]:
    agreement = row.summary["agreement"]
    return not row.flagged, not row.summary["tested"], 2 if agreement is None else agreement, row.rater_id


def _write(work: Work, report: QualityReport, rows: Iterable[Any], size: int) -> None:
    for batch in paced(rows, size):
        for row in batch:
            row.report = report
        with work.commit():
            type(batch[0]).objects.bulk_create(batch)


@job_kind(KIND)
def compute(work: Work) -> None:
    round = Round.objects.select_related("schema", "project").get(pk=work.params["round"])
    # Noted first, so that an answer given meanwhile makes the report stale.
    basis = inputs(round)
    content, raters = _of_raters(round)
    with work.commit():
        report = QualityReport.objects.create(round=round, inputs=basis, content={})
    content |= {"aggregators": [], "translations": []}
    _write(work, report, raters, 50)
    _write(work, report, differences.of_aggregators(round, content["aggregators"]), 500)
    _write(work, report, differences.of_translations(round, content["translations"]), 500)
    with work.commit():
        report.content, report.finished, report.created_at = content, True, timezone.now()
        report.save()
    for earlier in round.quality_reports.filter(pk__lt=report.pk):
        for ids in paced(list(earlier.differences.values_list("pk", flat=True))):
            with work.commit():
                Difference.objects.filter(pk__in=ids).delete()
        with work.commit():
            earlier.delete()

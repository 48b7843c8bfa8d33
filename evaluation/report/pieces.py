"""A report cut into what one request needs. Its job does that, since laying it out can take seconds."""

import json

from django.template.loader import render_to_string

from evaluation.models import ReportPiece, StudyReport
from evaluation.report import layout
from evaluation.report.layout import findings
from evaluation.report.layout.parts import Sheet

PAGE, SUMMARY = "page", "summary"


def block(key: str) -> str:
    return f"block {key}"


def table(name: str) -> str:
    return f"table {name}"


def cut(report: StudyReport) -> dict[str, str]:
    """The page's body and each block as HTML, and a summary and each table as JSON."""
    content = report.content
    sections, tables = layout.sections(content), content["tables"]
    page = {"report": content, "sections": sections, "stored": report, "slug": report.project.slug}
    summary = content | {
        "findings": findings.section(Sheet(content)).paragraphs,
        "tables": {name: len(rows) for name, rows in tables.items()},
    }
    parts = (part for section in sections for part in section.blocks)
    return {
        PAGE: render_to_string("report/body.html", page),
        SUMMARY: json.dumps(summary),
        **{block(part.key): render_to_string("report/block.html", {"part": part}) for part in parts},
        **{table(name): json.dumps(rows) for name, rows in tables.items()},
    }


def keep(report: StudyReport, pieces: dict[str, str]) -> None:
    report.pieces.all().delete()
    ReportPiece.objects.bulk_create(
        ReportPiece(report=report, key=k, text=text) for k, text in pieces.items()
    )


def read(report: StudyReport, key: str) -> str:
    """Empty if it has no such piece. A report that an earlier version stored is cut here."""
    text = report.pieces.filter(key=key).values_list("text", flat=True).first()
    return cut(report).get(key, "") if text is None and not report.pieces.exists() else text or ""

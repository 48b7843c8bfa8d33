import json
from functools import cached_property
from typing import Any

from django.db import models
from django.utils import timezone

from counterscope.core.models import Project


class StudyReport(models.Model):
    """A project's report as last computed."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    inputs = models.CharField(max_length=20)
    # Not a JSONField, since PostgreSQL would reorder the keys.
    content_json = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Report of project {self.project_id}"

    @property
    def version(self) -> str:
        return f"{self.created_at.timestamp():.6f}"

    @cached_property
    def content(self) -> dict[str, Any]:
        return json.loads(self.content_json)


class ReportPiece(models.Model):
    """Some of a report, ready to send; see `report.pieces`."""

    report = models.ForeignKey(StudyReport, models.CASCADE, related_name="pieces", db_index=False)
    key = models.TextField()
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["report", "key"], name="each_report_piece_once")]

    def __str__(self) -> str:
        return self.key

"""Figures that a job computed and stored."""

import json
from functools import cached_property
from typing import Any

from django.db import models
from django.utils import timezone

from annotator.models.rounds import (
    Round,
)
from counterscope.core.models import Job, Project


class AgreementReport(models.Model):
    round = models.OneToOneField(Round, models.CASCADE, related_name="report")
    inputs = models.CharField(max_length=20)
    # Not a JSONField, since PostgreSQL would reorder the keys, and with them the labels.
    content_json = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Agreement in round {self.round_id}"

    @cached_property
    def content(self) -> dict[str, Any]:
        return json.loads(self.content_json)


class StoredCount(models.Model):
    """What a job last counted for a large project's page. Only `counts` reads it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=20, help_text="A fingerprint of what is counted.")
    value_json = models.TextField(blank=True)
    counted_at = models.DateTimeField(null=True, help_text="When the count began; None until there is one.")
    due_at = models.DateTimeField(default=timezone.now, help_text="From when a reader has it counted again.")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_count_per_key")]

    def __str__(self) -> str:
        return f"Count {self.key}"

"""Frozen copies of a project's gold, to publish."""

from django.db import models
from django.utils import timezone

from counterscope.core.models import Job, Project


class Release(models.Model):
    """A finished release. Neither the row nor its archive is ever changed."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="releases", db_index=False)
    name = models.CharField(max_length=60)
    stored = models.CharField(max_length=200, help_text="The archive's name in the storage.")
    sha256 = models.CharField(max_length=64)
    size = models.PositiveBigIntegerField()
    summary = models.JSONField(help_text="The archive's release.json: what it holds, and how it was made.")
    job = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="release_name")]

    def __str__(self) -> str:
        return self.name

"""What raters are asked and told."""

from typing import TYPE_CHECKING

from django.db import models
from django.utils import timezone

from annotator import schema_files
from annotator.schemas import Schema
from counterscope.core.digests import fingerprint
from counterscope.core.models import Project, User

if TYPE_CHECKING:
    from annotator.models.rounds import Round


class SchemaVersion(models.Model):
    """A schema's YAML. A row that is in use never changes, so a round's questions are frozen."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="schemas")
    name = models.CharField(max_length=60)
    version = models.PositiveIntegerField()
    source = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name", "version"], name="schema_version")]

    def __str__(self) -> str:
        return f"{self.name}, version {self.version}"

    @property
    def parsed(self) -> Schema:
        return schema_files.parse(self.source)

    @property
    def digest(self) -> str:
        return fingerprint(self.source)


class Guidelines(models.Model):
    """One version of a schema's guidelines, in all languages. Rows are never changed."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="guidelines")
    schema_name = models.CharField(max_length=60)
    version = models.PositiveIntegerField()
    texts = models.JSONField(default=dict, help_text="Markdown by language.")
    note = models.CharField(max_length=200, blank=True)
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "schema_name", "version"], name="guidelines_version")
        ]

    def __str__(self) -> str:
        return f"Guidelines for {self.schema_name}, version {self.version}"

    @property
    def used_in(self) -> list["Round"]:
        """Without the hidden rounds of checks."""
        return [round for round in self.rounds.all() if round.kind != round.Kind.CHECKS]

from django.db import models
from django.utils import timezone

from annotator.models import Guidelines, Rater, SchemaVersion
from counterscope.core.models import Project
from generation.models import Output


class Judge(models.Model):
    """A model rater with one way of asking it."""

    class Method(models.TextChoices):
        PROBABILITIES = "probabilities"
        JSON = "json"

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    rater = models.ForeignKey(Rater, models.PROTECT, related_name="+")
    model = models.CharField(max_length=500)
    method = models.CharField(max_length=20, choices=Method)
    schema = models.ForeignKey(SchemaVersion, models.PROTECT, related_name="+")
    guidelines = models.ForeignKey(Guidelines, models.PROTECT, related_name="+")
    revision = models.TextField(blank=True)
    settings = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.model


class Judgement(models.Model):
    """A judge's scores for one reply. An answer that could not be read has none."""

    judge = models.ForeignKey(Judge, models.CASCADE, related_name="judgements", db_index=False)
    output = models.ForeignKey(Output, models.CASCADE, related_name="+")
    values = models.JSONField(default=dict)
    failed = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["judge", "output"], name="one_judgement_per_reply")]

    def __str__(self) -> str:
        return f"Judgement {self.pk}"

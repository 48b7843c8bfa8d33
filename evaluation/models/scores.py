from django.db import models

from counterscope.core.models import Project
from generation.models import Output


class Scorer(models.Model):
    """What computed some scores: the variant, model, revision and settings. Rows are never changed."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=20)
    signature = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "digest"], name="each_scorer_once")]

    def __str__(self) -> str:
        return self.digest


class Score(models.Model):
    output = models.ForeignKey(Output, models.CASCADE, related_name="+", db_index=False)
    metric = models.CharField(max_length=40)
    value = models.FloatField(null=True)
    scorer = models.ForeignKey(Scorer, models.CASCADE, related_name="scores")
    inputs = models.CharField(max_length=20, help_text="The fingerprint of the texts that it compared.")

    def __str__(self) -> str:
        return f"{self.metric} = {self.value}"

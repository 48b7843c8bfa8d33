from django.db import models

from counterscope.core.models import Project


class Scorer(models.Model):
    """What computed some scores: the variant, model, revision and settings. Only its dates ever change."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    kind = models.CharField(max_length=20)
    digest = models.CharField(max_length=20)
    signature = models.JSONField()
    started_for = models.DateTimeField(help_text="When the latest job that it worked on was asked for.")
    finished_for = models.DateTimeField(null=True, help_text="The same, of the jobs that it saw to the end.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "digest"], name="each_scorer_once")]

    def __str__(self) -> str:
        return self.digest


class Score(models.Model):
    """A scorer's result for two texts. It belongs to every output that has those texts, and to no other."""

    scorer = models.ForeignKey(Scorer, models.CASCADE, related_name="scores", db_index=False)
    inputs = models.CharField(max_length=20, help_text="The fingerprint of the texts that it compared.")
    values = models.JSONField(help_text="A number for each of the scorer's metrics.")
    truncated = models.BooleanField(default=False, help_text="A text was longer than the model can read.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["scorer", "inputs"], name="each_score_once")]

    def __str__(self) -> str:
        return f"Score {self.pk}"

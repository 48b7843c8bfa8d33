from django.db import models

from annotator.models import Candidate, Round
from generation.models import Output


class Study(models.Model):
    """A round in which evaluators compare one model's replies across conditions."""

    round = models.OneToOneField(Round, models.CASCADE, related_name="study")
    model = models.CharField(max_length=500)
    conditions = models.JSONField()

    def __str__(self) -> str:
        return self.round.name


class Reply(models.Model):
    """Ties a candidate to the output that it shows. Nothing that a rater loads reads this table."""

    candidate = models.OneToOneField(Candidate, models.CASCADE, related_name="reply")
    output = models.ForeignKey(Output, models.PROTECT, related_name="+")

    def __str__(self) -> str:
        return f"Reply {self.pk}"

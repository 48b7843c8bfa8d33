from django.db import models

from annotator.models import Candidate, Round
from generation.models import Output


class Study(models.Model):
    """A round in which evaluators compare one model's replies across conditions."""

    # The label of the human-written reply. It comes last in `conditions`, and has no Reply.
    REFERENCE = "reference"

    class Design(models.TextChoices):
        RATINGS = "ratings", "Ratings with a best pick"
        RANKING = "ranking", "First and second choice"
        PAIRS = "pairs", "Pairs"

    round = models.OneToOneField(Round, models.CASCADE, related_name="study")
    model = models.CharField(max_length=500)
    conditions = models.JSONField()
    design = models.CharField(max_length=12, choices=Design, default=Design.RATINGS)
    sample = models.JSONField(default=dict, help_text="The sample's counts, as shown before it opened.")
    detectable = models.JSONField(default=dict, help_text="The smallest difference that its size can detect.")

    def __str__(self) -> str:
        return self.round.name

    @property
    def imported_from(self) -> str:
        """The file, for a study that ran elsewhere. Its `sample` has that in place of counts."""
        return self.sample.get("file", "")


class Reply(models.Model):
    """Ties a candidate to the output that it shows. Nothing that a rater loads reads this table."""

    candidate = models.OneToOneField(Candidate, models.CASCADE, related_name="reply")
    output = models.ForeignKey(Output, models.PROTECT, related_name="+")

    def __str__(self) -> str:
        return f"Reply {self.pk}"

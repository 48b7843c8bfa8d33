"""What their votes come to."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotator.models.rounds import Rater, Round, Task
from counterscope.core.digests import fingerprint


class Decision(models.Model):
    """An adjudicator's ruling. The latest for a question holds, and the earlier ones stay."""

    task = models.ForeignKey(Task, models.PROTECT, related_name="decisions")
    question = models.CharField(max_length=40)
    value = models.JSONField(null=True)
    rater = models.ForeignKey(Rater, models.PROTECT, related_name="decisions")
    reason = models.TextField(blank=True)
    basis = models.CharField(max_length=20, help_text="A fingerprint of the text and votes that it saw.")
    hinted = models.BooleanField(default=False, db_default=False, help_text="Made with a hint in view.")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.question} = {self.value}"


class Gold(models.Model):
    """A question's outcome on a decided task. Derived from votes and decisions by `gold.settle`."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="gold")
    task = models.ForeignKey(Task, models.CASCADE, related_name="gold", db_index=False)
    question = models.CharField(max_length=40)
    value = models.JSONField(null=True)
    source = models.CharField(max_length=12, blank=True, help_text="Empty where it does not apply.")
    votes = models.PositiveSmallIntegerField()
    decision = models.ForeignKey(Decision, models.PROTECT, null=True, related_name="+", db_index=False)
    basis = models.CharField(max_length=20)
    stale = models.BooleanField(default=False)
    queued = models.BooleanField(default=False, help_text="It waits for an adjudicator.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "question"], name="one_gold_per_question")]
        indexes = [
            models.Index(fields=["round", "task"], condition=Q(queued=True), name="to_adjudicate"),
            models.Index(fields=["round", "decision"], condition=Q(decision__isnull=False), name="rulings"),
        ]

    def __str__(self) -> str:
        return f"{self.question} = {self.value}"

    @property
    def version(self) -> str:
        """Changes with the text, the votes and the ruling."""
        return fingerprint(self.basis, self.decision_id)

"""What jobs find out about a round's raters, and what Dawid–Skene and MACE make of its votes."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotator.models.rounds import Rater, Round, Task
from counterscope.core.models import Job


class QualityReport(models.Model):
    """Hidden until all its rows are written. It holds raters' ids, and never their names."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="quality_reports")
    inputs = models.CharField(max_length=20)
    content = models.JSONField()
    finished = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Quality in round {self.round_id}"


class RaterQuality(models.Model):
    """In the order of the list of raters: those who need attention first."""

    report = models.ForeignKey(QualityReport, models.CASCADE, related_name="raters")
    rater = models.ForeignKey(Rater, models.CASCADE, related_name="+")
    flagged = models.BooleanField()
    summary = models.JSONField()
    detail = models.JSONField()

    def __str__(self) -> str:
        return f"Quality of rater {self.rater_id}"


class Difference(models.Model):
    """A question on which translations differ in their gold, or an aggregator differs from the majority."""

    class Kind(models.TextChoices):
        TRANSLATIONS = "translations"
        AGGREGATORS = "aggregators"

    report = models.ForeignKey(QualityReport, models.CASCADE, related_name="differences", db_index=False)
    kind = models.CharField(max_length=12, choices=Kind)
    question = models.CharField(max_length=40)
    tasks = models.JSONField(help_text="Their ids.")
    values = models.JSONField(help_text="The gold of each task, or the answer by each rule.")

    class Meta:
        indexes = [
            models.Index(fields=["report", "kind", "id"], name="differences_in_order"),
            models.Index(fields=["report", "kind", "question", "id"], name="differences_by_question"),
        ]

    def __str__(self) -> str:
        return f"Difference on {self.question}"


class Fit(models.Model):
    """The state of a round's estimates."""

    round = models.OneToOneField(Round, models.CASCADE, related_name="fit")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    finished_at = models.DateTimeField(null=True, help_text="None until the job has reached every task.")

    def __str__(self) -> str:
        return f"Fit of round {self.round_id}"


class Estimate(models.Model):
    """The aggregators' answers on a task. Whatever writes one holds the task's lock."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="estimates")
    task = models.OneToOneField(Task, models.CASCADE, related_name="+")
    basis = models.CharField(max_length=20, help_text="A fingerprint of the votes that were fitted.")
    values = models.JSONField(default=dict, help_text="By method and question: a value and its probability.")
    outdated = models.BooleanField(default=False, help_text="The task has changed, so the whole fit is old.")

    class Meta:
        indexes = [models.Index(fields=["round"], condition=Q(outdated=True), name="outdated_estimates")]

    def __str__(self) -> str:
        return f"Estimate for task {self.task_id}"

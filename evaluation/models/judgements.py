from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotator.models import Guidelines, Rater, SchemaVersion
from counterscope.core.digests import fingerprint
from counterscope.core.models import Project
from generation.models import Output


class Judge(models.Model):
    """A model rater with one way of asking it. Another revision, method or rubric makes another judge."""

    # In place of a method, since it is none that a run can choose.
    IMPORTED = "imported"

    class Method(models.TextChoices):
        PROBABILITIES = "probabilities"
        JSON = "json", "JSON"

    class Seat(models.TextChoices):
        ON = "on"
        OFF = "off"
        # It joins with its first answer, so that a model that cannot load displaces nobody.
        WAITING = "waiting"

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    rater = models.ForeignKey(Rater, models.PROTECT, related_name="+")
    model = models.CharField(max_length=500)
    method = models.CharField(max_length=20, choices=Method)
    schema = models.ForeignKey(SchemaVersion, models.PROTECT, related_name="+")
    guidelines = models.ForeignKey(Guidelines, models.PROTECT, related_name="+")
    rubric = models.JSONField(default=dict, help_text="The prompt's words and the scales, frozen.")
    settings = models.JSONField(default=dict)
    identity = models.JSONField(default=list, help_text="What the model's name stood for.")
    revision = models.TextField(blank=True, help_text="Set by its first answer.")
    changed_to = models.TextField(blank=True, help_text="Another revision that a worker has since met.")
    notes = models.JSONField(default=list, help_text="What the engine said of how it ran.")
    seat = models.CharField(max_length=10, choices=Seat, default=Seat.ON)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project", "model"], condition=Q(seat="on"), name="on_the_panel_once"
            )
        ]

    def __str__(self) -> str:
        return self.model

    @property
    def imported_from(self) -> str:
        """The file, for a judge that ran elsewhere. It has no rubric, and is never asked."""
        return self.settings.get("file", "") if self.method == self.IMPORTED else ""


class Judgement(models.Model):
    """A judge's scores for every output with one message and one reply. A failed answer has none."""

    judge = models.ForeignKey(Judge, models.CASCADE, related_name="judgements", db_index=False)
    key = models.CharField(max_length=20, help_text="See `key_of`.")
    output = models.ForeignKey(Output, models.CASCADE, related_name="+", help_text="The one that was read.")
    values = models.JSONField(default=dict)
    failed = models.BooleanField(default=False)
    fault = models.TextField(blank=True, help_text="Why the last answer could not be read.")
    raw = models.TextField(blank=True, help_text="The last answer's text.")
    attempts = models.PositiveSmallIntegerField(default=1)
    mass = models.FloatField(null=True, help_text="The probability on the digits, on the worst scale.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["judge", "key"], name="one_judgement_per_reply")]
        indexes = [models.Index(fields=["judge", "id"], condition=Q(failed=True), name="failed_judgements")]

    def __str__(self) -> str:
        return f"Judgement {self.pk}"

    @staticmethod
    def key_of(message: str, reply: str) -> str:
        """All that a judge sees of an output, so identical replies are judged once."""
        return fingerprint(message, reply)

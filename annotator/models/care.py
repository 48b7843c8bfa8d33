"""What raters are told before they start, and what they say about themselves."""

from django.db import models
from django.utils import timezone

from annotator.models.rounds import Rater
from counterscope.core.models import Project, User


class ConsentText(models.Model):
    """One version of a project's consent text and content warning. Rows are never changed."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="consent_texts", db_index=False)
    version = models.PositiveIntegerField()
    texts = models.JSONField(help_text="By language: the `consent` and the `warning`, in Markdown.")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "version"], name="consent_version")]

    def __str__(self) -> str:
        return f"Consent text, version {self.version}"


class Consent(models.Model):
    """A person's yes or no to a version. The latest holds, and the earlier ones stay."""

    rater = models.ForeignKey(Rater, models.CASCADE, related_name="consents")
    text = models.ForeignKey(ConsentText, models.PROTECT, related_name="consents")
    language = models.CharField(max_length=12, help_text="The one that they read it in.")
    agreed = models.BooleanField()
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Consent {self.pk}"


class CareTexts(models.Model):
    """Apart from the project's row, which is read for every answer."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    support = models.JSONField(default=dict, help_text="Markdown by language.")
    questions = models.JSONField(default=list, help_text="The optional demographic questions.")

    def __str__(self) -> str:
        return f"Texts of project {self.project_id}"


class Preferences(models.Model):
    rater = models.OneToOneField(Rater, models.CASCADE, related_name="preferences")
    blur = models.BooleanField(default=False)
    avoided = models.JSONField(default=list, help_text="The target groups that they have opted out of.")

    def __str__(self) -> str:
        return f"Preferences of rater {self.rater_id}"


class Demographics(models.Model):
    rater = models.OneToOneField(Rater, models.CASCADE, related_name="demographics")
    answers = models.JSONField(help_text="By the question's name.")

    def __str__(self) -> str:
        return f"Demographics of rater {self.rater_id}"

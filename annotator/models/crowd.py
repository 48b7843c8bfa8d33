"""Public links to a round, and the people who come by them."""

import secrets

from django.db import models
from django.urls import reverse
from django.utils import timezone

from annotator.models.rounds import Rater, Round


def new_key() -> str:
    return secrets.token_urlsafe(16)


class PublicLink(models.Model):
    round = models.ForeignKey(Round, models.CASCADE, related_name="public_links")
    key = models.CharField(max_length=40, unique=True, default=new_key)
    id_parameter = models.CharField(max_length=40, default="PROLIFIC_PID")
    languages = models.JSONField(default=list, help_text="Empty means every language of the round.")
    quota = models.PositiveIntegerField(help_text="The answers asked of each person.")
    most_participants = models.PositiveIntegerField()
    completion_code = models.CharField(max_length=64)
    return_url = models.CharField(max_length=500, blank=True)
    screened_out_code = models.CharField(max_length=64, blank=True)
    closed = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"public link {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("public_link", args=[self.round.project.slug, self.round_id, self.pk])

    @property
    def spoken(self) -> list[str]:
        return self.languages or self.round.languages


class Participant(models.Model):
    """Their rater's account is switched off and holds no role, so nobody can sign in to it."""

    class Outcome(models.TextChoices):
        WORKING = "working", "at work"
        COMPLETE = "complete"
        CUT_SHORT = "cut_short", "cut short"
        NO_TASKS = "no_tasks", "found no tasks"
        FAILED = "failed", "failed the training"
        DECLINED = "declined", "declined consent"

    link = models.ForeignKey(PublicLink, models.CASCADE, related_name="participants")
    rater = models.OneToOneField(Rater, models.CASCADE, related_name="participant")
    external_id = models.CharField(max_length=128)
    study_id = models.CharField(max_length=128, blank=True)
    session_id = models.CharField(max_length=128, blank=True)
    browsers = models.PositiveIntegerField(default=1, help_text="How many have come with this id.")
    outcome = models.CharField(max_length=12, choices=Outcome, default=Outcome.WORKING)
    code = models.CharField(max_length=64, blank=True, help_text="The one that they were shown.")
    started_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["external_id", "link"], name="one_participant_per_id")]

    def __str__(self) -> str:
        return f"Participant {self.pk}"

    @property
    def finished(self) -> bool:
        """They have their completion code. Every other outcome can still change."""
        return self.outcome in (self.Outcome.COMPLETE, self.Outcome.CUT_SHORT)

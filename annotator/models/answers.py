"""What raters said."""

from typing import Any

from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from annotator.models.instructions import Guidelines
from annotator.models.rounds import Candidate, Rater, Round, Task


class Assignment(models.Model):
    """A rater's claim on a task, and their latest answer to it."""

    class State(models.TextChoices):
        OPEN = "open"
        ANSWERED = "answered"
        SKIPPED = "skipped"
        EXPIRED = "expired"
        SURPLUS = "surplus"
        LEFT_OUT = "left_out"

    WITH_AN_ANSWER = (State.ANSWERED.value, State.SURPLUS.value, State.LEFT_OUT.value)

    round = models.ForeignKey(Round, models.PROTECT, related_name="assignments", db_index=False)
    task = models.ForeignKey(Task, models.PROTECT, related_name="assignments", db_index=False)
    rater = models.ForeignKey(Rater, models.PROTECT, related_name="assignments")
    state = models.CharField(max_length=10, choices=State)
    slot = models.PositiveSmallIntegerField(null=True)
    overlap = models.PositiveSmallIntegerField(help_text="The task's, copied so that a check can see it.")
    order = models.JSONField(default=list, help_text="The ids of the candidates, as this rater sees them.")
    leased_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(null=True)
    done_at = models.DateTimeField(null=True, help_text="When it was first answered or skipped.")
    revision = models.PositiveIntegerField(default=0)
    values = models.JSONField(default=dict)
    comment = models.TextField(blank=True)
    flagged = models.BooleanField(default=False)
    text_digest = models.CharField(max_length=20)
    guidelines = models.ForeignKey(Guidelines, models.PROTECT, related_name="+", db_index=False)
    suggested = models.JSONField(null=True, help_text="The models' labels that were shown with it, if any.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["task", "rater"], name="one_slot_per_rater"),
            models.UniqueConstraint(fields=["task", "slot"], name="one_rater_per_slot"),
            models.UniqueConstraint(fields=["round", "rater"], condition=Q(state="open"), name="one_lease"),
            models.CheckConstraint(
                condition=Q(state__in=["open", "answered"], slot__isnull=False, slot__lt=F("overlap"))
                | Q(state__in=["skipped", "expired", "surplus", "left_out"], slot=None),
                name="slot_within_overlap",
            ),
        ]
        indexes = [
            models.Index(fields=["round", "expires_at"], condition=Q(state="open"), name="leases"),
            models.Index(fields=["round", "rater", "done_at"], name="history"),
            # An ordinary answer is in none of these, so they cost it no write.
            models.Index(fields=["round", "task"], condition=Q(flagged=True), name="flags"),
            models.Index(fields=["round", "task"], condition=~Q(comment=""), name="comments"),
            models.Index(fields=["round", "task"], condition=Q(state="skipped"), name="skips"),
            models.Index(fields=["round", "task"], condition=Q(suggested__isnull=False), name="suggestions"),
        ]

    def __str__(self) -> str:
        return f"Assignment {self.pk}"

    @property
    def counted(self) -> bool:
        return self.state == self.State.ANSWERED

    @property
    def has_answer(self) -> bool:
        return self.state in self.WITH_AN_ANSWER

    def as_revision(self, **more: Any) -> "Revision":
        fields = ("values", "comment", "flagged", "text_digest", "guidelines_id")
        copied = {name: getattr(self, name) for name in fields}
        return Revision(assignment=self, number=self.revision, **copied, **more)


class Revision(models.Model):
    """Every answer and skip as it was sent."""

    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="revisions", db_index=False)
    number = models.PositiveIntegerField()
    skipped = models.BooleanField(default=False)
    values = models.JSONField()
    comment = models.TextField(blank=True)
    flagged = models.BooleanField(default=False)
    text_digest = models.CharField(max_length=20)
    guidelines = models.ForeignKey(Guidelines, models.PROTECT, related_name="+", db_index=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["assignment", "number"], name="revision_number")]

    def __str__(self) -> str:
        return f"Revision {self.number}"


class Vote(models.Model):
    """A rater's current value for one question. A pick or a ranking holds candidates' labels."""

    task = models.ForeignKey(Task, models.PROTECT, related_name="votes")
    rater = models.ForeignKey(Rater, models.PROTECT, related_name="votes", db_index=False)
    candidate = models.ForeignKey(Candidate, models.PROTECT, null=True, related_name="votes", db_index=False)
    question = models.CharField(max_length=40)
    value = models.JSONField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["task", "rater", "question"], condition=Q(candidate=None), name="one_vote_per_item"
            ),
            models.UniqueConstraint(
                fields=["candidate", "rater", "question"],
                condition=Q(candidate__isnull=False),
                name="one_vote_per_candidate",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.question} = {self.value}"

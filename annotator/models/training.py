"""Items with a known answer, and how people did on them."""

from django.db import models
from django.utils import timezone

from annotator.models.answers import Assignment
from annotator.models.instructions import SchemaVersion
from annotator.models.items import Item
from annotator.models.rounds import Rater, Round, Task
from counterscope.core.models import Project


class KnownItem(models.Model):
    """A text with its right answer. It is a copy, and never one of the project's items."""

    class Use(models.TextChoices):
        TRAINING = "training", "Training item"
        CHECK = "check", "Hidden check"
        ATTENTION = "attention", "Attention check"

    project = models.ForeignKey(Project, models.CASCADE, related_name="known_items", db_index=False)
    schema = models.ForeignKey(SchemaVersion, models.CASCADE, related_name="+")
    use = models.CharField(max_length=12, choices=Use)
    item = models.ForeignKey(Item, models.SET_NULL, null=True, related_name="+", help_text="Copied from.")
    language = models.CharField(max_length=12)
    shown = models.JSONField(help_text="The key, the text and the other fields that an item has.")
    replies = models.JSONField(default=list, help_text="For a study, in the order in which they are shown.")
    twin_key = models.CharField(max_length=20)
    digest = models.CharField(max_length=20, help_text="Of the schema's name, language, text and replies.")
    values = models.JSONField()
    tolerance = models.PositiveSmallIntegerField(default=0, help_text="How far off a scale may be.")
    explanation = models.TextField(blank=True)
    retired = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project", "digest"], condition=models.Q(retired=False), name="known_once"
            )
        ]
        indexes = [models.Index(fields=["project", "id"], name="known_in_order")]

    def __str__(self) -> str:
        return f"Known item {self.pk}"

    @property
    def text(self) -> str:
        return self.shown["text"]


class Posed(models.Model):
    """The known item that a task of a training round, or of a round's checks, puts to its raters."""

    task = models.OneToOneField(Task, models.CASCADE, related_name="posed")
    known = models.ForeignKey(KnownItem, models.CASCADE, related_name="posed")
    attempt = models.PositiveSmallIntegerField(default=1, help_text="Each try has tasks of its own.")

    def __str__(self) -> str:
        return f"Known item {self.known_id} as task {self.task_id}"


class Mark(models.Model):
    """How many of the known item's questions an answer got right."""

    assignment = models.OneToOneField(Assignment, models.CASCADE, related_name="mark")
    right = models.PositiveSmallIntegerField()
    asked = models.PositiveSmallIntegerField()

    def __str__(self) -> str:
        return f"{self.right} of {self.asked}"


class Training(models.Model):
    round = models.OneToOneField(Round, models.CASCADE, related_name="training")
    pass_mark = models.PositiveSmallIntegerField(help_text="In percent of the marked questions.")
    tries = models.PositiveSmallIntegerField()

    def __str__(self) -> str:
        return f"Training in round {self.round_id}"


class Trainee(models.Model):
    round = models.ForeignKey(Round, models.CASCADE, related_name="trainees", db_index=False)
    rater = models.ForeignKey(Rater, models.CASCADE, related_name="+")
    attempt = models.PositiveSmallIntegerField(default=1)
    finished = models.BooleanField(default=False, help_text="Whether this try is over.")
    passed = models.BooleanField(default=False)
    let_in = models.BooleanField(default=False, help_text="By a lead, whatever the score.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["round", "rater"], name="one_trainee_per_rater")]

    def __str__(self) -> str:
        return f"Trainee {self.pk}"

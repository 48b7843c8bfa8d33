"""Trained extractors of implied statements, and what a model wrote for each item."""

import secrets

from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotator.models import Item
from counterscope.core.models import Job, Project


def new_folder() -> str:
    return f"extractors/{secrets.token_hex(12)}"


class ExtractorQuerySet(models.QuerySet["Extractor"]):
    def of(self, project: Project) -> "ExtractorQuerySet":
        """The project's own, and those made by command."""
        return self.filter(Q(project=project) | Q(project=None)).select_related("job").order_by("-pk")


class Extractor(models.Model):
    """One training run and its outcome. Its files are under `folder`, in the default storage."""

    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="extractors")
    name = models.CharField(max_length=60)
    job = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="+")
    source = models.CharField(max_length=300, help_text="Where its pairs came from.")
    notes = models.JSONField(default=list, help_text="What was assumed or left out in reading them.")
    inputs = models.CharField(max_length=20, help_text="A fingerprint of the pairs and the recipe.")
    recipe = models.JSONField()
    pairs = models.JSONField(help_text="The number of training pairs in each language.")
    steps = models.PositiveIntegerField()
    folder = models.CharField(max_length=100, default=new_folder)
    checkpoint = models.CharField(max_length=40, blank=True, help_text="The subfolder to resume from.")
    checkpoint_step = models.PositiveIntegerField(default=0)
    weights = models.CharField(max_length=40, blank=True, help_text="The subfolder with the finished model.")
    base_revision = models.CharField(max_length=100, blank=True)
    losses = models.JSONField(default=list, help_text="[step, mean loss since the point before] pairs.")
    held_out_losses = models.JSONField(default=list)
    scores = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)

    objects = ExtractorQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name"], name="extractor_name"),
            models.UniqueConstraint(fields=["name"], condition=Q(project=None), name="shared_extractor_name"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def ready(self) -> bool:
        return bool(self.weights)


class Extraction(models.Model):
    """The latest attempt at an item's statement. The item's own history keeps the earlier ones."""

    item = models.OneToOneField(Item, models.CASCADE, related_name="extraction")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    model = models.CharField(max_length=500)
    revision = models.CharField(max_length=500, blank=True)
    prompt = models.TextField(blank=True, help_text="Empty for a fine-tuned model, which gets the message.")
    reply = models.TextField(blank=True, help_text="As the model wrote it.")
    statement = models.TextField(blank=True, help_text="What went into the item; empty if unusable.")
    flags = models.JSONField(default=list)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.statement

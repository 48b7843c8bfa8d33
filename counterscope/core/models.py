from datetime import datetime, timedelta

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone


class User(AbstractUser):
    """An account. `is_superuser` marks an administrator, who may act as the lead of every project."""


class ProjectQuerySet(models.QuerySet["Project"]):
    def live(self) -> "ProjectQuerySet":
        return self.filter(deleted_at=None)

    def locked(self, pk: int) -> "Project":
        """Whoever else asks for it waits until this transaction ends. Labelling goes on."""
        return self.select_for_update(no_key=True).get(pk=pk)


class Project(models.Model):
    UNDO_FOR = timedelta(days=30)

    slug = models.SlugField(unique=True)
    name = models.CharField(max_length=120)
    languages = models.JSONField(default=list, help_text="The codes of the items' languages, sorted.")
    seed = models.PositiveIntegerField(default=0, help_text="Fixes the project's samples and orders.")
    protocol = models.CharField(max_length=60, blank=True, default="", db_default="")
    is_demo = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    deleted_at = models.DateTimeField(null=True, help_text="Set while it is hidden from everyone.")
    purging = models.BooleanField(default=False, db_default=False, help_text="Its erasure has begun.")
    # Here because the labelling loop reads them. 0 turns each off.
    consent_version = models.PositiveIntegerField(default=0, db_default=0, help_text="The one in force.")
    daily_cap = models.PositiveIntegerField(default=0, db_default=0)
    work_minutes = models.PositiveSmallIntegerField(default=0, db_default=0, help_text="Between breaks.")
    break_minutes = models.PositiveSmallIntegerField(default=15, db_default=15)

    objects = ProjectQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("home", args=[self.slug])

    @property
    def erased_from(self) -> datetime:
        assert self.deleted_at
        return self.deleted_at + self.UNDO_FOR

    @property
    def restorable(self) -> bool:
        return not self.purging and timezone.now() < self.erased_from


class Role(models.TextChoices):
    LEAD = "lead"
    ANNOTATOR = "annotator"
    ADJUDICATOR = "adjudicator"
    EVALUATOR = "evaluator"


class Membership(models.Model):
    """One role that a person holds in a project."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=20, choices=Role)
    languages = models.JSONField(default=list, help_text="Empty means every language.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user", "role"], name="one_row_per_role")]

    def __str__(self) -> str:
        return f"{self.user}, {self.role}"

    def covers(self, language: str) -> bool:
        return not self.languages or language in self.languages


class Link(models.Model):
    """A link that works once. Only a hash of its secret is stored."""

    class Purpose(models.TextChoices):
        SETUP = "setup", "create the first account"
        JOIN = "join", "join a project"
        PASSWORD = "password", "choose a password"

    purpose = models.CharField(max_length=20, choices=Purpose)
    digest = models.CharField(max_length=64, unique=True)
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="links")
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="links")
    roles = models.JSONField(default=dict, help_text="Each role that it grants, with its languages.")
    note = models.CharField(max_length=120, blank=True)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    expires_at = models.DateTimeField()
    used_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"Link to {self.get_purpose_display()}"


class Token(models.Model):
    """An API token. Only a hash of its secret is stored."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=120)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name


class PasswordTry(models.Model):
    """A recent password that was wrong, or is being checked. The name and the address are hashed."""

    account = models.CharField(max_length=64, db_index=True)
    address = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"Try at {self.at}"


class Event(models.Model):
    """An entry in the audit log of a project or, with none, of the site. Rows are never changed."""

    class Topic(models.TextChoices):
        ACCESS = "access", "Roles and access"
        EXCLUSIONS = "exclusions"
        ADJUDICATIONS = "adjudications"
        EXPORTS = "exports"
        DELETIONS = "deletions"

    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="events", db_index=False)
    topic = models.CharField(max_length=20, choices=Topic)
    actor = models.CharField(max_length=200)
    text = models.TextField()
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["project", "id"], name="events_in_order"),
            models.Index(fields=["project", "topic", "id"], name="events_by_topic"),
            models.Index(fields=["project", "actor", "id"], name="events_by_actor"),
            models.Index(fields=["project", "actor", "topic", "id"], name="events_by_both"),
        ]

    def __str__(self) -> str:
        return self.text


class State(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = (State.QUEUED, State.RUNNING)


class Job(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="jobs")
    kind = models.CharField(max_length=40)
    title = models.CharField(max_length=300)
    queue = models.CharField(max_length=10)
    params = models.JSONField(default=dict)
    result = models.JSONField(default=dict)
    url = models.CharField(max_length=300, blank=True, help_text="The page that shows its results.")
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    error = models.TextField(blank=True)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True, help_text="When work last began, after any resume.")
    done_at_start = models.PositiveIntegerField(default=0)
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.title

    @property
    def active(self) -> bool:
        return self.state in ACTIVE


class Chunk(models.Model):
    """A small piece of a job that is safe to run again."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="chunks")
    queue = models.CharField(max_length=10)
    payload = models.JSONField(default=dict)
    affinity = models.CharField(max_length=500, blank=True, help_text="The model that it needs.")
    size = models.PositiveIntegerField(default=1)
    done = models.PositiveIntegerField(default=0)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    attempt = models.PositiveIntegerField(default=0)
    deaths = models.PositiveSmallIntegerField(default=0, help_text="Leases that ran out.")
    worker = models.CharField(max_length=200, blank=True)
    lease_until = models.DateTimeField(null=True)
    error = models.TextField(blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["queue", "id"], condition=Q(state="queued"), name="chunks_to_claim"),
            models.Index(fields=["lease_until"], condition=Q(state="running"), name="chunks_on_lease"),
        ]

    def __str__(self) -> str:
        return f"Chunk {self.pk} of job {self.job_id}"


class Worker(models.Model):
    """A worker process, as last heard from."""

    name = models.CharField(max_length=200, unique=True)
    queue = models.CharField(max_length=10)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name

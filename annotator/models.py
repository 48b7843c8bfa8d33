import json
import secrets
from functools import cached_property
from typing import Any

from django.db import models
from django.db.models import F, Q
from django.urls import reverse
from django.utils import timezone

from annotator import schema_files
from annotator.schemas import Schema
from counterscope.core.digests import fingerprint
from counterscope.core.models import Job, Project, Role, User


class SchemaVersion(models.Model):
    """A schema's YAML. Rows are never changed, so a round's questions are frozen."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="schemas")
    name = models.CharField(max_length=60)
    version = models.PositiveIntegerField()
    source = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name", "version"], name="schema_version")]

    def __str__(self) -> str:
        return f"{self.name}, version {self.version}"

    @property
    def parsed(self) -> Schema:
        return schema_files.parse(self.source)


class Guidelines(models.Model):
    """One version of a schema's guidelines, in all languages. Rows are never changed."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="guidelines")
    schema_name = models.CharField(max_length=60)
    version = models.PositiveIntegerField()
    texts = models.JSONField(default=dict, help_text="Markdown by language.")
    note = models.CharField(max_length=200, blank=True)
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "schema_name", "version"], name="guidelines_version")
        ]

    def __str__(self) -> str:
        return f"Guidelines for {self.schema_name}, version {self.version}"


class Import(models.Model):
    """One import of items. They stay hidden until it is finished."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="imports")
    files = models.TextField()
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    finished = models.BooleanField(default=False)
    touched_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project"], condition=Q(finished=False), name="one_import_at_once"
            )
        ]

    def __str__(self) -> str:
        return self.files


class ItemQuerySet(models.QuerySet["Item"]):
    def of(self, project: Project) -> "ItemQuerySet":
        return self.filter(project=project, source__finished=True)


class Item(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    source = models.ForeignKey(Import, models.CASCADE, related_name="items")
    key = models.CharField(max_length=200, help_text="The id in the user's file.")
    language = models.CharField(max_length=12)
    text = models.TextField()
    original_text = models.TextField(blank=True, help_text="Set while the text is a rewrite.")
    twin_key = models.CharField(max_length=20, help_text="Shared by texts that differ in case or spacing.")
    parallel_id = models.CharField(max_length=200, blank=True)
    reference = models.TextField(blank=True)
    target = models.CharField(max_length=200, blank=True)
    implied_statement = models.TextField(blank=True)
    context = models.TextField(blank=True)
    split = models.CharField(max_length=200, blank=True)
    extra = models.JSONField(default=dict, help_text="The file's other columns.")

    objects = ItemQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key", "language"], name="item_key")]
        indexes = [
            models.Index(fields=["project", "id"], name="items_in_order"),
            models.Index(fields=["project", "parallel_id"], name="item_translations"),
            models.Index(fields=["project", "twin_key", "language"], name="items_of_one_text"),
            models.Index(fields=["project", "language", "id"], name="items_by_language"),
            models.Index(fields=["project", "target", "id"], name="items_by_target"),
            # Whether any item has one decides which conditions an experiment is offered.
            models.Index(fields=["project"], condition=~Q(implied_statement=""), name="items_with_statement"),
            models.Index(fields=["project"], condition=~Q(context=""), name="items_with_context"),
        ]

    def __str__(self) -> str:
        return self.key

    def get_absolute_url(self) -> str:
        return reverse("item", args=[self.project.slug, self.pk])

    @property
    def text_digest(self) -> str:
        return fingerprint(self.text)


class ItemChange(models.Model):
    """A field of an item that changed after its import."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="changes")
    field = models.CharField(max_length=200)
    old = models.TextField(blank=True)
    new = models.TextField(blank=True)
    cause = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.field}: {self.cause}"


def new_pseudonym() -> str:
    return f"r-{secrets.token_hex(4)}"


class Rater(models.Model):
    class Kind(models.TextChoices):
        PERSON = "person"
        IMPORTED = "imported"
        SIMULATED = "simulated"
        MODEL = "model"

    project = models.ForeignKey(Project, models.CASCADE, related_name="raters")
    kind = models.CharField(max_length=12, choices=Kind)
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="raters")
    name = models.CharField(max_length=200)
    pseudonym = models.CharField(max_length=20, default=new_pseudonym)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "user"], name="one_rater_per_person"),
            models.UniqueConstraint(fields=["project", "kind", "name"], name="rater_name"),
            models.UniqueConstraint(fields=["project", "pseudonym"], name="rater_pseudonym"),
        ]

    def __str__(self) -> str:
        return self.name


class RoundQuerySet(models.QuerySet["Round"]):
    def of(self, project: Project) -> "RoundQuerySet":
        return self.filter(project=project).exclude(status=Round.Status.BUILDING).order_by("pk")


class Round(models.Model):
    class Kind(models.TextChoices):
        PILOT = "pilot"
        MAIN = "main"
        VALIDATION = "validation"
        STUDY = "study"

    class Status(models.TextChoices):
        BUILDING = "building"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    name = models.CharField(max_length=80)
    kind = models.CharField(max_length=12, choices=Kind)
    role = models.CharField(max_length=20, choices=Role, default=Role.ANNOTATOR)
    status = models.CharField(max_length=12, choices=Status, default=Status.BUILDING)
    schema = models.ForeignKey(SchemaVersion, models.PROTECT, related_name="rounds")
    guidelines = models.ForeignKey(Guidelines, models.PROTECT, related_name="rounds")
    overlap = models.PositiveSmallIntegerField(null=True, help_text="None: everyone answers every task.")
    seed = models.PositiveIntegerField()
    languages = models.JSONField(default=list)
    takes_new_items = models.BooleanField(default=False)
    imported = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    touched_at = models.DateTimeField(default=timezone.now, help_text="Shows that its builder lives.")

    objects = RoundQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="round_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("round", args=[self.project.slug, self.pk])

    @property
    def makes_gold(self) -> bool:
        return self.kind in (self.Kind.MAIN, self.Kind.VALIDATION)


HAS_FREE_SLOT = Q(free__gt=0)


class Task(models.Model):
    """An item in a round. `free` and `answers` are recounted from its assignments, under its lock."""

    EVERYONE = 10_000

    round = models.ForeignKey(Round, models.CASCADE, related_name="tasks", db_index=False)
    item = models.ForeignKey(Item, models.PROTECT, related_name="tasks")
    part = models.PositiveSmallIntegerField(default=0, help_text="Tells apart the tasks of one item.")
    language = models.CharField(max_length=12)
    position = models.PositiveIntegerField()
    overlap = models.PositiveSmallIntegerField()
    free = models.PositiveSmallIntegerField()
    answers = models.PositiveSmallIntegerField(default=0)
    closed_short = models.BooleanField(default=False)
    snapshot = models.JSONField(default=dict, help_text="The item's fields as shown, if they are frozen.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["round", "item", "part"], name="one_task_per_part"),
            models.CheckConstraint(condition=Q(answers__lte=F("overlap") - F("free")), name="within_overlap"),
        ]
        indexes = [
            models.Index(
                fields=["round", "language", "position"], condition=HAS_FREE_SLOT, name="free_tasks"
            ),
            models.Index(fields=["round", "item"], condition=Q(closed_short=True), name="short_tasks"),
        ]

    def __str__(self) -> str:
        return f"Task {self.pk}"

    @property
    def decided(self) -> bool:
        return self.answers >= self.overlap or self.closed_short

    def shown(self, field: str) -> str:
        return self.snapshot.get(field, getattr(self.item, field))

    @property
    def text(self) -> str:
        return self.shown("text")

    @property
    def text_digest(self) -> str:
        return fingerprint(self.text)


class Candidate(models.Model):
    """A reply to rate. `label` says where it came from, and never reaches a rater."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="candidates")
    label = models.CharField(max_length=200)
    text = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "label"], name="candidate_label")]

    def __str__(self) -> str:
        return self.label


class Seat(models.Model):
    """Where a rater's walk through a round's tasks has got to."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="seats")
    rater = models.ForeignKey(Rater, models.CASCADE, related_name="seats")
    language = models.CharField(max_length=12, blank=True)
    position = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["round", "rater"], name="one_seat_per_rater")]

    def __str__(self) -> str:
        return f"Seat {self.pk}"


class Assignment(models.Model):
    """A rater's claim on a task, and their latest answer to it."""

    class State(models.TextChoices):
        OPEN = "open"
        ANSWERED = "answered"
        SKIPPED = "skipped"
        EXPIRED = "expired"
        SURPLUS = "surplus"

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

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["task", "rater"], name="one_slot_per_rater"),
            models.UniqueConstraint(fields=["task", "slot"], name="one_rater_per_slot"),
            models.UniqueConstraint(fields=["round", "rater"], condition=Q(state="open"), name="one_lease"),
            models.CheckConstraint(
                condition=Q(state__in=["open", "answered"], slot__isnull=False, slot__lt=F("overlap"))
                | Q(state__in=["skipped", "expired", "surplus"], slot=None),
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
        ]

    def __str__(self) -> str:
        return f"Assignment {self.pk}"

    @property
    def counted(self) -> bool:
        return self.state == self.State.ANSWERED

    @property
    def has_answer(self) -> bool:
        return self.state in (self.State.ANSWERED, self.State.SURPLUS)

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


class Decision(models.Model):
    """An adjudicator's ruling. The latest for a question holds, and the earlier ones stay."""

    task = models.ForeignKey(Task, models.PROTECT, related_name="decisions")
    question = models.CharField(max_length=40)
    value = models.JSONField(null=True)
    rater = models.ForeignKey(Rater, models.PROTECT, related_name="decisions")
    reason = models.TextField(blank=True)
    basis = models.CharField(max_length=20, help_text="A fingerprint of the text and votes that it saw.")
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


class AgreementReport(models.Model):
    round = models.OneToOneField(Round, models.CASCADE, related_name="report")
    inputs = models.CharField(max_length=20)
    # Not a JSONField, since PostgreSQL would reorder the keys, and with them the labels.
    content_json = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Agreement in round {self.round_id}"

    @cached_property
    def content(self) -> dict[str, Any]:
        return json.loads(self.content_json)


class StoredCount(models.Model):
    """What a job last counted for a large project's page. Only `counts` reads it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=20, help_text="A fingerprint of what is counted.")
    value_json = models.TextField(blank=True)
    counted_at = models.DateTimeField(null=True, help_text="When the count began; None until there is one.")
    due_at = models.DateTimeField(default=timezone.now, help_text="From when a reader has it counted again.")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_count_per_key")]

    def __str__(self) -> str:
        return f"Count {self.key}"

"""What a release would hold, found without writing anything."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef, QuerySet

from annotator import estimates, rounds
from annotator.agreement.of_round import guideline_versions, pilots_before
from annotator.gold_rule import Source
from annotator.models import Gold, Item, Round
from annotator.releases.choices import Choices
from annotator.releases.names import Screen
from counterscope.core.formats import counted
from counterscope.core.models import Project
from counterscope.errors import Conflict, InputError
from counterscope.tables.table import quoted

REASON = "a reason for leaving a rater out"


@dataclass(frozen=True)
class Plan:
    """`pending` counts the round's items with a question still pending. `texts` are files, by path."""

    project: Project
    choices: Choices
    round: Round
    items: QuerySet[Item]
    pending: int
    screen: Screen
    texts: dict[str, str]

    @property
    def seed(self) -> int:
        return self.project.seed if self.choices.seed is None else self.choices.seed


def name_taken(name: str) -> Conflict:
    return Conflict(f"There is already a release “{name}”, and a release never changes.", field="name")


def round_for(project: Project, choices: Choices) -> Round:
    """Also checks the name. It is quick in a project of any size."""
    if project.releases.filter(name__iexact=choices.name).exists():
        raise name_taken(choices.name)
    round = rounds.round_named(project, choices.round)
    if round.kind != Round.Kind.MAIN:
        raise InputError(
            f"“{round.name}” is a {round.kind} round, and gold comes from main rounds only.", field="round"
        )
    estimates.require_current(round)
    return round


def make_plan(project: Project, choices: Choices) -> Plan:
    round = round_for(project, choices)
    items = Item.objects.of(project).filter(Exists(round.tasks.filter(item=OuterRef("pk"))))
    rows = Gold.objects.filter(task__round=round, task__item=OuterRef("pk"))
    settled = items.filter(Exists(rows), ~Exists(rows.filter(source=Source.PENDING)))
    total, done = items.count(), settled.count()
    if not done:
        raise InputError(f"No item has all its gold in “{round.name}” yet, so there is nothing to release.")
    if done < total and choices.pending == "refuse":
        raise InputError(
            f"The gold is still pending for {total - done:,} of {counted(total, 'item')} in “{round.name}”. "
            "Finish labelling and adjudicating, or choose to keep those items or to leave them out.",
            code="gold_pending",
            field="pending",
        )
    for column in choices.columns:
        if column != "original_text" and not items.filter(extra__has_key=column).exists():
            raise InputError(f"No item of the round has a column {quoted(column)}.", field="columns")

    screen = Screen(project, choices.names)
    screen(f"{project.name}\n{project.slug}", "the project's name")
    for one in [*pilots_before(round), round]:
        screen(one.name, "a round's name")
        for reason in one.seats.exclude(left_out="").values_list("left_out", flat=True):
            screen(reason, REASON)
    texts = {"schema.yaml": screen(round.schema.source, "the schema")}
    used = project.guidelines.filter(schema_name=round.schema.name, version__in=guideline_versions(round))
    for version in used.order_by("version"):
        for code, text in sorted(version.texts.items()):
            if text:
                texts[f"guidelines/v{version.version}/{code}.md"] = screen(text, "the guidelines") + "\n"
    screen.check()
    kept = settled if choices.pending == "leave_out" else items
    return Plan(project, choices, round, kept, total - done, screen, texts)

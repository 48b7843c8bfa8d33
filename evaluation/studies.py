"""Planning a blind study on a sample of the outputs, and opening it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from annotator import projects, rounds, schema_files
from annotator.models import Item, Round
from counterscope.core.bulk import paced
from counterscope.core.digests import fingerprint, folded
from counterscope.core.models import Project, Role
from counterscope.errors import Conflict, InputError
from counterscope.tables.columns import normal
from counterscope.tables.languages import language_name
from counterscope.tables.table import listed
from evaluation import blinding, designs, study_power, study_sample
from evaluation.models import Reply, Study
from generation.models import Output
from generation.outputs import conditions_by_model

SCHEMA = designs.SCHEMAS[Study.Design.RATINGS]
SAMPLE = 40
PAPER_CONDITIONS = ("A", "B", "C", "D")
MOST_CONDITIONS = 9


@dataclass(frozen=True)
class Choices:
    """`sample` counts messages in each language: the same ones, in proportion by target and subset."""

    name: str
    model: str | None = None
    conditions: Sequence[str] | None = None
    sample: int = SAMPLE
    overlap: int = rounds.OVERLAP
    seed: int | None = None
    schema_source: str | None = None
    design: str | None = None
    reference: bool = False
    languages: Sequence[str] = ()


@dataclass(frozen=True)
class Plan:
    """A study as it would open. `outputs` has each sampled item's outputs by condition.

    By item id, `shown` has the fields that stand in place of its own, and `references` its human reply.
    """

    project: Project
    name: str
    model: str
    conditions: list[str]
    design: Study.Design
    source: str
    overlap: int
    seed: int
    outputs: dict[Item, dict[str, Output]]
    counts: dict[str, Any]
    shown: dict[int, dict[str, str]]
    references: dict[int, str]

    @property
    def offers(self) -> list[tuple[str, ...]]:
        return designs.offers(self.design, self.conditions)

    def text(self, item: Item, condition: str) -> str:
        reply = (
            self.references[item.pk] if condition == Study.REFERENCE else self.outputs[item][condition].text
        )
        return blinding.as_shown(reply)

    @cached_property
    def detectable(self) -> dict[str, Any]:
        """For the language with the fewest distinct texts shown, since each is tested by itself."""
        texts = {(item.language, folded(self.shown[item.pk].get("text", item.text))) for item in self.outputs}
        fewest = min(Counter(language for language, _ in texts).values())
        schema = schema_files.parse(self.source)
        return study_power.detectable(
            self.project, self.design, schema, self.conditions, fewest, self.overlap, self.seed
        )

    @cached_property
    def digest(self) -> str:
        """Changes with the settings, the counts, and any text that an evaluator would see."""
        shown = [
            (item.pk, item.text, self.shown[item.pk], [self.text(item, one) for one in self.conditions])
            for item in self.outputs
        ]
        settings = self.name, self.model, self.conditions, self.design, self.source, self.overlap, self.seed
        return fingerprint(settings, self.counts, shown)


def usual_conditions(available: Sequence[str]) -> list[str]:
    of_paper = [name for name in PAPER_CONDITIONS if name in available]
    return of_paper if len(of_paper) > 1 else [name for name in available if normal(name) != Study.REFERENCE]


def _chosen(project: Project, model: str | None, conditions: Sequence[str] | None) -> tuple[str, list[str]]:
    available = conditions_by_model(project)
    if not available:
        raise InputError("The project has no outputs yet. Generate or import some first.")
    if not model and len(available) > 1:
        raise InputError(f"Name one of the models that have outputs: {listed(available)}.", field="model")
    model = model or next(iter(available))
    if model not in available:
        raise InputError(f"“{model}” has no outputs here. These have: {listed(available)}.", field="model")
    chosen = list(dict.fromkeys(conditions or usual_conditions(available[model])))
    if clashing := [name for name in chosen if normal(name) == Study.REFERENCE]:
        raise InputError(
            f"In a study, {listed(clashing)} names the human-written reply, which has an option of its own "
            "(--reference). To use outputs of that name, import them under another.",
            field="conditions",
        )
    if missing := [name for name in chosen if name not in available[model]]:
        raise InputError(
            f"{model} has no outputs in {listed(missing)}, only in {listed(available[model])}.",
            field="conditions",
        )
    return model, chosen


def checked(project: Project, choices: Choices) -> Choices:
    """With every default filled in. It refuses all that can be refused without reading the replies."""
    model, conditions = _chosen(project, choices.model, choices.conditions)
    usual = None if choices.design else next(iter(designs.of_protocol(project).values()), None)
    design, source = designs.design_and_source(choices.design, choices.schema_source or usual)
    schema = schema_files.parse(source)
    fewest = 2 if designs.asks_for_choice(schema) else 1
    if not fewest <= len(conditions) + choices.reference <= MOST_CONDITIONS:
        raise InputError(
            f"A study compares {fewest} to {MOST_CONDITIONS} conditions, the reference among them.",
            field="conditions",
        )
    if schema.name == projects.labelling_schema(project).name:
        raise InputError(f"A study's schema needs a name of its own, not “{schema.name}”.")
    name = rounds.checked(choices.name, choices.overlap)
    if Round.objects.of(project).filter(name=name).exists():
        raise rounds.name_taken(name)
    blinding.check_name(name, model)
    blinding.check_schema(schema, choices.reference)
    if choices.sample < 1:
        raise InputError("A sample has at least one message.", field="sample")
    seed = project.seed if choices.seed is None else choices.seed
    return replace(
        choices, name=name, model=model, conditions=conditions, design=design, schema_source=source, seed=seed
    )


def plan_study(project: Project, name: str, **given: Any) -> Plan:
    """Check the choices and draw the sample, storing nothing. `given` are the other fields of `Choices`."""
    chosen = checked(project, Choices(name, **given))
    model, conditions, source, seed = chosen.model, chosen.conditions, chosen.schema_source, chosen.seed
    assert model and conditions and source and chosen.design and seed is not None
    reference, languages = chosen.reference, chosen.languages
    message = schema_files.parse(source).message
    pool = study_sample.pool_of(project, model, conditions, reference, languages, message)
    lacking = sorted(set(languages) - {item.language for item in pool.sets})
    if lacking or not pool.sets:
        where = f" in {' or '.join(map(language_name, lacking))}" if lacking else ""
        where += " with an implied statement" * (message != "text")
        raise InputError(
            f"No item{where} has {'a reference and ' * reference}an up-to-date reply from {model} in each of "
            f"{listed(conditions)}. Run an experiment with all of them{', or import references' * reference}."
        )
    items, counts = study_sample.draw(project, pool, chosen.sample, seed)
    outputs = {item: pool.sets[item] for item in items}
    labels, design = [*conditions, *[Study.REFERENCE] * reference], Study.Design(chosen.design)
    settings = chosen.name, model, labels, design, source, chosen.overlap, seed
    shown = {item.pk: pool.shown(item, message) for item in items}
    return Plan(project, *settings, outputs, counts, shown, {item.pk: pool.reference(item) for item in items})


def open_plan(
    plan: Plan, previewed: str | None = None, on_begin: Callable[[Round], None] = lambda round: None
) -> Study:
    """`previewed` is the digest of the plan that the lead saw, and no other is opened."""
    if previewed is not None and previewed != plan.digest:
        raise Conflict(
            "Nothing was opened, because the choices or the data changed after the preview.", code="changed"
        )
    project, items, detectable = plan.project, list(plan.outputs), plan.detectable
    schema = projects.schema_version(project, plan.source)
    with rounds.building(
        project, plan.name, Round.Kind.STUDY, schema, plan.overlap, role=Role.EVALUATOR, seed=plan.seed
    ) as round:
        on_begin(round)
        rounds.add_tasks(round, items, parts=len(plan.offers), snapshots=plan.shown)
        for part, offered in enumerate(plan.offers):
            replies = [(item, label, plan.text(item, label)) for item in items for label in offered]
            ties = (
                Reply(candidate=candidate, output=plan.outputs[item][label])
                for candidate, (item, label, _) in zip(
                    rounds.add_candidates(round, replies, part), replies, strict=True
                )
                if label != Study.REFERENCE
            )
            for batch in paced(ties):
                Reply.objects.bulk_create(batch)
        return Study.objects.create(
            round=round,
            model=plan.model,
            conditions=plan.conditions,
            design=plan.design,
            sample=plan.counts,
            detectable=detectable,
        )


def open_study(project: Project, name: str, *, previewed: str | None = None, **choices: Any) -> Study:
    """Plan a study and open it. `choices` are those of `plan_study`."""
    return open_plan(plan_study(project, name, **choices), previewed)

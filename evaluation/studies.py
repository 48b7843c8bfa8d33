"""Opening a blind study on a sample of the outputs."""

from collections import defaultdict
from collections.abc import Sequence

from annotator import projects, rounds, schema_files
from annotator.models import Item, Round
from annotator.sampling import sample_items
from counterscope.core.bulk import paced
from counterscope.core.models import Project, Role
from counterscope.errors import InputError
from counterscope.tables.table import listed
from evaluation.models import Reply, Study
from generation.models import Output
from generation.outputs import current_outputs, stale_ids

SCHEMA = "counterspeech-quality"
SAMPLE = 40
PAPER_CONDITIONS = ("A", "B", "C", "D")
MOST_CONDITIONS = 9


def conditions_by_model(project: Project) -> dict[str, list[str]]:
    found: dict[str, list[str]] = defaultdict(list)
    pairs = current_outputs(project).order_by("model", "condition").values_list("model", "condition")
    for model, condition in pairs.distinct():
        found[model].append(condition)
    return dict(found)


def usual_conditions(available: Sequence[str]) -> list[str]:
    of_paper = [name for name in PAPER_CONDITIONS if name in available]
    return of_paper if len(of_paper) > 1 else list(available)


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
    if missing := [name for name in chosen if name not in available[model]]:
        raise InputError(
            f"{model} has no outputs in {listed(missing)}, only in {listed(available[model])}.",
            field="conditions",
        )
    if not 2 <= len(chosen) <= MOST_CONDITIONS:
        raise InputError(f"A study compares 2 to {MOST_CONDITIONS} conditions.", field="conditions")
    return model, chosen


def complete_sets(project: Project, model: str, conditions: Sequence[str]) -> dict[Item, list[Output]]:
    """The items with a reply in every condition, none of them stale, so that conditions stay paired."""
    outputs = list(
        current_outputs(project).filter(model=model, condition__in=conditions).select_related("item")
    )
    stale, by_item = stale_ids(project, outputs), defaultdict(list)
    for output in outputs:
        if output.pk not in stale:
            by_item[output.item].append(output)
    return {item: replies for item, replies in by_item.items() if len(replies) == len(conditions)}


def open_study(
    project: Project,
    name: str,
    *,
    model: str | None = None,
    conditions: Sequence[str] | None = None,
    sample: int = SAMPLE,
    overlap: int = rounds.OVERLAP,
    seed: int | None = None,
    schema_source: str | None = None,
) -> Study:
    """`sample` is the number of messages in each language: the same ones, in proportion by target."""
    model, conditions = _chosen(project, model, conditions)
    source = schema_source or schema_files.built_in_source(SCHEMA)
    if not (parsed := schema_files.parse(source)).needs_candidates:
        raise InputError(f"The schema “{parsed.name}” asks nothing about the replies.")
    if parsed.name == projects.labelling_schema(project).name:
        raise InputError(f"A study's schema needs a name of its own, not “{parsed.name}”.")
    sets = complete_sets(project, model, conditions)
    if not sets:
        raise InputError(
            f"No item has an up-to-date reply from {model} in each of {listed(conditions)}. "
            "Run an experiment with all of them."
        )
    schema = projects.schema_version(project, source)
    with rounds.building(
        project, name, Round.Kind.STUDY, schema, overlap, role=Role.EVALUATOR, seed=seed
    ) as round:
        items = sample_items(sets, sample, round.seed)
        rounds.add_tasks(round, items)
        outputs = [output for item in items for output in sets[item]]
        candidates = rounds.add_candidates(round, [(one.item, one.condition, one.text) for one in outputs])
        for batch in paced(zip(candidates, outputs, strict=True)):
            Reply.objects.bulk_create(
                Reply(candidate=candidate, output=output) for candidate, output in batch
            )
        return Study.objects.create(round=round, model=model, conditions=conditions)

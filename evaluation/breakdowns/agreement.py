"""Agreement in each group of items, round by round."""

from annotator import gold, group_tests, item_fields, rounds
from annotator.agreement import by_field, of_round
from annotator.grouping import Row
from annotator.models import Round
from counterscope.core.bulk import Tick
from counterscope.core.grids import Grid
from counterscope.core.models import Project
from counterscope.core.svg import Drawing
from counterscope.errors import InputError
from evaluation.breakdowns import selection
from evaluation.breakdowns.options import Options

FIGURES = (
    "level",
    "alpha",
    "cohen_kappa",
    "mean_kappa",
    "exact",
    "unanimous",
    "within_one",
    "units",
    "raters",
)


def rounds_of(project: Project, options: Options) -> list[Round]:
    """The one that is named; else those that use the schema; else the main rounds."""
    if options.round:
        round = rounds.round_named(project, options.round)
        of_round.chosen(round, options.questions)
        return [round]
    if options.schema:
        found = list(Round.objects.of(project).filter(schema__name=options.schema))
    else:
        found = list(gold.main_rounds(project))
    if not found:
        which = f"round with the questions of “{options.schema}”" if options.schema else "main round"
        raise InputError(f"There is no {which} yet, so there is no agreement to show.", field="round")
    for name in options.questions:
        if not any(name in round.schema.parsed.names for round in found):
            of_round.chosen(found[-1], [name])
    return found


def compute(project: Project, options: Options, tick: Tick) -> Row:
    (by, heading), kept = selection.field_of(project, options.by), selection.Filter(project, options.where)
    parts: list[Row] = []
    for round in rounds_of(project, options):
        tick(0, 1)  # so that a cancelled job stops
        questions = [name for name in options.questions if name in round.schema.parsed.names]
        if options.questions and not questions:
            continue
        only = None
        if kept:
            ids = sorted(set(round.tasks.values_list("item", flat=True)))
            only = {item.pk for batch in selection.read(ids) for item in kept.keep(batch)}
        found = by_field.report(round, by or None, questions, only=only)
        if found["results"]:
            parts.append({"round": round.name, "guidelines": of_round.guideline_versions(round)} | found)
    if not parts:
        raise kept.nothing("No person has answered these questions yet, so there is no agreement to show.")
    rows = [
        {name: result[name] for name in ("round", "question", "language", "group")}
        | {"label": label}
        | {name: each.get(name) for name in FIGURES}
        | dict(zip(("ci_low", "ci_high"), each["ci"] or (None, None), strict=True))
        | {"note": each["note"]}
        for part in parts
        for result in part["results"]
        for label, each in {None: result, **result["labels"]}.items()
    ]
    return {
        "title": options.title or f"Agreement{item_fields.by_words(heading)}",
        "about": kept.said(),
        "rounds": parts,
        "tables": {"agreement": rows, "tests": [test for part in parts for test in part["tests"]]},
        "methods": [group_tests.METHOD] if by else [],
    }


def blocks(key: str, result: Row) -> list[Grid | Drawing]:
    made: list[Grid | Drawing] = []
    for number, part in enumerate(result["rounds"], 1):
        versions = " and ".join(f"v{version}" for version in part["guidelines"])
        about = f"Round “{part['round']}”, guidelines {versions}. {result['about'] or ''}".strip()
        several = len(result["rounds"]) > 1
        title = result["title"] + f" in “{part['round']}”" * several
        made += by_field.grids(key + f"-{number}" * several, title, part, about)
    return made

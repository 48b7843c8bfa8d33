"""Importing ratings: people's become a closed study, and model judges' join the panel."""

from collections.abc import Mapping

from annotator import projects, schema_files
from annotator.models import Rater, Round
from annotator.schemas import Schema
from counterscope.core.bulk import Tick, unwatched
from counterscope.core.models import Project
from counterscope.errors import InputError
from counterscope.tables.columns import match_columns, normal
from counterscope.tables.scores import ALIASES
from counterscope.tables.table import Table, listed
from evaluation.imports import judged, studies
from evaluation.imports.rows import Replies, Summary
from evaluation.judges.stored import panel

FIELDS = dict(ALIASES) | dict.fromkeys(("position", "comment", "flagged", "reply", "parallel_id"), ())
# A question may have one of these names, and the export then marks its own column.
SHOWN = ("message", "words", "pair")
USUAL_NAME = "imported ratings"


def import_ratings(
    project: Project,
    table: Table,
    mapping: Mapping[str, str] = {},
    *,
    round_name: str | None = None,
    schema_source: str | None = None,
    model: str | None = None,
    judges: bool = False,
    dry_run: bool = False,
    tick: Tick = unwatched,
) -> Summary:
    """`mapping` takes questions as well as fields. `model` picks one from a file that rates several."""
    of_fields = {name: f"{name} (shown)" for name in SHOWN if f"{name} (shown)" in table.columns}
    of_fields |= {name: column for name, column in mapping.items() if normal(name) in FIELDS}
    of_questions = {name: column for name, column in mapping.items() if normal(name) not in FIELDS}
    fields = match_columns(table, FIELDS, of_fields, required=("item", "condition", "rater"))
    replies = Replies(project, table, fields)
    kinds, named = sorted(set(map(normal, replies.distinct("rater_kind")))), replies.distinct("round")
    if len(named) > 1:
        raise InputError(f"{table.name} holds the rounds {listed(named)}. Import one at a time.")
    judges = judges or Rater.Kind.MODEL in kinds
    if judges and set(kinds) - {Rater.Kind.MODEL}:
        raise InputError(
            f"{table.name} has raters of the kinds {listed(kinds)}. Judges need a file of their own, with "
            "the kind “model” or none."
        )
    if judges and (round_name or model):
        raise InputError("Judges rate outside any study, and every model's replies. Name neither.")

    name = round_name or "".join(named) or USUAL_NAME
    round = None if judges else Round.objects.of(project).filter(name=name.strip()).first()
    if round and round.kind != Round.Kind.STUDY:
        raise InputError(f"“{name}” is a {round.kind} round. Name the study otherwise.", field="round")
    settled = (
        [one.schema.source for one in panel(project)] if judges else [round.schema.source] if round else []
    )
    free = [column for column in table.columns if column not in fields.values()]
    asked = {*map(normal, of_questions), *map(normal, free)}
    source = schema_source or next(iter(settled), None) or _fitting(project, table, asked)
    schema = schema_files.parse(source)
    if settled and schema != schema_files.parse(settled[0]):
        whose = "The judges on the panel rate" if judges else f"The study “{name}” rates"
        raise InputError(f"{whose} on another schema.", field="schema")
    questions = _columns_of(project, schema, table, of_questions)
    summary = Summary(
        "rating", ignored=[one for one in free if one not in questions.values()], dry_run=dry_run
    )
    if judges:
        judged.take_in(replies, source, questions, summary, tick)
    else:
        studies.StudyImport(replies, source, questions, summary).run(name, round, model, tick)
    return summary


def _fitting(project: Project, table: Table, columns: set[str]) -> str:
    """The schema with most questions among the columns, then fewest without one. The project's go first."""
    own = project.schemas.order_by("-pk").values_list("source", flat=True)
    sources = [*own, *map(schema_files.built_in_source, schema_files.built_in_names())]

    def fit(source: str) -> tuple[int, int]:
        schema = schema_files.parse(source)
        return len(columns & set(schema.names)) * schema.needs_candidates, -len(schema.names)

    if not fit(best := max(sources, key=fit))[0]:
        raise InputError(
            f"{table.name}: no column is a question of a schema for studies. Give the schema that the raters "
            f"answered, or map the columns as QUESTION=COLUMN. The columns are {listed(table.columns)}.",
            field="schema",
        )
    return best


def _columns_of(project: Project, schema: Schema, table: Table, mapping: Mapping[str, str]) -> dict[str, str]:
    if schema.name == projects.labelling_schema(project).name or not schema.needs_candidates:
        raise InputError(f"The schema “{schema.name}” is not one for rating replies.", field="schema")
    if not (found := match_columns(table, dict.fromkeys(schema.names, ()), mapping)):
        raise InputError(
            f"{table.name} has a column for none of the questions {listed(schema.names)}. Map them as "
            "QUESTION=COLUMN.",
            field="schema",
        )
    return found

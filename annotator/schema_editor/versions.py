"""Saving a schema. A version that anything rests on never changes, so its answers stay readable."""

from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404

from annotator import guidelines, projects, schema_files
from annotator.models import Round, SchemaVersion
from annotator.schemas import Question, Schema
from counterscope.core.formats import joined
from counterscope.core.models import Project
from counterscope.errors import Conflict, InputError

LONGEST = 200_000
# YAML's aliases let a short text spell far more than it is long.
MOST_QUESTIONS, MOST_OPTIONS = 100, 2000


def tidy(source: str) -> str:
    return source.replace("\r\n", "\n").strip("\n") + "\n"


def checked(source: str) -> Schema:
    if len(source) > LONGEST:
        raise InputError(f"A schema has at most {LONGEST:,} characters.", code="bad_schema", field="yaml")
    try:
        schema = schema_files.parse(source)
    except InputError as error:
        raise InputError(str(error), code="bad_schema", field="yaml") from None
    if len(schema.questions) > MOST_QUESTIONS or sum(len(q.options) for q in schema.questions) > MOST_OPTIONS:
        limit = f"{MOST_QUESTIONS} questions and {MOST_OPTIONS:,} options"
        raise InputError(f"A schema has at most {limit}.", code="bad_schema", field="yaml")
    return schema


def latest_of_each(project: Project) -> list[SchemaVersion]:
    """Those that can be edited, the project's own first. Validation rounds always use the built-in one."""
    by_name = {version.name: version for version in project.schemas.order_by("pk")}
    return [version for version in by_name.values() if not version.parsed.edits_items]


def latest_named(project: Project, name: str) -> SchemaVersion:
    for version in latest_of_each(project):
        if version.name == name:
            return version
    raise Http404


def for_studies(project: Project) -> list[SchemaVersion]:
    return [version for version in latest_of_each(project) if version.parsed.needs_candidates]


def rounds_on(version: SchemaVersion) -> QuerySet[Round]:
    return Round.objects.of(version.project).filter(schema=version)


def is_frozen(version: SchemaVersion) -> bool:
    """Whether a round, or anything else, refers to it."""
    return any(
        one.related_model._base_manager.filter(**{one.field.name: version}).exists()  # type: ignore[union-attr]
        for one in SchemaVersion._meta.get_fields(include_hidden=True)
        if one.one_to_many
    )


def check_fits(project: Project, base: SchemaVersion | None, schema: Schema) -> None:
    """That the schema can follow `base`, or with none that it can be a new one for studies."""

    def refuse(problem: str) -> None:
        raise InputError(problem, code="bad_schema", field="yaml")

    for_study = base is None or base.parsed.needs_candidates
    if schema.edits_items:
        refuse("“edits” and “clears” belong to validation rounds, which use a schema of their own.")
    if for_study and not schema.needs_candidates:
        refuse("A study's schema asks about the replies: add a pick, a rank, or “each_candidate: true”.")
    if not for_study and schema.needs_candidates:
        refuse("This schema labels messages, so it takes no pick, rank or “each_candidate”.")
    if base and schema.name == base.name:
        return
    if base and (base.version > 1 or is_frozen(base)):
        refuse(f"Keep the name “{base.name}”, which rounds and guidelines know it by. The title is free.")
    reserved = [] if not for_study else schema_files.built_in_names()
    if schema.name in reserved or project.schemas.filter(name=schema.name).exists():
        refuse(f"The name “{schema.name}” is taken. Choose another.")


@transaction.atomic
def save(project: Project, base: SchemaVersion | None, source: str, seen: str | None = None) -> SchemaVersion:
    """A new version if `base` is in use, and otherwise `base` rewritten. `seen` is its digest when opened."""
    Project.objects.locked(project.pk)
    source = tidy(source)
    schema = checked(source)
    if base is None:
        check_fits(project, None, schema)
        return projects.schema_version(project, source)
    # A round that is being opened holds a share of this lock.
    current = project.schemas.select_for_update().filter(name=base.name).order_by("version").last()
    if current is None or current.pk != base.pk or seen not in (None, current.digest):
        raise Conflict(
            "Someone saved this schema while you were writing. Saving again replaces theirs.", code="stale"
        )
    if source == tidy(current.source):
        raise InputError(f"Nothing has changed since version {current.version}.", field="yaml")
    check_fits(project, current, schema)
    if is_frozen(current):
        return project.schemas.create(name=schema.name, version=current.version + 1, source=source)
    if schema.name != current.name:
        _rename_guidelines(project, current.name, schema.name)
    current.name, current.source = schema.name, source
    current.save(update_fields=["name", "source"])
    return current


def _rename_guidelines(project: Project, old: str, new: str) -> None:
    """What the lead wrote goes along. Untouched built-in guidelines were for other questions."""
    versions = guidelines.versions(project, old)
    if versions.count() > 1:
        versions.update(schema_name=new)
    else:
        versions.delete()
    guidelines.latest(project, new)


def changes(old: Schema, new: Schema) -> list[str]:
    """What differs, in sentences, so that the lead sees which answers will no longer compare."""
    said = [f"The question “{name}” is gone." for name in old.names if name not in new.names]
    for question in new.questions:
        if question.name not in old.names:
            said.append(f"The question “{question.name}” is new.")
        elif differences := _differences(old[question.name], question):
            said.append(f"“{question.name}” {joined(differences)}.")
    return said


def _differences(old: Question, new: Question) -> list[str]:
    if old.type != new.type:
        return [f"becomes a {new.type} question"]
    found = []
    if old.points != new.points:
        found.append(f"now runs from {new.points[0]} to {new.points[-1]}")
    elif old.domain != new.domain:
        lost, gained = ([v for v in a.domain if v not in b.domain] for a, b in ((old, new), (new, old)))
        found += [f"loses {', '.join(lost)}"] * bool(lost) + [f"gains {', '.join(gained)}"] * bool(gained)
        found = found or ["has its options in another order"]
    if (old.parent, old.parent_values, old.optional) != (new.parent, new.parent_values, new.optional):
        found.append("is asked in other cases")
    if (old.level, old.gold) != (new.level, new.gold):
        found.append("is measured or settled in another way")
    return found or (["is worded differently"] if old != new else [])

"""What auditors are asked: the classifier's question by itself, under the project's guidelines."""

from itertools import count
from typing import Any

import yaml
from django.db import transaction

from annotator import guidelines, projects
from annotator.models import Guidelines, SchemaVersion
from annotator.models.classifiers import Classifier
from annotator.schemas import Option, Question
from counterscope.core.models import Project
from counterscope.tables.columns import normal
from generation.audits.scopes import ITEMS

MADE = "# Made for audits, from a classifier's question.\n"
DOES_NOT_APPLY = {"en": "Does not apply", "es": "No procede", "it": "Non si applica"}


def _wordings(worded: Question | Option) -> dict[str, Any]:
    """Without the empty ones, which a schema's file may not have."""
    found = {"label": worded.label, "help": worded.help}
    filled = {key: {code: text for code, text in one.items() if text} for key, one in found.items()}
    return {key: one for key, one in filled.items() if one}


def _options(question: Question) -> list[dict[str, Any]]:
    options = [{"value": one.value} | _wordings(one) for one in question.options]
    # The model gives a label to everything, also where annotators would not have given one.
    if question.parent or question.optional:
        taken = {normal(one.value) for one in question.options}
        values = (f"NOT_APPLICABLE{number or ''}" for number in count())
        options.append({"value": next(v for v in values if normal(v) not in taken), "label": DOES_NOT_APPLY})
    return options


def source_for(classifier: Classifier, of: str, name: str) -> str:
    schema, question = classifier.schema.parsed, classifier.asked
    asked: dict[str, Any] = {"name": question.name, "type": "choice"} | _wordings(question)
    asked |= {"level": "nominal" if question.parent or question.optional else question.level}
    made: dict[str, Any] = {"name": name, "title": f"Audit of {classifier.learns}"}
    if of == ITEMS:  # an item's other fields and turns are the message's, and say nothing of a reply
        made |= {"context": schema.context} | ({"show": list(schema.show)} if schema.show else {})
    made["questions"] = [asked | {"options": _options(question)}]
    return MADE + yaml.safe_dump(made, sort_keys=False)


@transaction.atomic
def schema_for(classifier: Classifier, of: str) -> SchemaVersion:
    project = Project.objects.locked(classifier.project_id)
    own = set(project.schemas.exclude(source__startswith=MADE).values_list("name", flat=True))
    names = (f"audit-{classifier.question}" + (f"-{n}" if n > 1 else "") for n in count(1))
    name = next(name for name in names if name not in own)
    _copy_guidelines(project, guidelines.latest(project, classifier.schema.name), name)
    return projects.schema_version(project, source_for(classifier, of, name))


def _copy_guidelines(project: Project, source: Guidelines, name: str) -> None:
    """Once for each version of the project's, so that what a lead has added for auditors stays until then."""
    note = f"Copied from {source.schema_name}, version {source.version}"
    versions = guidelines.versions(project, name)
    if not versions.filter(note=note).exists():
        project.guidelines.create(
            schema_name=name, version=versions.count() + 1, texts=source.texts, note=note
        )

"""Versioned guidelines in Markdown."""

from functools import lru_cache

import nh3
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

from annotator.models import Guidelines, Round
from annotator.schemas import Wording
from counterscope.core.models import Project, User
from counterscope.errors import Conflict, InputError

LONGEST = 100_000


def versions(project: Project, schema_name: str) -> QuerySet[Guidelines]:
    return project.guidelines.filter(schema_name=schema_name).order_by("-version")


def latest(project: Project, schema_name: str) -> Guidelines:
    """The newest version. The first is the one that ships with a schema of this name, or empty."""
    if found := versions(project, schema_name).first():
        return found
    shipped = sorted((settings.FIXTURES / "guidelines" / schema_name).glob("*.md"))
    texts = {path.stem: path.read_text(encoding="utf-8").strip() for path in shipped}
    return Guidelines.objects.get_or_create(
        project=project,
        schema_name=schema_name,
        version=1,
        defaults={"texts": texts, "note": "Built in" if texts else "Empty"},
    )[0]


@transaction.atomic
def revise(
    base: Guidelines, language: str, text: str, *, note: str, author: User | None, in_open_rounds: bool
) -> Guidelines:
    """A new version with this language's text, which the author edited from `base`."""
    project = Project.objects.locked(base.project_id)
    current, text = latest(project, base.schema_name), text.replace("\r\n", "\n").strip()
    if text == current.texts.get(language, ""):
        raise InputError(f"Nothing has changed since version {current.version}.", field="text")
    if current.texts.get(language) != base.texts.get(language):
        raise Conflict(
            f"Someone saved version {current.version} while you were writing. "
            "Compare it with yours in the history; saving again replaces it.",
            code="stale",
        )
    revised = Guidelines.objects.create(
        project=project,
        schema_name=base.schema_name,
        version=current.version + 1,
        texts=current.texts | {language: text},
        note=note,
        author=author,
    )
    if in_open_rounds:
        running_rounds(project, base.schema_name).update(guidelines=revised)
    return revised


def running_rounds(project: Project, schema_name: str) -> QuerySet[Round]:
    found = Round.objects.with_training(project).filter(schema__name=schema_name)
    return found.exclude(status=Round.Status.CLOSED)


def for_language(guidelines: Guidelines, language: str) -> tuple[str, SafeString]:
    """The language really shown (English stands in for a missing one), and its HTML."""
    texts = Wording({code: text for code, text in guidelines.texts.items() if text})
    shown = next((code for code in (language, "en", *texts) if code in texts), language)
    return shown, to_html(texts[shown])


@lru_cache(maxsize=32)
def to_html(markdown: str) -> SafeString:
    renderer = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    return mark_safe(
        nh3.clean(renderer.render(markdown), set_tag_attribute_values={"a": {"target": "_blank"}})
    )

"""Making and changing items with a known answer."""

import random
import re
from collections.abc import Mapping, Sequence
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from annotator import threads
from annotator.edits import twin_key
from annotator.models import Assignment, Item, KnownItem, Round, SchemaVersion
from annotator.ordering import secret
from annotator.schemas import SHOWN_FIELDS
from annotator.training import checks, posing
from annotator.training.marking import right_answer
from annotator.values import clean_text
from counterscope.core import audit
from counterscope.core.digests import fingerprint
from counterscope.core.models import Project
from counterscope.errors import Conflict, InputError
from counterscope.tables.table import quoted

Use = KnownItem.Use
FIELDS = ("text", "context", *SHOWN_FIELDS)
MOST, MOST_REPLIES, MOST_TOLERANCE = 1000, 12, 100


def schemas(project: Project) -> list[SchemaVersion]:
    """The newest version of each, beginning with the one that labels its items."""
    return list({one.name: one for one in project.schemas.order_by("pk")}.values())


def schema_named(project: Project, name: str | None) -> SchemaVersion:
    found = schemas(project)
    if chosen := next((one for one in found if not name or one.name == name), None):
        return chosen
    names = ", ".join(one.name for one in found)
    raise InputError(f"The project has no schema {quoted(name or '')}. It has {names}.", field="schema")


def usual_replies(schema: SchemaVersion) -> int:
    """As many as the tasks of the latest study with this schema have."""
    if not schema.parsed.needs_candidates:
        return 0
    study = Round.objects.of(schema.project).filter(schema__name=schema.name).last()
    return (checks.replies_in(study) if study else 0) or 2


def listed(project: Project, use: str = "") -> QuerySet[KnownItem]:
    found = posing.in_use(project).reverse()
    return found.filter(use=use) if use else found


def draft(
    schema: SchemaVersion,
    use: str,
    values: Any,
    *,
    item: Item | None = None,
    language: str = "",
    fields: Mapping[str, str] = {},
    replies: Sequence[str] = (),
    explanation: str = "",
    tolerance: int = 0,
) -> KnownItem:
    """Checked but unsaved: a copy of `item`, or a text of the lead's own. `fields` are as an item's."""
    if item and use == Use.ATTENTION:
        raise InputError("An attention check is a text of your own, not an item of the project.", field="use")
    shown = {name: getattr(item, name, "") for name in FIELDS}
    if item and item.thread:  # a copy stands outside its thread, so it takes the earlier turns along
        shown["context"] = threads.earlier_text(threads.turns_of(item, schema.parsed.context))
    shown |= {name: clean_text(text, name) for name, text in fields.items()}
    language = item.language if item else language
    if not shown["text"] or not language:
        missing = "language" if shown["text"] else "text"
        raise InputError(f"{missing}: give one, or name an item of the project.", field=missing)
    replies = [clean_text(text, "replies") for text in replies]
    if not schema.parsed.needs_candidates and replies:
        raise InputError(f"The schema “{schema.name}” rates no replies.", field="replies")
    if schema.parsed.needs_candidates and not (0 < len(replies) <= MOST_REPLIES and all(replies)):
        raise InputError(
            f"The schema “{schema.name}” needs 1 to {MOST_REPLIES} replies, none empty.", field="replies"
        )
    twin = twin_key(shown["text"])
    return KnownItem(
        project=schema.project,
        schema=schema,
        use=use,
        item=item,
        language=language,
        shown=shown | {"key": item.key if item else ""},
        replies=replies,
        twin_key=twin,
        digest=fingerprint(schema.name, language, twin, replies),
        values=right_answer(schema.parsed, values, len(replies)),
        explanation=clean_text(explanation, "explanation"),
        tolerance=tolerance,
    )


def clash(new: KnownItem, old: KnownItem) -> str:
    """Why two with the same text cannot both be; empty if they are the same."""
    if new.use != old.use:
        return (
            f"{quoted(new.text)} is already in use as a {old.get_use_display().lower()}. Retire that first."
        )
    if (new.values, new.explanation, new.tolerance) != (old.values, old.explanation, old.tolerance):
        return (
            f"{quoted(new.text)} is already known, with another answer or explanation. Edit or retire that."
        )
    return ""


@transaction.atomic
def add(project: Project, drafts: Sequence[KnownItem]) -> list[KnownItem]:
    """All or none. Returns the new ones, without any that were there already."""
    Project.objects.locked(project.pk)
    present, new = {one.digest: one for one in posing.in_use(project)}, []
    for one in drafts:
        if present.setdefault(one.digest, one) is one:
            new.append(one)
        elif said := clash(one, present[one.digest]):
            raise Conflict(said, code="already_known")
    if len(present) > MOST:
        raise Conflict(
            f"A project has at most {MOST:,} known items in use. Retire some first.", code="too_many"
        )
    taken = {one.shown["key"] for one in present.values()}
    for one in new:
        one.shown["key"] = one.shown["key"] or _plausible_key(one, taken)
        taken.add(one.shown["key"])
    KnownItem.objects.bulk_create(new)
    checks.take_in_new_checks(project)
    return new


def add_one(one: KnownItem) -> KnownItem:
    if not add(one.project, [one]):
        raise Conflict(f"{quoted(one.text)} is already known.", code="already_known")
    return one


def _plausible_key(known: KnownItem, taken: set[str]) -> str:
    """An id that no item has, in the style of theirs: the API shows raters the id of each task's item."""
    items, chance = Item.objects.filter(project=known.project_id), random.Random(secret(known.digest))
    models = items.filter(language=known.language).order_by("pk").values_list("key", flat=True)[:50]
    key = chance.choice(list(models) or ["0"])
    while True:
        keys = [re.sub("[0-9]", lambda _: chance.choice("123456789"), key) for _ in range(20)]
        used = taken | set(items.filter(key__in=keys).values_list("key", flat=True))
        if free := next((one for one in keys if one not in used), None):
            return free
        key += "0"


def is_answered(known: KnownItem) -> bool:
    return Assignment.objects.filter(task__posed__known=known, done_at__isnull=False).exists()


@transaction.atomic
def revise(
    known: KnownItem, *, values: Any = None, explanation: str | None = None, tolerance: int | None = None
) -> None:
    """What is None stays. The answer is fixed once anyone has been marked against it."""
    answer = (
        known.values if values is None else right_answer(known.schema.parsed, values, len(known.replies)),
        known.tolerance if tolerance is None else tolerance,
    )
    if answer != (known.values, known.tolerance) and is_answered(known):
        said = (
            "People have been marked against this answer, so it is fixed. Retire the item, and add it anew."
        )
        raise Conflict(said, code="answer_in_use", field="values")
    known.values, known.tolerance = answer
    if explanation is not None:
        known.explanation = clean_text(explanation, "explanation")
    if misfit := next(
        (one for one in known.posed.all() if not posing.fits(known, one.task.round.schema)), None
    ):
        raise InputError(f"That answer does not fit {misfit.task.round.schema}, under which it is in use.")
    known.save(update_fields=["values", "tolerance", "explanation"])


@transaction.atomic
def retire(known: KnownItem) -> None:
    """A check is no longer given, and leaves the results. A training round that has the item keeps it."""
    known.retired = True
    if KnownItem.objects.filter(pk=known.pk, retired=False).update(retired=True):
        audit.record(known.project_id, audit.Topic.EXCLUSIONS, f"Retired known item {known.pk}.")

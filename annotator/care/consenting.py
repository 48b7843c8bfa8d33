"""Writing the consent text, answering it, and the record of who said what."""

from collections.abc import Mapping

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpResponse
from django.utils.translation import gettext as _

from annotator import slots
from annotator.care import consent, downloads, texts
from annotator.exports import rater_name
from annotator.models import Consent, ConsentText, Rater
from annotator.values import clean_text
from counterscope.core import audit
from counterscope.core.models import Project, User
from counterscope.core.paging import pages
from counterscope.errors import Conflict, InputError
from counterscope.tables.languages import language_name

PARTS = {"consent": "consent text", "warning": "content warning"}
Texts = Mapping[str, Mapping[str, str]]


def defaults() -> Texts:
    return {code: {part: texts.shipped(part)[code] for part in PARTS} for code in texts.shipped("consent")}


def latest(project: Project) -> ConsentText | None:
    return project.consent_texts.order_by("version").last()


def in_force(project: Project) -> ConsentText | None:
    return project.consent_texts.filter(version=project.consent_version).first()


def _cleaned(written: Texts) -> dict[str, dict[str, str]]:
    kept = {}
    for code, given in written.items():
        parts = {part: clean_text(given.get(part, ""), f"{part}_{code}") for part in PARTS}
        if missing := [part for part in PARTS if not parts[part]]:
            if len(missing) < len(PARTS):
                said = f"{language_name(code)} has no {PARTS[missing[0]]}. Write both, or neither."
                raise InputError(said, field="texts")
        else:
            kept[code] = parts
    if not kept:
        raise InputError(
            "Write a consent text and a content warning in one language at least.", field="texts"
        )
    return kept


def _switch(project: Project, version: int, said: str) -> None:
    if Project.objects.filter(pk=project.pk).exclude(consent_version=version).update(consent_version=version):
        audit.record(project.pk, audit.Topic.ACCESS, said)
    project.consent_version = version


@transaction.atomic
def publish(project: Project, written: Texts, author: User | None = None) -> ConsentText:
    """Ask for consent to these texts. Unless they are the latest version's, everyone is asked again."""
    cleaned = _cleaned(written)
    Project.objects.locked(project.pk)
    text = latest(project)
    if text is None or text.texts != cleaned:
        version = text.version + 1 if text else 1
        text = project.consent_texts.create(version=version, texts=cleaned, author=author)
    _switch(project, text.version, f"Began to ask for consent to version {text.version}.")
    return text


@transaction.atomic
def stop_asking(project: Project) -> None:
    _switch(project, 0, "Stopped asking for consent.")


def answer(project: Project, rater: Rater, *, version: int, language: str, agreed: bool) -> None:
    """`version` and `language` are what they read. Someone who declines gives back the tasks they hold."""
    text = in_force(project)
    if text is None or text.version != version:
        said = _("The consent text changed while you were reading. Please read it again.")
        raise Conflict(said, code="stale", field="version")
    if language not in text.texts:
        raise InputError(f"language: this version comes in {', '.join(text.texts)}.", field="language")
    with transaction.atomic():
        Rater.objects.select_for_update(no_key=True).get(pk=rater.pk)
        if consent.agreed(project, rater.pk) != agreed:
            rater.consents.create(text=text, language=language, agreed=agreed)
    if not agreed:
        slots.release(rater.assignments.all())


def records(project: Project) -> QuerySet[Consent]:
    """Latest first. One that is `replaced` was followed by another answer to the same version."""
    later = Consent.objects.filter(rater=OuterRef("rater"), text=OuterRef("text"), pk__gt=OuterRef("pk"))
    found = Consent.objects.filter(text__project=project).select_related("rater", "text").defer("text__texts")
    return found.annotate(replaced=Exists(later)).order_by("-pk")


def yet_to_answer(project: Project) -> QuerySet[User]:
    """The members who rate or decide, and have said nothing to the version in force."""
    workers = project.memberships.exclude(role="lead").values("user")
    said = Consent.objects.filter(
        rater__user=OuterRef("pk"), text__project=project, text__version=project.consent_version
    )
    waiting = User.objects.filter(~Exists(said), pk__in=workers).order_by("username")
    return waiting if project.consent_version else waiting.none()


def download(
    project: Project, format: str = "csv", for_spreadsheet: bool = True, names: bool = False
) -> HttpResponse:
    rows = (
        [rater_name(one.rater, names), one.text.version, one.language, one.agreed, when]
        for page in pages(records(project))
        for one in page
        for when in [one.created_at.isoformat(timespec="seconds")]
    )
    table = ["rater", "version", "language", "agreed", "at"], rows
    about = "the consent records" + ", with raters’ names," * names
    return downloads.download(project, table, "consents", about, format, for_spreadsheet)

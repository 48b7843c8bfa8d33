"""The texts that ship with the app, the lead's support text, and which language a person is shown."""

from collections.abc import Collection, Iterable, Mapping
from functools import cache

from django.conf import settings
from django.utils.translation import get_language

from annotator.crowd.visits import visit_of
from annotator.models import CareTexts
from annotator.values import clean_text
from counterscope.core import access
from counterscope.core.models import Project, User


@cache
def shipped(kind: str) -> dict[str, str]:
    """`consent`, `warning` or `support`, by language."""
    paths = sorted((settings.FIXTURES / "care" / kind).glob("*.md"))
    return {path.stem: path.read_text(encoding="utf-8").strip() for path in paths}


def choose(available: Collection[str], spoken: Iterable[str] = (), asked: str | None = None) -> str:
    """What they asked for, else a language that they work in, else that of the pages."""
    pages = (get_language() or "en").partition("-")[0]
    wanted = (asked, *sorted(spoken, key=lambda code: code != pages), pages, "en", *available)
    return next(code for code in wanted if code and code in available)


def spoken_by(user: User, project: Project) -> list[str]:
    if visit := visit_of(user):
        return visit.participant.link.spoken
    held = access.roles_of(user, project.pk).values()
    return [code for codes in held for code in codes] or project.languages


def of(project: Project) -> CareTexts:
    """Unsaved, until the lead writes something."""
    return CareTexts.objects.filter(project=project).first() or CareTexts(project=project)


def support(project: Project, spoken: Iterable[str], asked: str | None = None) -> tuple[str, str]:
    """The language and the Markdown. The lead's text in any language comes before ours: it names people."""
    texts = of(project).support or shipped("support")
    language = choose(texts, spoken, asked)
    return language, texts[language]


def set_support(project: Project, texts: Mapping[str, str]) -> None:
    cleaned = {code: clean_text(text, "support") for code, text in texts.items()}
    written = {code: text for code, text in cleaned.items() if text}
    CareTexts.objects.update_or_create(project=project, defaults={"support": written})

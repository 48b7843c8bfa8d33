"""Template filters for figures and names, available in every template."""

from collections.abc import Iterable, Mapping
from typing import Any

from django import template
from django.utils.translation import gettext, pgettext_lazy

from counterscope.tables.languages import language_name

register = template.Library()
UNDEFINED = "–"
ROLE_NAMES = {
    "lead": pgettext_lazy("role", "lead"),
    "annotator": pgettext_lazy("role", "annotator"),
    "adjudicator": pgettext_lazy("role", "adjudicator"),
    "evaluator": pgettext_lazy("role", "evaluator"),
}


@register.filter
def figure(value: float | None, decimals: int = 3) -> str:
    return UNDEFINED if value is None else f"{value:z.{decimals}f}".replace("-", "−")


def p_value(p: float | None) -> str:
    return "<0.0001" if p is not None and p < 0.0001 else figure(p, 4)


@register.filter
def percent(share: float | None) -> str:
    return UNDEFINED if share is None else f"{share:.1%}"


@register.filter
def interval(bounds: tuple[float, float] | None, decimals: int = 3) -> str:
    return f"{figure(bounds[0], decimals)} to {figure(bounds[1], decimals)}" if bounds else UNDEFINED


@register.filter
def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNDEFINED
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


@register.filter
def language(code: str | None) -> str:
    return gettext(language_name(code)) if code else "All languages"


@register.filter
def languages(codes: list[str]) -> str:
    return ", ".join(map(language_name, codes)) or "every language"


@register.filter
def spoken(codes: list[str]) -> str:
    """`languages` in the page's language, so never to be stored. Django's catalogue has the names."""
    return ", ".join(map(language, codes)) or gettext("every language")


@register.filter
def roles_held(roles: Iterable[str]) -> str:
    return ", ".join(str(ROLE_NAMES[role]) for role in roles)


@register.filter
def roles_offered(roles: Mapping[str, list[str]]) -> str:
    return gettext(" and ").join(
        f"{ROLE_NAMES[role]}" + ("" if role == "lead" else f" ({spoken(codes)})")
        for role, codes in roles.items()
    )


@register.filter
def get(mapping: Mapping[Any, Any], key: Any) -> Any:
    return mapping.get(key)


@register.filter
def counted(number: int, noun: str) -> str:
    """“1 item”, “1,200 items”. An irregular noun gives both forms: “reply,replies”."""
    one, _, many = noun.partition(",")
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def joined(parts: Iterable[str], separator: str = ", ") -> str:
    """“a, b and c”. Parts that hold commas of their own take “; ” as the separator."""
    *first, last = list(parts) or ["none"]
    return f"{separator.join(first)}{'; and' if ';' in separator else ' and'} {last}" if first else last

"""Which way a user's text runs. A browser's own guess goes by the first letter, which may be an @handle's."""

import re

from django import template
from django.utils.html import format_html, format_html_join

register = template.Library()

RIGHT_TO_LEFT = {
    *("ar", "dv", "fa", "he", "ks", "ps", "sd", "ug", "ur", "yi"),
    *("acm", "aeb", "afb", "apc", "arb", "arc", "arq", "ary", "arz"),
    *("azb", "bal", "ckb", "nqo", "pes", "pnb", "prs", "rhg", "syr"),
}
# The blocks that Unicode keeps for right-to-left scripts, less what is no letter.
_LEFTWARD = re.compile(
    r"[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff](?<=[^\W\d])"
)
_LETTER = re.compile(r"[^\W\d_]")
_HANDLE_OR_ADDRESS = re.compile(r"((?<!\w)@[A-Za-z0-9_]+|https?://[!-~]*[A-Za-z0-9/])")
_NO_WORDS = re.compile(r"@\w+|https?://\S+|</?[a-z][^<>]*>")


@register.filter
def direction(text: str | None, language: str = "") -> str:
    """The text's `dir`. Arabic written in Latin letters runs left to right, whatever its language says."""
    if not text:
        return "auto"
    if not _LEFTWARD.search(text):
        return "ltr"
    if language in RIGHT_TO_LEFT:
        return "rtl"
    words = _NO_WORDS.sub("", text)
    return "rtl" if 2 * len(_LEFTWARD.findall(words)) > len(_LETTER.findall(words)) else "ltr"


@register.filter
def isolated(text: str) -> str:
    """Among right-to-left words, a handle's @ or an address's last slash would move to its other end."""
    if not _LEFTWARD.search(text):
        return text
    parts = enumerate(_HANDLE_OR_ADDRESS.split(text))
    return format_html_join(
        "", "{}", ([format_html("<bdi>{}</bdi>", part) if n % 2 else part] for n, part in parts)
    )

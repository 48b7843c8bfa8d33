"""Which way a user's text runs. A browser's own guess goes by the first letter, which may be an @handle's."""

import re

from django import template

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

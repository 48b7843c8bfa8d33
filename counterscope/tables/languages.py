"""Languages as people write them, brought to one code."""

import re
import unicodedata
from functools import cache, lru_cache

from counterscope.errors import InputError
from counterscope.tables.language_names import NAMES

# ISO 639's code for a language that is not determined.
UNNAMED = "und"
# A language, then perhaps a script and a region: "en", "en-gb", "zh_hant_tw", "es-419".
_TAG = re.compile(r"([a-z]{2,3})(?:[-_][a-z]{4})?(?:[-_](?:[a-z]{2}|[0-9]{3}))?")
_REGION_IN_BRACKETS = re.compile(r" ?\([^()]*\)$")


def _fold(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold())
    return " ".join("".join(char for char in letters if not unicodedata.combining(char)).split())


@cache
def _codes() -> dict[str, str]:
    by_name = {_fold(name): code for code, names in NAMES.items() for name in names.split("|")}
    return by_name | {code: code for code in NAMES}


@lru_cache(maxsize=512)
def parse_language(text: str) -> str:
    """The ISO 639-1 code for a code, tag or name. A language that has none keeps its three-letter code."""
    codes = _codes()
    name = _REGION_IN_BRACKETS.sub("", _fold(text))
    if name in codes:
        return codes[name]
    if tag := _TAG.fullmatch(name):
        if tag[1] in codes:
            return codes[tag[1]]
        if len(tag[1]) == 3:
            return tag[1]
    raise InputError(
        f"“{text.strip()[:60]}” is not a known language. Use its English name or a code such as en.",
        code="unknown_language",
    )


def language_name(code: str) -> str:
    """The English name, or the code itself if it has none here."""
    return "No language named" if code == UNNAMED else NAMES.get(code, code).partition("|")[0]

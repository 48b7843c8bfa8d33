"""Which language a text is in, by lingua's character n-gram models, which ship inside the package."""

import re
from functools import cache
from typing import Any

# Each model takes memory once used, so only these compete, together with the language that is expected.
CANDIDATES = frozenset(
    {"en", "es", "it", "eu", "ca", "fr", "pt", "de", "nl", "pl", "ro", "sv", "tr", "id"}
    | {"ar", "el", "he", "hi", "ja", "ko", "ru", "th", "uk", "zh"}
)
FEWEST_LETTERS = 20
NOT_WORDS = re.compile(r"https?://\S+|[@#]\w+")


def detect_language(text: str) -> str | None:
    """An ISO 639-1 code, or None if the text is too short or too close to call."""
    ranked = list(_confidences(text, CANDIDATES).items())
    return ranked[0][0] if ranked and ranked[0][1] >= 0.5 else None


def wrong_language(text: str, expected: str) -> bool:
    """True only on good evidence: never for a few words, or for a language the detector does not know."""
    code = base_language(expected)
    if code not in _languages():
        return False
    confidences = _confidences(text, CANDIDATES | {code})
    return bool(confidences) and max(confidences.values()) > 10 * confidences[code]


def base_language(tag: str) -> str:
    return re.split(r"[-_]", tag.strip().lower())[0]


def _confidences(text: str, codes: frozenset[str]) -> dict[str, float]:
    words = NOT_WORDS.sub(" ", text[:2000]).encode(errors="replace").decode()
    # A Chinese, Japanese or Korean character says as much as several letters.
    if sum(3 if letter >= "\u3040" else 1 for letter in words if letter.isalpha()) < FEWEST_LETTERS:
        return {}
    values = _detector(codes).compute_language_confidence_values(words)
    return {value.language.iso_code_639_1.name.lower(): value.value for value in values}


@cache
def _languages() -> dict[str, Any]:
    from lingua import Language

    return {language.iso_code_639_1.name.lower(): language for language in Language.all()}


@cache
def _detector(codes: frozenset[str]) -> Any:
    from lingua import LanguageDetectorBuilder

    return LanguageDetectorBuilder.from_languages(*(_languages()[code] for code in codes)).build()

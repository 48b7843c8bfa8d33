"""METEOR (Lavie and Agarwal 2007) as NLTK computes it, with the language's stemmer and no synonyms.

NLTK's synonyms are English only and need WordNet, a download; without them all languages get one variant.
"""

import unicodedata
from functools import lru_cache

from counterscope.measures.repetition import WORD

PARAMETERS = {"alpha": 0.9, "beta": 3.0, "gamma": 0.5}
STEMMERS = {
    "ar": "arabic",
    "da": "danish",
    "de": "german",
    "en": "english",
    "es": "spanish",
    "fi": "finnish",
    "fr": "french",
    "hu": "hungarian",
    "it": "italian",
    "nb": "norwegian",
    "nl": "dutch",
    "nn": "norwegian",
    "no": "norwegian",
    "pt": "portuguese",
    "ro": "romanian",
    "ru": "russian",
    "sv": "swedish",
}
TOKEN = rf"{WORD}|\S"


def tokens_of(text: str) -> list[str]:
    """Words and single punctuation marks, in lower case. A curly apostrophe is a straight one."""
    import regex

    return regex.findall(TOKEN, unicodedata.normalize("NFC", text).lower().replace("’", "'"))


def meteor(reply: str, reference: str, language: str) -> float:
    """From 0 to 1. In a language that has no stemmer, only equal words match."""
    from nltk.translate.meteor_score import single_meteor_score

    words = _Words(STEMMERS.get(language))
    return float(
        single_meteor_score(
            tokens_of(reference), tokens_of(reply), stemmer=words, wordnet=words, **PARAMETERS
        )
    )


class _Words:
    """What NLTK asks of a stemmer and of WordNet."""

    def __init__(self, stemmer: str | None) -> None:
        self.stemmer = stemmer

    def stem(self, word: str) -> str:
        return _stem(word, self.stemmer) if self.stemmer else word

    def synsets(self, word: str) -> list[object]:
        return []


@lru_cache(maxsize=100_000)
def _stem(word: str, stemmer: str) -> str:
    from nltk.stem.snowball import SnowballStemmer

    # A new one each time, since the Arabic stemmer keeps state from one word to the next.
    return str(SnowballStemmer(stemmer).stem(word))

"""The ways in which an extracted statement goes wrong that a program can see."""

from dataclasses import dataclass
from difflib import SequenceMatcher

import regex

from counterscope.inference.checks import wrong_language
from counterscope.inference.seq2seq.pairs import fold

FLAGS = {
    "empty": "The statement has no words",
    "copy": "The statement copies the message",
    "loop": "The statement repeats itself",
    "cut_off": "The statement was cut off before its end",
    "wrong_language": "The statement is not in the item's language",
}
# Scripts written without spaces count a letter, with its marks, as a word.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
WORD = regex.compile(rf"[{UNSPACED}&&\p{{L}}]\p{{M}}*|[[\p{{L}}\p{{M}}\p{{N}}]--{UNSPACED}]+", regex.V1)
COPY_LIKENESS = 0.9
REPEATED_WORDS = regex.compile(r"(?<!\S)((?:\S+ )+?)\1{2}")
REPEATED_LETTERS = regex.compile(r"([^\s\d]{1,8}?)\1{7}")


@dataclass(frozen=True)
class Extraction:
    text: str
    flags: tuple[str, ...] = ()


def words(text: str) -> list[str]:
    """Folded words in any script. On ASCII they are the same as rouge-score's own."""
    return WORD.findall(fold(text))


def flagged(statement: str, message: str, language: str, *, cut_off: bool = False) -> Extraction:
    said, given = words(statement), words(message)
    if not said:
        return Extraction(statement, ("empty",))
    if cut_off:
        given = given[: len(said)]  # a copy of a long message stops at the limit
    found = {
        "copy": SequenceMatcher(None, said, given, autojunk=False).ratio() >= COPY_LIKENESS,
        "loop": REPEATED_WORDS.search(" ".join(said) + " ") or REPEATED_LETTERS.search(statement),
        "cut_off": cut_off,
        "wrong_language": wrong_language(statement, language),
    }
    return Extraction(statement, tuple(flag for flag, present in found.items() if present))

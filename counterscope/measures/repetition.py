"""How much a set of replies repeats itself: whole replies, and n-grams (Cettolo et al. 2014)."""

import math
import random
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

WINDOW = 1000
LONGEST_NGRAM = 4
SHUFFLES = 5
# Chinese and Japanese are written without spaces, and are taken a character at a time.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
WORD = rf"[{UNSPACED}]|[^\W{UNSPACED}]+"

Numbers = NDArray[np.int64]


def words_of(text: str) -> list[str]:
    """In lower case, without punctuation."""
    import regex

    return regex.findall(WORD, unicodedata.normalize("NFC", text).lower())


def duplicate_rate(replies: Sequence[str]) -> float | None:
    """The share of replies that copy an earlier one exactly, outer spaces aside. None under two replies."""
    if len(replies) < 2:
        return None
    return (len(replies) - len({reply.strip() for reply in replies})) / len(replies)


def repetition_rate(
    replies: Sequence[Sequence[str]], *, window: int = WINDOW, shuffles: int = SHUFFLES, seed: int = 0
) -> float | None:
    """From 0 to 100, for replies that are lists of words. None where they hold no 4-gram.

    The replies are shuffled, joined, and cut into windows that do not overlap; the last may be short. No
    n-gram spans two replies or two windows. The result does not depend on the order that they come in.
    """
    replies = sorted(list(reply) for reply in replies if reply)
    if not replies:
        return None
    lengths = np.array([len(reply) for reply in replies])
    owner = np.repeat(np.arange(len(replies)), lengths)
    offset = np.arange(len(owner)) - (np.cumsum(lengths) - lengths)[owner]
    ngrams, left_in_reply = _numbered_ngrams(replies), lengths[owner] - offset
    shuffler, rates = random.Random(seed), []
    for _ in range(shuffles):
        order = np.array(shuffler.sample(range(len(replies)), len(replies)))
        starts = np.empty_like(lengths)
        starts[order] = np.cumsum(lengths[order]) - lengths[order]
        windows, place = np.divmod(starts[owner] + offset, window)
        room, shares = np.minimum(left_in_reply, window - place), []
        for n, numbers in enumerate(ngrams, start=1):
            _, counts = np.unique((windows * len(owner) + numbers)[room >= n], return_counts=True)
            if not len(counts):
                return None
            shares.append(float(np.mean(counts > 1)))
        rates.append(100 * math.prod(shares) ** (1 / LONGEST_NGRAM))
    return math.fsum(rates) / shuffles


def _numbered_ngrams(replies: Sequence[Sequence[str]]) -> list[Numbers]:
    """For each n, a number for the n-gram that starts at each word. Equal n-grams get equal numbers."""
    vocabulary: dict[str, int] = {}
    words = np.array([vocabulary.setdefault(word, len(vocabulary)) for reply in replies for word in reply])
    ngrams = [words.astype(np.int64)]
    for n in range(1, LONGEST_NGRAM):
        ngrams.append(np.unique(ngrams[-1] * len(vocabulary) + np.roll(words, -n), return_inverse=True)[1])
    return ngrams

"""Training pairs, and a held-out split that does not leak."""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from counterscope.errors import InputError

FEWEST_MESSAGES = 5


@dataclass(frozen=True)
class Pair:
    """A message and one statement that it implies. Translations of a message share a `group`."""

    message: str
    statement: str
    language: str
    group: str = ""

    def __post_init__(self) -> None:
        for name in ("message", "statement", "language"):
            if not getattr(self, name).strip():
                raise InputError(f"A training pair has no {name}.", field=name)


def fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def count_messages(pairs: Iterable[Pair]) -> Counter[str]:
    """The number of different messages in each language."""
    return Counter(language for language, _ in {(pair.language, fold(pair.message)) for pair in pairs})


def split_pairs(
    pairs: Sequence[Pair], held_out_share: float = 0.1, seed: int = 0
) -> tuple[list[Pair], list[Pair]]:
    """Hold out about that share of each language's messages, with all their repeats and translations.

    No language loses its last training message. The order of the pairs does not affect the split.
    """
    if not 0 < held_out_share < 1:
        raise InputError("The held-out share must be above 0 and below 1.", field="held_out_share")
    families = _families(pairs, seed)
    if len(families) < FEWEST_MESSAGES:
        raise InputError(
            f"Training needs at least {FEWEST_MESSAGES} different messages, and these pairs have "
            f"{len(families)}, counting repeats and translations once. Add pairs, or extract few-shot "
            "with a chat model.",
            code="too_few_pairs",
        )
    chosen = _choose([count_messages(family) for family in families], held_out_share)
    if not chosen:
        raise InputError(
            "Nothing can be held out without leaving a language with no training pairs. Add more messages "
            "in each language.",
            code="too_few_pairs",
        )
    held_out = {pair for index in chosen for pair in families[index]}
    return [pair for pair in pairs if pair not in held_out], [pair for pair in pairs if pair in held_out]


def _families(pairs: Sequence[Pair], seed: int) -> list[list[Pair]]:
    """Pairs joined by any chain of repeats and translations, shuffled by the seed."""
    from scipy.cluster.hierarchy import DisjointSet

    links = DisjointSet(range(len(pairs)))
    first_with: dict[tuple[str, str], int] = {}
    for index, pair in enumerate(pairs):
        links.merge(index, first_with.setdefault(("message", fold(pair.message)), index))
        if pair.group:
            links.merge(index, first_with.setdefault(("group", pair.group), index))

    def lot(family: list[Pair]) -> bytes:
        return hashlib.sha256(f"{seed}:{min(fold(pair.message) for pair in family)}".encode()).digest()

    return sorted(([pairs[index] for index in subset] for subset in links.subsets()), key=lot)


def _choose(families: Sequence[Counter[str]], share: float) -> set[int]:
    totals: Counter[str] = Counter()
    for family in families:
        totals.update(family)
    spare = {language: total - 1 for language, total in totals.items()}
    wanted = {language: min(max(1, round(share * n)), spare[language]) for language, n in totals.items()}
    chosen: set[int] = set()
    held: Counter[str] = Counter()

    def fits(index: int, limits: dict[str, int]) -> bool:
        return index not in chosen and all(
            held[language] + n <= limits[language] for language, n in families[index].items()
        )

    def take(index: int) -> None:
        chosen.add(index)
        held.update(families[index])

    # Rare languages choose first, before the languages of their translations have had their fill.
    for language in sorted(totals, key=lambda language: (totals[language], language)):
        candidates = [index for index, family in enumerate(families) if language in family]
        for index in candidates:
            if fits(index, wanted):
                take(index)
        if not held[language] and (too_big := [index for index in candidates if fits(index, spare)]):
            take(min(too_big, key=lambda index: families[index].total()))
    return chosen

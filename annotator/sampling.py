"""Seeded samples of messages."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from annotator.models import Item
from counterscope.core.digests import seeded
from counterscope.measures import stratified_sample


def sample_items(
    items: Iterable[Item],
    size: int,
    seed: int,
    *,
    stratum: Callable[[Item], str] = lambda item: item.target,
    seen: Iterable[Item] = (),
) -> list[Item]:
    """Up to `size` items in each language, in proportion by stratum.

    Messages that exist in every language come first, so that each language gets the same ones.
    No text is drawn twice, nor one that is among `seen` or translates one of them.
    """
    seen = list(seen)
    used = {(item.language, item.twin_key) for item in seen}
    translated = {item.parallel_id for item in seen if item.parallel_id}
    messages: dict[str, dict[str, Item]] = defaultdict(dict)
    for item in sorted(items, key=lambda item: item.key):
        if item.parallel_id not in translated:
            key = f"shared {item.parallel_id}" if item.parallel_id else f"own {item.language} {item.key}"
            if item.language in messages[key]:  # a second item of one language is a message of its own
                key = f"own {item.language} {item.key}"
            messages[key][item.language] = item
    languages = sorted({language for message in messages.values() for language in message})

    chosen: dict[str, list[Item]] = {language: [] for language in languages}

    def draw(wanted: list[str]) -> None:
        room = size - len(chosen[wanted[0]])
        taken, strata = set(used), {}
        for key in sorted(messages, key=lambda key: (seeded(seed, key), key)) if room else ():
            texts = {(code, item.twin_key) for code, item in messages[key].items() if code in wanted}
            if len(texts) == len(wanted) and not texts & taken:
                taken |= texts
                strata[key] = stratum(messages[key][wanted[0]])
        for key in stratified_sample(strata, room, seed) if strata else ():
            for language in wanted:
                chosen[language].append(messages[key][language])
                used.add((language, messages[key][language].twin_key))

    for wanted in [languages, *([language] for language in languages)] if languages else ():
        draw(wanted)
    return [item for language in languages for item in chosen[language]]

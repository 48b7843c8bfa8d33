"""Which values raters mistake for each other: where a guideline needs work."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations, product

from counterscope.measures.ratings import Rating, Value, by_unit, domain_of, label_sets


@dataclass(frozen=True)
class Confusion:
    """`pairs` pairs of raters, on `units` units, split between `a` and `b`. `a` sorts before `b`."""

    a: Value
    b: Value
    pairs: int
    units: int


def confusions(ratings: Iterable[Rating], *, multilabel: bool = False) -> list[Confusion]:
    """Most pairs first, then most units, then by value.

    With `multilabel`, two raters confuse a and b if only one of them chose a and only the other chose b.
    """
    answers = label_sets(ratings) if multilabel else by_unit(ratings)
    values = domain_of(answers, "nominal", None, sets=multilabel)
    place = {value: code for code, value in enumerate(values)}
    pairs: Counter[tuple[int, int]] = Counter()
    units: Counter[tuple[int, int]] = Counter()
    for given in answers.values():
        tallied = Counter(given.values())
        found = set()
        for one, other in combinations(tallied, 2):
            for a, b in product(one - other, other - one) if multilabel else [(one, other)]:
                key = (min(place[a], place[b]), max(place[a], place[b]))
                pairs[key] += tallied[one] * tallied[other]
                found.add(key)
        units.update(found)
    ranked = sorted(pairs, key=lambda key: (-pairs[key], -units[key], key))
    return [Confusion(values[a], values[b], pairs[a, b], units[a, b]) for a, b in ranked]

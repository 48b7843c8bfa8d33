"""From rows of scores to one value, or one difference, for each message."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from statistics import fmean

from counterscope.core.digests import folded
from counterscope.tables.scores import ScoreRow

# A language and an item.
Key = tuple[str | None, str]


@dataclass
class Pairs:
    # Each list has an entry for each message.
    units: list[Hashable] = field(default_factory=list)
    a: list[float] = field(default_factory=list)
    b: list[float] = field(default_factory=list)
    differences: list[float] = field(default_factory=list)
    # The difference in log(1 + words), which an empty reply has too. NaN where a length is not known.
    log_ratios: list[float] = field(default_factory=list)
    # Items with a row in either condition, but no pair of scores.
    missing: int = 0
    # Paired items that joined another with the same text.
    merged: int = 0
    # Scores on paired items whose rater did not score the other reply.
    unmatched_scores: int = 0


def text_unit(message: str) -> tuple[str, str]:
    return "text", folded(message)


class Group:
    """Scores that are analysed together. Items with the same entry in `units` count as one message."""

    def __init__(self, rows: Iterable[ScoreRow], units: Mapping[Key, Hashable]) -> None:
        self.units = units
        self.items: dict[Key, dict[str, list[ScoreRow]]] = {}
        for row in rows:
            self.items.setdefault((row.language, row.item), {}).setdefault(row.condition, []).append(row)

    def unit(self, key: Key) -> Hashable:
        return self.units.get(key, ("item", *key))

    def repeats(self) -> int:
        return len(self.items) - len(set(map(self.unit, self.items)))

    def conditions(self) -> set[str]:
        return {condition for replies in self.items.values() for condition in replies}

    def means(self, metric: str, condition: str) -> dict[Hashable, float]:
        """Each message's score: the mean over raters, then over its repeats."""
        units = defaultdict(list)
        for key, replies in self.items.items():
            if given := [row.values[metric] for row in replies.get(condition, ()) if metric in row.values]:
                units[self.unit(key)].append(fmean(given))
        return {unit: fmean(repeats) for unit, repeats in units.items()}

    def pairs(self, metric: str, a: str, b: str) -> Pairs:
        pairs = Pairs()
        units: dict[Hashable, list[tuple[float, float, float, float]]] = defaultdict(list)
        for key, replies in self.items.items():
            first, second = (
                {(row.rater, row.pair): row for row in replies.get(condition, ()) if metric in row.values}
                for condition in (a, b)
            )
            # A strict rater who scored one reply alone would otherwise look like an effect.
            if both := [(first[rater], second[rater]) for rater in first if rater in second]:
                scores = [(x.values[metric], y.values[metric]) for x, y in both]
                units[self.unit(key)].append(
                    (
                        fmean([x for x, _ in scores]),
                        fmean([y for _, y in scores]),
                        fmean([y - x for x, y in scores]),
                        _log_length(both[0][1]) - _log_length(both[0][0]),
                    )
                )
                # A reply's showings beside other replies are no part of this pair.
                shown = {x.pair for x, _ in both}
                pairs.unmatched_scores += sum(pair in shown for _, pair in [*first, *second]) - 2 * len(both)
            elif a in replies or b in replies:
                pairs.missing += 1
        for unit, repeats in units.items():
            mean_a, mean_b, difference, log_ratio = map(fmean, zip(*repeats, strict=True))
            pairs.units.append(unit)
            pairs.a.append(mean_a)
            pairs.b.append(mean_b)
            pairs.differences.append(difference)
            pairs.log_ratios.append(log_ratio)
            pairs.merged += len(repeats) - 1
        return pairs


def _log_length(row: ScoreRow) -> float:
    return math.nan if row.words is None else math.log1p(row.words)

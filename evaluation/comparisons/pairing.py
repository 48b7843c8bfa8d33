"""From rows of scores to one value, or one difference, for each message."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import sub

from counterscope.core.digests import folded
from counterscope.tables.scores import ScoreRow

# A language and an item.
Key = tuple[str | None, str]
# One reply's rows, by rater and pair.
Showings = dict[tuple[str | None, str], ScoreRow]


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
        self._metric = ""
        self._kept: dict[str, list[Showings]] = {}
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
                units[self.unit(key)].append(_mean(given))
        return {unit: _mean(repeats) for unit, repeats in units.items()}

    def _scores(self, metric: str, condition: str) -> list[Showings]:
        """For each item. Those of the latest metric are kept, since a condition is in several contrasts."""
        if metric != self._metric:
            self._metric, self._kept = metric, {}
        if condition not in self._kept:
            self._kept[condition] = [
                {(row.rater, row.pair): row for row in replies.get(condition, ()) if metric in row.values}
                for replies in self.items.values()
            ]
        return self._kept[condition]

    def pairs(self, metric: str, a: str, b: str) -> Pairs:
        pairs = Pairs()
        units: dict[Hashable, list[tuple[float, float, float, float]]] = defaultdict(list)
        sides = zip(self.items.items(), self._scores(metric, a), self._scores(metric, b), strict=True)
        for (key, replies), first, second in sides:
            # A strict rater who scored one reply alone would otherwise look like an effect.
            if both := [(first[rater], second[rater]) for rater in first if rater in second]:
                xs, ys = [x.values[metric] for x, _ in both], [y.values[metric] for _, y in both]
                log_ratio = _log_length(both[0][1]) - _log_length(both[0][0])
                units[self.unit(key)].append((_mean(xs), _mean(ys), _mean([*map(sub, ys, xs)]), log_ratio))
                if len(first) + len(second) > 2 * len(both):
                    # A reply's showings beside other replies are no part of this pair.
                    shown = {x.pair for x, _ in both}
                    pairs.unmatched_scores += sum(one in shown for _, one in [*first, *second]) - 2 * len(
                        both
                    )
            elif a in replies or b in replies:
                pairs.missing += 1
        for unit, repeats in units.items():
            mean_a, mean_b, difference, log_ratio = (
                repeats[0] if len(repeats) == 1 else map(_mean, zip(*repeats, strict=True))
            )
            pairs.units.append(unit)
            pairs.a.append(mean_a)
            pairs.b.append(mean_b)
            pairs.differences.append(difference)
            pairs.log_ratios.append(log_ratio)
            pairs.merged += len(repeats) - 1
        return pairs


def _log_length(row: ScoreRow) -> float:
    return math.nan if row.words is None else math.log1p(row.words)


def _mean(values: Sequence[float]) -> float:
    """What `statistics.fmean` gives, without checks that would take most of a report's time."""
    return math.fsum(values) / len(values)

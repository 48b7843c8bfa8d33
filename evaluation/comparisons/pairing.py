"""From rows of scores to one difference for each message."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from statistics import fmean

from counterscope.tables.scores import ScoreRow


@dataclass
class Pairs:
    # Each list has an entry for each message.
    a: list[float] = field(default_factory=list)
    b: list[float] = field(default_factory=list)
    differences: list[float] = field(default_factory=list)
    # Items with a row in either condition, but no pair of scores.
    missing: int = 0
    # Paired items that joined another with the same text.
    merged: int = 0
    # Scores on paired items whose rater did not score the other reply.
    unmatched_scores: int = 0


class Group:
    """The scores of one language and model. `messages` has the text of each item, where it is known."""

    def __init__(self, rows: Iterable[ScoreRow], messages: Mapping[str, str]) -> None:
        self.messages = messages
        self.items: dict[str, dict[str, list[ScoreRow]]] = {}
        for row in rows:
            self.items.setdefault(row.item, {}).setdefault(row.condition, []).append(row)

    def unit(self, item: str) -> tuple[str, str]:
        return ("text", self.messages[item]) if item in self.messages else ("item", item)

    def repeats(self) -> int:
        return len(self.items) - len(set(map(self.unit, self.items)))

    def pairs(self, metric: str, a: str, b: str) -> Pairs:
        pairs = Pairs()
        units: dict[tuple[str, str], list[tuple[float, float, float]]] = defaultdict(list)
        for item, replies in self.items.items():
            first, second = (
                {row.rater: row.values[metric] for row in replies.get(condition, ()) if metric in row.values}
                for condition in (a, b)
            )
            # A strict rater who scored one reply alone would otherwise look like an effect.
            if both := [(first[rater], second[rater]) for rater in first if rater in second]:
                units[self.unit(item)].append(
                    (
                        fmean([x for x, _ in both]),
                        fmean([y for _, y in both]),
                        fmean([y - x for x, y in both]),
                    )
                )
                pairs.unmatched_scores += len(first) + len(second) - 2 * len(both)
            elif a in replies or b in replies:
                pairs.missing += 1
        for repeats in units.values():
            mean_a, mean_b, difference = map(fmean, zip(*repeats, strict=True))
            pairs.a.append(mean_a)
            pairs.b.append(mean_b)
            pairs.differences.append(difference)
            pairs.merged += len(repeats) - 1
        return pairs

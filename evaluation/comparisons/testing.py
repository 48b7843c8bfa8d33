"""The tests of one group of scores, corrected family by family."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from statistics import fmean
from typing import Any

from counterscope import measures
from counterscope.tables.scores import LENGTH
from evaluation.comparisons.contrasts import Contrast
from evaluation.comparisons.pairing import Group, Pairs

CORRECTIONS = {"holm": measures.holm, "bh": measures.benjamini_hochberg}
Test = dict[str, Any]


def run_tests(
    group: Group,
    metrics: Iterable[str],
    family_of: Mapping[Contrast, str],
    *,
    zeros: str = "pratt",
    correction: str = "holm",
) -> list[Test]:
    tests: list[Test] = []
    for metric in metrics:
        for (a, b), family in family_of.items():
            pairs = group.pairs(metric, a, b)
            adjusted = None if metric == LENGTH else _at_equal_length(pairs)
            tests.append(
                {"metric": metric, "a": a, "b": b}
                | _figures(pairs, zeros)
                | {"family": family, "length_adjusted": adjusted}
            )
    together: dict[tuple[str, str | None], list[Test]] = defaultdict(list)
    for test in tests:
        # Lengths differ almost by design, and would make every other metric's p look smaller.
        alone = correction == "holm" or test["metric"] == LENGTH
        together[test["family"], test["metric"] if alone else None].append(test)
    for members in together.values():
        _correct(members, correction)
        _correct([test["length_adjusted"] for test in members if test["length_adjusted"]], correction)
    return tests


def _figures(pairs: Pairs, zeros: str) -> Test:
    test = measures.signed_rank_test(pairs.differences, zeros)
    # The documented keys come first, in their order.
    first = dict.fromkeys(("n", "mean_difference", "p", "p_adjusted", "rank_biserial"))
    return {
        **first,
        **test.as_dict(),
        "mean_a": fmean(pairs.a) if pairs.a else None,
        "mean_b": fmean(pairs.b) if pairs.b else None,
        "missing": pairs.missing,
        "merged": pairs.merged,
        "unmatched_scores": pairs.unmatched_scores,
    }


def _at_equal_length(pairs: Pairs) -> Test | None:
    """None unless every length is known, so that it speaks of the same messages as the raw test."""
    if not pairs.differences or any(map(math.isnan, pairs.log_ratios)):
        return None
    return asdict(measures.length_adjusted(pairs.differences, pairs.log_ratios))


def _correct(family: Sequence[Test], correction: str) -> None:
    adjusted = CORRECTIONS[correction]([test["p"] for test in family])
    size = sum(p is not None for p in adjusted)
    for test, p in zip(family, adjusted, strict=True):
        test.update(p_adjusted=p, family_size=size)

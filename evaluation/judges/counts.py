"""How far a judge has got with some outputs."""

from collections.abc import Mapping
from dataclasses import dataclass

from evaluation.models import Judge


@dataclass(frozen=True)
class Counts:
    """Of outputs, so they add up to the number given, though identical ones were asked once."""

    rated: int
    failed: int
    missing: int


def counts_of(judge: Judge, keys: Mapping[int, str]) -> Counts:
    """`keys` is from `stored.keys_of`."""
    failed = dict(judge.judgements.values_list("key", "failed"))
    outcomes = [failed.get(key) for key in keys.values()]
    return Counts(outcomes.count(False), outcomes.count(True), outcomes.count(None))

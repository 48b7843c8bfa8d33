import hashlib
import math
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from counterscope.errors import InputError
from counterscope.measures import stratified_sample
from tests.measures.tables import repeatable


@repeatable
@given(st.lists(st.sampled_from(["a", "b", None, ("en", 1)]), max_size=40), st.integers(0, 45), st.integers())
def test_each_stratum_gets_its_share_whatever_the_order(kinds, size, seed):
    strata = dict(enumerate(kinds))
    sample = stratified_sample(strata, size, seed)
    assert len(set(sample)) == len(sample) == min(size, len(kinds))
    assert sample == stratified_sample(dict(reversed(strata.items())), size, seed)
    drawn = Counter(strata[key] for key in sample)
    for kind, members in Counter(kinds).items():
        quota = len(sample) * members / len(kinds)
        assert math.floor(quota) <= drawn[kind] <= math.ceil(quota)


def test_the_largest_remainders_take_the_places_left():
    strata = dict(enumerate("a" * 53 + "b" * 38 + "c" * 9))
    assert Counter(strata[key] for key in stratified_sample(strata, 10, 0)) == {"a": 5, "b": 4, "c": 1}


def test_the_draw_follows_the_documented_hash_for_ints_and_text_alike():
    expected = sorted(range(50), key=lambda key: hashlib.sha256(f"7:key:{key}".encode()).digest())[:5]
    assert stratified_sample(dict.fromkeys(range(50)), 5, 7) == expected
    assert stratified_sample(dict.fromkeys(map(str, range(50))), 5, 7) == list(map(str, expected))


def test_a_tied_remainder_favours_no_stratum():
    firsts = Counter(stratified_sample({1: "a", 2: "b"}, 1, seed)[0] for seed in range(200))
    assert 75 < firsts[1] < 125


@pytest.mark.parametrize(("strata", "size"), [({1: "a"}, -1), ({object(): "a"}, 1), ({1: float("nan")}, 1)])
def test_a_negative_size_or_a_name_with_no_stable_text_is_refused(strata, size):
    with pytest.raises(InputError):
        stratified_sample(strata, size, 0)

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from counterscope.errors import InputError
from counterscope.inference.seq2seq.pairs import Pair, count_messages, fold, split_pairs
from tests import needs
from tests.inference.seq2seq.tiny import toy_pairs


def singles(n, language="en"):
    return [Pair(f"{language} message {i}", "statement", language) for i in range(n)]


def test_each_language_gives_its_share():
    _, held_out = split_pairs(singles(200) + singles(50, "es") + singles(2, "it") + singles(1, "eu"))
    assert count_messages(held_out) == {"en": 20, "es": 5, "it": 1}


def test_translations_are_held_out_together():
    train, held_out = split_pairs(toy_pairs())
    assert count_messages(held_out) == {"en": 4, "es": 4, "it": 4}
    assert not {pair.group for pair in train} & {pair.group for pair in held_out}


def test_a_chain_of_repeats_and_translations_stays_together():
    chain = [
        Pair("They  steal", "s", "en", "a"),
        Pair("Roban", "s", "es", "a"),
        Pair("ROBAN\n", "t", "es", "b"),
        Pair("Rubano", "s", "it", "b"),
    ]
    pairs = chain + singles(4) + singles(4, "es") + singles(4, "it")
    held = {len(set(chain) & set(split_pairs(pairs, 0.5, seed)[1])) for seed in range(20)}
    assert held == {0, 4}


def test_one_huge_family_is_not_held_out():
    huge = [Pair(f"same {i}", "s", "en", "one") for i in range(80)]
    assert all(len(split_pairs(huge + singles(20), seed=seed)[1]) == 10 for seed in range(10))


def test_families_larger_than_the_share_still_give_held_out_pairs():
    pairs = [Pair(f"message {i}", "s", "en", str(i // 3)) for i in range(15)]
    assert len(split_pairs(pairs)[1]) == 3


def test_the_seed_decides_and_the_order_does_not():
    pairs = toy_pairs()
    assert (
        set(split_pairs(pairs)[1]) == set(split_pairs(pairs[::-1])[1]) != set(split_pairs(pairs, seed=1)[1])
    )


any_pair = st.builds(
    Pair,
    st.text("abAB ", min_size=1, max_size=5).filter(str.strip),
    st.just("s"),
    st.sampled_from(["en", "es", "it"]),
    st.sampled_from(["", "", "1", "2", "3"]),
)


@settings(deadline=None, max_examples=50)
@given(st.lists(any_pair, max_size=30), st.floats(0.01, 0.99))
def test_no_split_leaks_or_loses_a_pair_or_a_language(extra, share):
    pairs = singles(5) + extra
    train, held_out = split_pairs(pairs, share)
    assert held_out and len(train) + len(held_out) == len(pairs)
    assert not {fold(p.message) for p in train} & {fold(p.message) for p in held_out}
    assert {p.group for p in train} & {p.group for p in held_out} <= {""}
    assert {p.language for p in train} == {p.language for p in pairs}


@pytest.mark.parametrize(
    "pairs", [[], singles(4), singles(1) * 50, [Pair(code, "s", code) for code in ("a", "b", "c", "d", "e")]]
)
def test_too_few_pairs_are_refused(pairs):
    with pytest.raises(InputError) as caught:
        split_pairs(pairs)
    assert caught.value.code == "too_few_pairs"


@pytest.mark.parametrize("share", [0, 1, float("nan")])
def test_the_share_is_checked(share):
    with pytest.raises(InputError, match="held-out share"):
        split_pairs(singles(20), share)


def test_a_pair_needs_its_statement():
    with pytest.raises(InputError, match="no statement"):
        Pair("message", " ", "en")


def test_what_pages_use_does_not_import_torch():
    code = (
        "import sys; from counterscope.inference.seq2seq import bases, card, flags, pairs, recipe;"
        "bases.refuse_untuned('lab/extractor');"
        "assert not {'torch', 'transformers', 'django'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=needs.ROOT, check=True)

import random
from collections import Counter
from statistics import fmean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from counterscope.measures.repetition import duplicate_rate, repetition_rate, words_of


def counted_naively(replies, window):
    replies, shuffler, rates = sorted(reply for reply in replies if reply), random.Random(0), []
    for _ in range(5):
        shuffled = shuffler.sample(replies, len(replies))
        text = [(number, word) for number, reply in enumerate(shuffled) for word in reply]
        product = 1
        for n in (1, 2, 3, 4):
            repeated = distinct = 0
            for start in range(0, len(text), window):
                part = text[start : start + window]
                runs = [part[i : i + n] for i in range(len(part) - n + 1)]
                seen = Counter(tuple(word for _, word in run) for run in runs if run[0][0] == run[-1][0])
                distinct += len(seen)
                repeated += sum(count > 1 for count in seen.values())
            if not distinct:
                return None
            product *= repeated / distinct
        rates.append(100 * product**0.25)
    return fmean(rates)


@settings(deadline=None, max_examples=150)
@given(st.lists(st.lists(st.sampled_from("abc"), max_size=25), max_size=12), st.sampled_from([7, 30, 1000]))
def test_the_repetition_rate_equals_a_naive_count(replies, window):
    assert repetition_rate(replies, window=window) == pytest.approx(counted_naively(replies, window))


def test_the_same_over_many_windows_and_in_any_order():
    chance = random.Random(1)
    replies = [chance.choices("abcdefghijkl", k=chance.randrange(60)) for _ in range(150)]
    rate = repetition_rate(replies)
    assert 5 < rate < 95 and rate == pytest.approx(counted_naively(replies, 1000))
    assert repetition_rate(replies[::-1]) == rate


def test_rates_worked_by_hand():
    # Repeated over distinct: 4 of 6 words, 3 of 5 bigrams, 2 of 4 trigrams, 1 of 3 4-grams.
    assert repetition_rate([list("abcde"), list("abcdf")]) == pytest.approx(100 * (1 / 15) ** 0.25)
    assert repetition_rate([list("abcd")] * 2) == 100
    assert repetition_rate([list("abcd"), list("efgh")]) == 0


def test_without_a_4_gram_there_is_no_rate():
    assert repetition_rate([]) is None
    assert repetition_rate([[], list("abc"), list("abc")]) is None


def test_words_ignore_case_and_punctuation():
    assert words_of("¡No, NO es así! 不是") == ["no", "no", "es", "así", "不", "是"]


def test_the_duplicate_rate_counts_exact_copies_after_the_first():
    assert duplicate_rate(["No.", "No. ", "No.", "no.", "Yes."]) == 2 / 5
    assert duplicate_rate(["a", "b"]) == 0
    assert duplicate_rate(["a"]) is None

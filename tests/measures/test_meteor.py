import nltk.data
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.stem.snowball import SnowballStemmer
from nltk.translate.meteor_score import meteor_score

from counterscope.measures.meteor import STEMMERS, meteor, tokens_of
from counterscope.tables.languages import parse_language

WORDS = {
    "en": "the a worker workers working works pay pays paid tax taxes , .",
    "es": "los las trabajador trabajadores trabajan trabajar pagan pagar impuesto impuestos , .",
    "it": "i le lavoratore lavoratori lavorano lavorare pagano pagare tassa tasse , .",
}


class NoSynonyms:
    def synsets(self, word):
        return []


def by_formula(matches, chunks, reply_length, reference_length):
    precision, recall = matches / reply_length, matches / reference_length
    return 10 * precision * recall / (recall + 9 * precision) * (1 - 0.5 * (chunks / matches) ** 3)


@settings(deadline=None, max_examples=60)
@given(st.sampled_from([("en", "english"), ("es", "spanish"), ("it", "italian")]), st.data())
def test_it_equals_nltk_with_the_languages_stemmer(language, data):
    code, name = language
    words = st.lists(st.sampled_from(WORDS[code].split()), min_size=1, max_size=14)
    reply, reference = data.draw(words), data.draw(words)
    expected = meteor_score([reference], reply, stemmer=SnowballStemmer(name), wordnet=NoSynonyms())
    assert meteor(" ".join(reply).upper(), " ".join(reference), code) == pytest.approx(expected)


def test_it_equals_the_formula_worked_by_hand():
    # "they pay" and "taxes" are two chunks. Recall weighs more, so the two texts cannot be swapped.
    assert meteor("They pay taxes", "they pay their own taxes", "en") == pytest.approx(by_formula(3, 2, 3, 5))
    assert meteor("they pay their own taxes", "They pay taxes", "en") == pytest.approx(by_formula(3, 2, 5, 3))


def test_stems_match_only_by_the_languages_own_stemmer():
    pair = ("ellos trabajaban", "ellos trabajan")
    assert meteor(*pair, "es") == pytest.approx(by_formula(2, 1, 2, 2))
    assert meteor(*pair, "en") == meteor(*pair, "eu") == pytest.approx(by_formula(1, 1, 2, 2))


def test_it_needs_no_data_and_matches_no_synonyms(monkeypatch):
    monkeypatch.setattr(nltk.data, "path", [])
    assert meteor("car", "automobile", "en") == 0
    assert meteor("", "automobile", "en") == 0
    for code in STEMMERS:
        assert meteor("abc def", "abc xyz", code) == pytest.approx(by_formula(1, 1, 2, 2))


def test_every_snowball_language_is_used_under_its_own_code():
    names = set(SnowballStemmer.languages) - {"porter"}
    assert {name: STEMMERS[parse_language(name)] for name in names} == {name: name for name in names}


def test_tokens():
    assert tokens_of("¡L’ide\u0301a, 5%!") == ["¡", "l", "'", "idéa", ",", "5", "%", "!"]
    assert tokens_of("不是ok हिन्दी") == ["不", "是", "ok", "हिन्दी"]

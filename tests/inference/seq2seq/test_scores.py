# ruff: noqa: E402
import json

import pytest

from tests import needs

needs.library("rouge_score")
needs.library("sacrebleu")

from rouge_score.rouge_scorer import RougeScorer
from sacrebleu.metrics import BLEU, CHRF

from counterscope.inference.seq2seq.flags import flagged
from counterscope.inference.seq2seq.pairs import Pair
from counterscope.inference.seq2seq.scores import held_out_cases, score_extractions

TRAIN = [
    Pair("one", "robots are cold", "en"),
    Pair("two", "Pirates are thieves", "en"),
    Pair("Two", "pirates are  thieves", "en"),
]
HELD_OUT = [
    Pair("The goblins slept all day", "goblins are lazy and never do any work", "en"),
    Pair("the goblins  slept all day", "Goblins don't like to work at all.", "en"),
    Pair("Hide your wallet from pirates", "pirates are thieves who steal everything", "en"),
]
ANSWERS = ["goblins don't like to do any work", "Pirates are thieves"]


def report(held_out=HELD_OUT, answers=ANSWERS, train=TRAIN, languages=()):
    cases = held_out_cases(held_out)
    outputs = [flagged(text, case.message, case.language) for text, case in zip(answers, cases, strict=True)]
    return score_extractions(cases, outputs, train, languages)


@pytest.mark.parametrize(
    ("system", "texts"),
    [
        ("model", ANSWERS),
        ("copy_message", [HELD_OUT[0].message, HELD_OUT[2].message]),
        ("commonest_statement", ["Pirates are thieves"] * 2),
    ],
)
def test_each_figure_is_its_librarys(system, texts):
    scores = report()["languages"]["en"]["scores"][system]
    first, second, third = (pair.statement for pair in HELD_OUT)
    for name in ("rouge1", "rouge2", "rougeL"):
        scorer = RougeScorer([name])
        best = max(scorer.score(reference, texts[0])[name].fmeasure for reference in (first, second))
        assert scores[name] == pytest.approx(50 * (best + scorer.score(third, texts[1])[name].fmeasure))
    for name, metric in (("bleu", BLEU(lowercase=True)), ("chrf", CHRF(lowercase=True))):
        assert scores[name] == metric.corpus_score(texts, [[first, third], [second, None]]).score
        assert scores["signatures"][name] == str(metric.get_signature())


def test_matching_any_one_reference_is_perfect():
    scores = report(answers=[HELD_OUT[1].statement, HELD_OUT[2].statement])["languages"]["en"]["scores"]
    for name in ("rouge1", "rouge2", "rougeL", "chrf", "bleu"):
        assert scores["model"][name] == pytest.approx(100)


@pytest.mark.parametrize(
    ("language", "reference", "answer", "rouge1"),
    [
        ("es", "él es niño", "él es niña", 200 / 3),
        ("ru", "они все очень ленивые", "они все очень злые", 75),
        ("zh", "他们很懒", "他们很坏", 75),
        ("ja", "かれらは", "かれらが", 75),
    ],
)
def test_accents_and_other_scripts_count(language, reference, answer, rouge1):
    scores = report([Pair("x", reference, language)], [answer])["languages"][language]["scores"]["model"]
    assert scores["rouge1"] == pytest.approx(rouge1)
    assert language == "es" or scores["bleu"] > 0  # three words have no 4-gram


def test_rates_count_wrong_languages_and_empty_answers():
    answers = ["los duendes son unos vagos y no quieren trabajar nunca", ""]
    scores = report(answers=answers)["languages"]["en"]["scores"]
    assert scores["model"]["rates"] == {
        "empty": 0.5,
        "copy": 0,
        "loop": 0,
        "cut_off": 0,
        "wrong_language": 0.5,
    }
    assert scores["copy_message"]["rates"]["copy"] == 1


def test_counts_and_warnings_for_each_language():
    result = report(
        [*HELD_OUT, Pair("hola", "son vagos", "es")],
        ["nothing", "alike", "son vagos"],
        [*TRAIN, Pair("hallo", "sie sind faul", "de")],
        languages=["it"],
    )
    assert json.loads(json.dumps(result, allow_nan=False)) == result
    counts = {
        language: (entry["train_messages"], entry["train_pairs"], entry["held_out_messages"])
        for language, entry in result["languages"].items()
    }
    assert counts == {"de": (1, 1, 0), "en": (2, 3, 2), "es": (0, 0, 1), "it": (0, 0, 0)}
    assert result["languages"]["es"]["scores"]["commonest_statement"] is None
    assert result["languages"]["de"]["scores"]["model"] is None
    warnings = " ".join(result["warnings"])
    for part in (
        "no training pairs in “es”",
        "no training pairs in “it”",
        "No message in “de”",
        "“en” are rough",
        "In “en”, the model's ROUGE-L is no better",
    ):
        assert part in warnings
    assert "In “es”" not in warnings

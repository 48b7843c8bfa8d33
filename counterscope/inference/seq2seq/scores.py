"""Held-out scores for each language, beside what could be had without a model."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from statistics import fmean
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from rouge_score.rouge_scorer import RougeScorer
from sacrebleu.metrics import BLEU, CHRF

from counterscope.inference.language import base_language
from counterscope.inference.seq2seq.flags import FLAGS, Extraction, flagged, words
from counterscope.inference.seq2seq.pairs import Pair, count_messages, fold

if TYPE_CHECKING:
    from counterscope.inference.seq2seq.extraction import Extractor

ROUGES = ("rouge1", "rouge2", "rougeL")
ROUGE_SIGNATURE = "rouge-score|f1|case:lc|tok:unicode|stem:no|refs:best"
# sacrebleu's own choice for Japanese and Korean needs MeCab.
BLEU_TOKENISERS = {"zh": "zh"} | dict.fromkeys(("ja", "km", "ko", "lo", "my", "th"), "char")
BASELINES = ("copy_message", "commonest_statement")
FEW_HELD_OUT = 30


@dataclass(frozen=True)
class Case:
    """A held-out message, and the statements of which any one is a right answer."""

    message: str
    language: str
    references: list[str]


def held_out_cases(pairs: Iterable[Pair]) -> list[Case]:
    cases: dict[tuple[str, str], Case] = {}
    for pair in pairs:
        case = cases.setdefault((pair.language, fold(pair.message)), Case(pair.message, pair.language, []))
        if pair.statement not in case.references:
            case.references.append(pair.statement)
    return list(cases.values())


def evaluate(
    extractor: "Extractor", train: Sequence[Pair], held_out: Sequence[Pair], languages: Iterable[str] = ()
) -> dict[str, Any]:
    """Extract from each held-out message once, and score it as `score_extractions` does."""
    cases = held_out_cases(held_out)
    outputs = extractor.extract([(case.message, case.language) for case in cases])
    return score_extractions(cases, outputs, train, languages)


def score_extractions(
    cases: Sequence[Case], outputs: Sequence[Extraction], train: Sequence[Pair], languages: Iterable[str] = ()
) -> dict[str, Any]:
    """A JSON-safe report. `languages` are further ones in which the model is meant to be used.

    Scores run from 0 to 100 and the rates of flags from 0 to 1. What cannot be computed is None.
    """
    trained = count_messages(train)
    report: dict[str, Any] = {"languages": {}, "warnings": []}
    for language in sorted({*trained, *languages, *(case.language for case in cases)}):
        own = [
            (case, output) for case, output in zip(cases, outputs, strict=True) if case.language == language
        ]
        statements = [pair.statement for pair in train if pair.language == language]
        commonest = _commonest(statements)
        scores = _beside_baselines(own, commonest)
        report["languages"][language] = {
            "train_messages": trained[language],
            "train_pairs": len(statements),
            "held_out_messages": len(own),
            "commonest_statement": commonest,
            "scores": scores,
        }
        report["warnings"] += _warnings(language, len(statements), len(own))
        if any(scores[name] and scores[name]["rougeL"] >= scores["model"]["rougeL"] for name in BASELINES):
            report["warnings"].append(f"In “{language}”, the model's ROUGE-L is no better than a baseline's.")
    return report


def _beside_baselines(answered: Sequence[tuple[Case, Extraction]], commonest: str | None) -> dict[str, Any]:
    scores: dict[str, Any] = dict.fromkeys(("model", *BASELINES))
    if cases := [case for case, _ in answered]:
        scores["model"] = _score(cases, [output for _, output in answered])
        scores["copy_message"] = _score(cases, [flagged(c.message, c.message, c.language) for c in cases])
        if commonest:
            constant = [flagged(commonest, case.message, case.language) for case in cases]
            scores["commonest_statement"] = _score(cases, constant)
    return scores


def _commonest(statements: Sequence[str]) -> str | None:
    counts = Counter(map(fold, statements))
    return max(statements, key=lambda statement: counts[fold(statement)], default=None)


def _warnings(language: str, train_pairs: int, held_out: int) -> list[str]:
    warnings = []
    if not train_pairs:
        warnings.append(
            f"There were no training pairs in “{language}”, so the model may answer in another language. "
            "Add pairs in it, or extract few-shot with a chat model."
        )
    elif not held_out:
        warnings.append(f"No message in “{language}” could be held out, so it has no scores.")
    if 0 < held_out < FEW_HELD_OUT:
        warnings.append(f"The scores for “{language}” are rough: it has few held-out messages ({held_out}).")
    return warnings


def _score(cases: Sequence[Case], outputs: Sequence[Extraction]) -> dict[str, Any]:
    texts = [output.text for output in outputs]
    scorer = RougeScorer(ROUGES, tokenizer=SimpleNamespace(tokenize=words))
    best = [scorer.score_multi(case.references, text) for case, text in zip(cases, texts, strict=True)]
    scores: dict[str, Any] = {name: 100 * fmean(row[name].fmeasure for row in best) for name in ROUGES}
    signatures = {"rouge": ROUGE_SIGNATURE}
    # A missing reference must be None: "" would count as the closest length and lift the brevity penalty.
    streams: list[Any] = list(zip_longest(*(case.references for case in cases)))
    tokeniser = BLEU_TOKENISERS.get(base_language(cases[0].language), "13a")
    metrics = {"chrf": CHRF(lowercase=True), "bleu": BLEU(lowercase=True, tokenize=tokeniser, force=True)}
    for name, metric in metrics.items():
        scores[name] = metric.corpus_score(texts, streams).score
        signatures[name] = str(metric.get_signature())
    rates = {flag: fmean(flag in output.flags for output in outputs) for flag in FLAGS}
    return {**scores, "rates": rates, "signatures": signatures}

"""A scorer's signature in words, as a methods section would give it."""

from collections.abc import Collection
from typing import Any

from counterscope.core.formats import joined
from counterscope.measures.meteor import STEMMERS
from counterscope.tables.languages import language_name


def described(kind: str, signature: dict[str, Any], languages: Collection[str]) -> str:
    """What follows the metric's name. `languages` are those of the replies."""
    libraries = ", ".join(f"{name} {version}" for name, version in sorted(signature["libraries"].items()))
    if kind == "meteor":
        weights = "α = {alpha:g}, β = {beta:g}, γ = {gamma:g}".format(**signature)
        return (
            f"against the reference, as in {libraries} rather than Meteor 1.5 ({weights}), "
            f"matching {_matches(languages)}, and synonyms in no language"
        )
    model = (
        f"{signature['model']} (revision {signature['revision'].removeprefix('sha256:')[:12]}, "
        f"at most {signature['max_tokens']:,} tokens, {signature['dtype']}, {libraries})"
    )
    if kind == "bertscore":
        layer = signature["layer"]
        return f"against the reference, without idf weights or rescaling, from layer {layer} of {model}"
    if kind == "cosine":
        return f"between the embeddings of the reply and the message, from {model}"
    return f"with the message as premise and the reply as hypothesis, from {model}"


def _matches(languages: Collection[str]) -> str:
    stemmed = sorted(language_name(code) for code in languages if code in STEMMERS)
    others = sorted(language_name(code) for code in languages if code not in STEMMERS)
    parts = [f"words and Snowball stems in {joined(stemmed)}"] if stemmed else []
    parts += [f"only exact words in {joined(others)}"] if others else []
    return ", ".join(parts) or "words"

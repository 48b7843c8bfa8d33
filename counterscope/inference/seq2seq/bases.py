"""Telling extractors from base models and from chat models, before any weights are loaded."""

import re
from pathlib import Path

from counterscope.inference.engine import ModelError
from counterscope.inference.loading import explained
from counterscope.inference.seq2seq.card import read_card

PUBLISHERS = ("", "facebook", "google", "google-t5")
PUBLISHED = re.compile(
    r"mbart-large-(50(-(one|many)-to-(one|many)-mmt)?|cc25|en-ro)"
    r"|bart-(base|large(-cnn|-xsum|-mnli)?)"
    r"|(flan-|m|um|by)?t5-(v1_1-)?(small|base|large|xl|xxl|3b|11b)(-lm-adapt)?"
    r"|m2m100_(418m|1\.2b)"
    r"|nllb-200-(distilled-)?[\d.]+[mb]"
)
WHAT_TO_DO = "Train an extractor from it first or, with no training data, extract few-shot with a chat model."


def refuse_untuned(model: str | Path) -> None:
    """Raise ModelError for a published base model, or a copy of one that has kept its name."""
    path = Path(model)
    if card := read_card(path):
        if not card.steps:
            raise untuned(model, "it was saved before its first training step")
    elif path.is_dir():
        if cached := re.search(r"models--([^/]+)--([^/]+)/snapshots/", path.resolve().as_posix()):
            refuse_untuned("/".join(cached.groups()))
        elif PUBLISHED.fullmatch(path.resolve().name.lower()):
            raise untuned(model, "its folder has the name of a base model (if you did train it, rename it)")
    else:
        publisher, _, name = str(model).strip().lower().rpartition("/")
        if publisher in PUBLISHERS and PUBLISHED.fullmatch(name):
            raise untuned(model, "it is a base model, which would copy, shorten or translate each message")


def untuned(model: str | Path, reason: str) -> ModelError:
    message = f"{model} has not been trained to write implied statements: {reason}. {WHAT_TO_DO}"
    return ModelError(message, code="untuned")


def is_seq2seq(model: str | Path) -> bool:
    """Whether it is a text encoder-decoder. Reads only the config, but does import transformers."""
    with explained(str(model)):
        from transformers import AutoConfig
        from transformers.models.auto.modeling_auto import MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES

        config = AutoConfig.from_pretrained(str(model), trust_remote_code=False)
    return config.is_encoder_decoder and config.model_type in MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES

"""Loading a sequence-to-sequence model, and saying which version of it was loaded."""

from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoTokenizer, GenerationConfig

from counterscope.inference.checkpoints import find_revision
from counterscope.inference.engine import ModelError
from counterscope.inference.loading import explained
from counterscope.inference.seq2seq.bases import is_seq2seq
from counterscope.inference.seq2seq.codec import Codec

TOKEN_SETTINGS = (
    "bos_token_id",
    "decoder_start_token_id",
    "eos_token_id",
    "forced_bos_token_id",
    "pad_token_id",
)


def load_codec(source: str | Path, name: str) -> Codec:
    if not is_seq2seq(source):
        raise ModelError(
            f"{name} is not a sequence-to-sequence (encoder-decoder) model such as mBART, T5 or BART. "
            "A decoder-only chat model cannot be trained here, but it can extract few-shot with no training.",
            code="not_seq2seq",
        )
    with explained(name):
        codec = Codec(AutoTokenizer.from_pretrained(str(source), trust_remote_code=False), name)
    # Without its files, transformers makes a tokenizer that knows only the special tokens.
    if not codec.decode(codec.tokenizer.encode("the people")):
        raise ModelError(f"{name} has no tokenizer files. Save the tokenizer beside it.", code="unloadable")
    return codec


def load_model(source: str | Path, codec: Codec, device: torch.device, dtype: torch.dtype) -> Any:
    with explained(codec.name):
        config = AutoConfig.from_pretrained(str(source), trust_remote_code=False)
        # A config may name a kernel on the hub, which would be downloaded and run.
        config._attn_implementation = config._experts_implementation = None
        model, report = AutoModelForSeq2SeqLM.from_pretrained(
            str(source),
            config=config,
            dtype=dtype,
            weights_only=True,
            trust_remote_code=False,
            output_loading_info=True,
        )
        model.to(device)
    if missing := sorted(report["missing_keys"]):
        raise ModelError(
            f"{codec.name} lacks {len(missing):,} of its weights, such as {missing[0]}. "
            "Download or save it again.",
            code="bad_weights",
        )
    # A base's own decoding settings are for another task: a summariser's insist on dozens of tokens.
    settings = {name: getattr(model.generation_config, name) for name in TOKEN_SETTINGS}
    if codec.codes is not None:
        settings.update(decoder_start_token_id=codec.tokenizer.eos_token_id, forced_bos_token_id=None)
    model.generation_config = GenerationConfig(**settings)
    return model


def within_positions(model: Any, tokens: int) -> int:
    """BART and mBART have a fixed number of positions; T5 has none."""
    return min(tokens, getattr(model.config, "max_position_embeddings", tokens))


def revision_of(source: str | Path) -> str:
    with explained(str(source)):
        return find_revision(str(source))

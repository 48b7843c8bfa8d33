"""Reading a scorer's model, and feeding it batches."""

import copy
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
import transformers

from counterscope.inference.devices import dtype_name, free_memory
from counterscope.inference.engine import ModelError

# On every device, so that a score does not depend on which worker took the chunk.
DTYPE = torch.float32
BATCH_TOKENS = 4096
USUAL_LIMIT = 512


def source_of(name: str, revision: str) -> dict[str, Any]:
    return {"trust_remote_code": False} | ({} if Path(name).is_dir() else {"revision": revision})


def read_config(name: str, revision: str) -> Any:
    config = transformers.AutoConfig.from_pretrained(name, **source_of(name, revision))
    # A config may name a kernel on the hub, which would be downloaded and run.
    config._attn_implementation = config._experts_implementation = None
    return config


def read_tokenizer(name: str, revision: str) -> Any:
    # A </s> in someone's text is not read as the end of that text.
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        name, split_special_tokens=True, **source_of(name, revision)
    )
    check_tokenizer(name, tokenizer)
    tokenizer.padding_side = tokenizer.truncation_side = "right"
    return tokenizer


def check_tokenizer(name: str, tokenizer: Any) -> None:
    # Without its files, transformers makes one that knows only the special tokens.
    if len(tokenizer) < 20:
        raise ModelError(f"{name} has no tokenizer files. Save the tokenizer beside it.", code="unloadable")
    if tokenizer.pad_token_id is None:
        raise ModelError(f"{name} has no padding token. Choose an encoder such as BERT.", code="unsuitable")


def require_room(name: str, config: Any, device: torch.device) -> None:
    """Refuse weights that cannot fit, before they are downloaded."""
    with torch.device("meta"):
        empty = transformers.AutoModel.from_config(copy.deepcopy(config), trust_remote_code=False)
    needed, free = empty.num_parameters() * DTYPE.itemsize, free_memory(device)
    if needed > free:
        raise ModelError(
            f"{name} needs {needed / 1e9:,.1f} GB, and {device} has {free / 1e9:,.1f} GB free. "
            "Choose a smaller model, or use a worker with more memory.",
            code="too_large",
        )


def read_weights(
    model_class: Any, name: str, revision: str, config: Any, device: torch.device, *, unused: str = ""
) -> Any:
    """Weights whose names start with `unused` may be missing."""
    model, report = model_class.from_pretrained(
        name,
        config=config,
        dtype=DTYPE,
        device_map={"": device},
        weights_only=True,
        output_loading_info=True,
        **source_of(name, revision),
    )
    if missing := sorted(key for key in report["missing_keys"] if not (unused and key.startswith(unused))):
        # transformers would fill them with random numbers, and the scores would be noise.
        raise ModelError(
            f"{name} lacks {len(missing):,} of its weights, such as {missing[0]}. Download or save it again.",
            code="bad_weights",
        )
    return model.eval()


def token_limit(model: Any, asked: int) -> int:
    """Some tokenizers state no limit, or one that their model has no positions for."""
    positions = getattr(model.config, "max_position_embeddings", None)
    if not positions or positions < 0:
        return asked if asked < 10**6 else USUAL_LIMIT
    # RoBERTa and its kin number their positions from after the padding token's id.
    padding = getattr(getattr(model.base_model, "embeddings", None), "padding_idx", None)
    return int(min(asked, positions if padding is None else positions - padding - 1))


def signed(name: str, revision: str, max_tokens: int, *libraries: str, **settings: Any) -> dict[str, Any]:
    return {
        "model": name,
        "revision": revision,
        "max_tokens": max_tokens,
        "dtype": dtype_name(DTYPE),
        "libraries": {library: version(library) for library in ("transformers", *libraries)},
        **settings,
    }


def too_long(tokenizer: Any, limit: int, *texts: Sequence[str]) -> list[bool]:
    """For each text, or each pair where two lists are given."""
    return [len(ids) > limit for ids in tokenizer(*texts, truncation=False, verbose=False)["input_ids"]]


def padded_batches(tokenizer: Any, limit: int, *texts: Sequence[str]) -> Iterator[tuple[list[int], Any]]:
    """Truncated texts or pairs in batches of like length, each with their places in the lists given."""
    sizes = [len(ids) for ids in tokenizer(*texts, truncation=True, max_length=limit)["input_ids"]]
    waiting = sorted(range(len(sizes)), key=lambda place: -sizes[place])
    while waiting:
        longest = sizes[waiting[0]]
        # A much shorter text would be mostly padding, which costs as much as words do.
        places = [p for p in waiting[: max(1, BATCH_TOKENS // longest)] if sizes[p] >= 0.75 * longest - 4]
        waiting = waiting[len(places) :]
        chosen = ([column[place] for place in places] for column in texts)
        yield places, tokenizer(*chosen, truncation=True, max_length=limit, padding=True, return_tensors="pt")

"""Reading a chat model and its tokenizer from the hub or from a folder."""

import copy
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.models.auto import modeling_auto
from transformers.utils import find_adapter_config_file
from transformers.utils.hub import cached_file, extract_commit_hash

from counterscope.inference.devices import require_memory
from counterscope.inference.engine import ModelError
from counterscope.inference.folders import folder_revision

# Ministral 3 is published with a vision tower, and only the second class loads it.
MODEL_CLASSES: tuple[tuple[Any, Any], ...] = (
    (transformers.AutoModelForCausalLM, modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES),
    (transformers.AutoModelForImageTextToText, modeling_auto.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES),
)


def find_revision(name: str) -> str:
    """The commit that a hub name points to, or a folder's fingerprint."""
    if Path(name).is_dir():
        return folder_revision(Path(name))
    commit = extract_commit_hash(cached_file(name, "config.json"), None)
    if commit is None:
        raise ModelError(
            f"{name} has no config.json, so transformers cannot load it. Name the full model, not an "
            "adapter; serve a GGUF file with llama.cpp or Ollama and add it as an endpoint.",
            code="unloadable",
        )
    # transformers would load the model that this file names, which may be a folder on the worker.
    if find_adapter_config_file(name, revision=commit):
        raise ModelError(
            f"{name} is an adapter for another model. Merge the two, and name the result.", code="unloadable"
        )
    return commit


def read_checkpoint(
    name: str, revision: str, device: torch.device, dtype: torch.dtype
) -> tuple[Any, Any, list[str]]:
    """Return the model, its tokenizer, and notes on anything changed in loading."""
    source: dict[str, Any] = {"trust_remote_code": False}
    if not Path(name).is_dir():
        source["revision"] = revision
    config = transformers.AutoConfig.from_pretrained(name, **source)
    model_class = _model_class(name, config)
    # A config may name a kernel on the hub, which would be downloaded and run.
    config._attn_implementation = config._experts_implementation = None

    notes = []
    quantization = getattr(config, "quantization_config", None)
    is_fp8 = isinstance(quantization, dict) and quantization.get("quant_method") == "fp8"
    if is_fp8:
        # Computing in FP8 needs a recent GPU and kernels that are fetched from the hub as code.
        config.quantization_config["dequantize"] = True
        notes.append("FP8 weights dequantised")
    if is_fp8 or not quantization:
        require_memory(name, _count_parameters(model_class, config), device, dtype)

    # Early Mistral conversions shipped a wrong split pattern. The flag mends those and leaves later ones
    # alone, and it keeps the chat template in use where mistral-common is installed.
    quirks = {"fix_mistral_regex": True} if config.model_type in ("mistral3", "ministral3") else {}
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, **source, **quirks)
    if not tokenizer.encode("Hello", add_special_tokens=False):
        raise ModelError(f"{name} has no tokenizer files. Save the tokenizer beside it.", code="unloadable")
    model, report = model_class.from_pretrained(
        name,
        config=config,
        dtype=dtype,
        device_map={"": device},
        weights_only=True,
        output_loading_info=True,
        **source,
    )
    if missing := sorted(report["missing_keys"]):
        # transformers would fill them with random numbers, and the replies would be noise.
        raise ModelError(
            f"{name} lacks {len(missing):,} of its weights, such as {missing[0]}. Download or save it again.",
            code="bad_weights",
        )
    return model.eval(), tokenizer, notes


def _model_class(name: str, config: Any) -> Any:
    # BERT and BART have causal classes too, so the class that the checkpoint was saved from counts.
    writers = {names[config.model_type] for _, names in MODEL_CLASSES if config.model_type in names}
    saved_as = set(config.architectures or writers)
    if saved_as & writers and not config.is_encoder_decoder:
        return next(auto for auto, names in MODEL_CLASSES if config.model_type in names)
    raise ModelError(
        f"{name} is a {', '.join(sorted(saved_as)) or config.model_type} model, not a chat model. "
        "Choose a causal language model; its name often ends in Instruct.",
        code="not_causal",
    )


def _count_parameters(model_class: Any, config: Any) -> int:
    """Counted on an empty model, so that one too large is refused before its weights are downloaded."""
    with torch.device("meta"):
        return int(model_class.from_config(copy.deepcopy(config), trust_remote_code=False).num_parameters())

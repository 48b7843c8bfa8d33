"""BERTScore F1 (Zhang et al. 2020), without idf weights or rescaling."""

from collections.abc import Sequence
from typing import Any

import torch
import transformers

from counterscope.inference.checkpoints import find_revision
from counterscope.inference.engine import ModelError
from counterscope.inference.scorers import encoders
from counterscope.inference.scorers.choices import Choice, Scored


class BertScore:
    def __init__(self, choice: Choice, device: torch.device) -> None:
        name, layer = choice.model, choice.bertscore_layer()
        revision = find_revision(name)
        config = encoders.read_config(name, revision)
        self.tokenizer = encoders.read_tokenizer(name, revision)
        if config.is_encoder_decoder or None in (self.tokenizer.cls_token_id, self.tokenizer.sep_token_id):
            raise ModelError(
                f"{name} is a {config.model_type} model. BERTScore needs an encoder such as BERT or RoBERTa.",
                code="unsuitable",
            )
        if not 1 <= layer <= config.num_hidden_layers:
            raise ModelError(
                f"{name} has layers 1 to {config.num_hidden_layers}, and no layer {layer}.", code="bad_layer"
            )
        # The later layers are neither read nor run.
        config.num_hidden_layers = layer
        encoders.require_room(name, config, device)
        self.model = encoders.read_weights(
            transformers.AutoModel, name, revision, config, device, unused="pooler."
        )
        self.limit = encoders.token_limit(self.model, self.tokenizer.model_max_length)
        self.signature: dict[str, Any] = encoders.signed(name, revision, self.limit, layer=layer)

    @torch.inference_mode()
    def score(self, pairs: Sequence[tuple[str, str]]) -> list[Scored]:
        texts = list(dict.fromkeys(text for pair in pairs for text in pair))
        long = dict(zip(texts, encoders.too_long(self.tokenizer, self.limit, texts), strict=True))
        vectors = {}
        for places, batch in encoders.padded_batches(self.tokenizer, self.limit, texts):
            sizes = batch["attention_mask"].sum(dim=1).tolist()
            states = self.model(**batch.to(self.model.device)).last_hidden_state
            for place, size, state in zip(places, sizes, states, strict=True):
                vectors[texts[place]] = torch.nn.functional.normalize(state[:size], dim=-1).cpu()
        return [
            Scored({"bertscore": _f1(vectors[reference], vectors[reply])}, long[reference] or long[reply])
            for reference, reply in pairs
        ]


def _f1(reference: torch.Tensor, reply: torch.Tensor) -> float:
    """The markers at either end can be a token's best match, but are not averaged over themselves."""
    if min(len(reference), len(reply)) <= 2:
        return 0.0
    similarities = reply @ reference.T
    precision = similarities[1:-1].amax(dim=1).mean()
    recall = similarities[:, 1:-1].amax(dim=0).mean()
    return float(2 * precision * recall / (precision + recall))

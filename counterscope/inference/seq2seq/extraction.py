"""Writing implied statements with a trained model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from counterscope.inference.devices import is_out_of_memory, pick_device, pick_dtype
from counterscope.inference.engine import ModelError
from counterscope.inference.loading import keep_loaded
from counterscope.inference.seq2seq.bases import refuse_untuned, untuned
from counterscope.inference.seq2seq.card import Card, read_card
from counterscope.inference.seq2seq.codec import Codec
from counterscope.inference.seq2seq.flags import Extraction, flagged
from counterscope.inference.seq2seq.recipe import Recipe
from counterscope.inference.seq2seq.weights import (
    load_codec,
    load_model,
    revision_of,
    within_positions,
)

BATCH_SIZE = 32
# Each only hints at its stereotype, so no trained extractor would give all three back unchanged.
PROBES = (
    "Funny how the bikes on our street started to vanish the week that family moved in.",
    "I saw who was behind the wheel, and then the way the car was parked made perfect sense.",
    "We work all week, and guess who is first in the queue when the cheques are handed out.",
)


class Extractor:
    """`languages` are those it was trained on, or None for a model that was trained elsewhere."""

    def __init__(self, model: Any, codec: Codec, revision: str, card: Card | None) -> None:
        self.model, self.codec, self.revision, self.card = model, codec, revision, card
        self.languages = tuple(card.pairs) if card else None
        self.batch_size = BATCH_SIZE
        recipe = card.recipe if card else Recipe()
        self._message_tokens = within_positions(model, recipe.max_message_tokens)
        self._statement_tokens = within_positions(model, recipe.max_statement_tokens + 1) - 1

    def supports(self, language: str) -> bool:
        """False where mBART-50 has no code for the language, in which case `extract` refuses it."""
        return self.codec.supports(language)

    def extract(self, messages: Sequence[tuple[str, str]]) -> list[Extraction]:
        """One statement for each (text, language), in order, by greedy decoding."""
        rows = self.codec.encode(messages, self._message_tokens)
        # Longest first, so that a batch that is too large fails at once.
        waiting = sorted(range(len(rows)), key=lambda place: -len(rows[place]))
        results: dict[int, Extraction] = {}
        self.model.eval()
        while batch := waiting[: self.batch_size]:
            try:
                outputs = self._generate([rows[i] for i in batch], [messages[i][1] for i in batch])
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
                if len(batch) == 1:
                    raise ModelError(
                        f"{self.codec.name} ran out of memory on a single message. Use a worker with more "
                        "memory, or a smaller model.",
                        code="too_large",
                    ) from error
                self.batch_size = len(batch) // 2
                continue
            for place, output in zip(batch, outputs, strict=True):
                ended = self.codec.tokenizer.eos_token_id in output[1:]
                results[place] = flagged(self.codec.decode(output), *messages[place], cut_off=not ended)
            del waiting[: len(batch)]
        return [results[place] for place in range(len(rows))]

    def _generate(self, rows: list[list[int]], languages: list[str]) -> list[list[int]]:
        inputs = self.codec.inputs(rows, self.model.device)
        new_tokens = self._statement_tokens
        if (openings := self.codec.openings(languages)) is not None:
            inputs["decoder_input_ids"] = openings.to(self.model.device)
            new_tokens -= 1  # the language code counts towards the limit, as it does in training
        return self.model.generate(**inputs, max_new_tokens=new_tokens).tolist()


def open_extractor(model: str | Path) -> Extractor:
    """A hub name or a folder. The model stays loaded until another is asked for."""
    refuse_untuned(model)
    # A folder that has been trained into again must not be served from memory.
    version = revision_of(model) if Path(model).is_dir() else ""
    return keep_loaded(("extractor", str(model), version), lambda: _load(model))


def _load(source: str | Path) -> Extractor:
    card = read_card(source)
    codec, revision = load_codec(source, str(source)), revision_of(source)
    device = pick_device()
    dtype = pick_dtype(device)
    # T5 overflows in float16, and these models are small enough to do without it.
    model = load_model(source, codec, device, torch.float32 if dtype == torch.float16 else dtype)
    extractor = Extractor(model, codec, revision, card)
    if card is None and extractor.supports("en"):
        outputs = extractor.extract([(probe, "en") for probe in PROBES])
        if all("copy" in output.flags for output in outputs):
            raise untuned(source, "it gave three trial messages back unchanged, as a base model does")
    return extractor

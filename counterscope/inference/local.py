"""The engine that runs a transformers model in this process."""

import gc
import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch

from counterscope.inference import devices
from counterscope.inference.batches import (
    PaddedBatch,
    SharedBatch,
    States,
    accepted_inputs,
    can_share_prompts,
)
from counterscope.inference.chat import ChatFormat, Rendered
from counterscope.inference.checkpoints import find_revision, read_checkpoint
from counterscope.inference.engine import Ask, Completion, Finish, ModelError, Prompt, Sampling, Weights
from counterscope.inference.folders import folder_revision
from counterscope.inference.linear import tune_for_decoding
from counterscope.inference.loading import explained, keep_loaded
from counterscope.inference.sampler import Sampler
from counterscope.inference.weighing import Weigher

BATCH_SIZE = 64


class LocalEngine:
    """Holds no weights itself, so that keeping an engine never stops its model from being freed."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.revision = self.loaded().revision

    def loaded(self) -> "ChatModel":
        with explained(self.name):
            device = devices.pick_device()
            dtype = devices.pick_dtype(device)
            files = folder_revision(Path(self.name)) if Path(self.name).is_dir() else None
            key = ("chat", self.name, files, device, dtype)
            return keep_loaded(key, lambda: ChatModel(self.name, device, dtype))

    def generate(
        self, prompts: Sequence[Prompt], sampling: Sampling, json_schema: dict[str, Any] | None = None
    ) -> Iterator[tuple[int, Completion]]:
        model = self.loaded()
        self.revision = model.revision
        with explained(self.name):
            yield from model.generate(prompts, sampling)

    def weigh(self, prompts: Sequence[Prompt], asks: Sequence[Ask]) -> Iterator[tuple[int, list[Weights]]]:
        model = self.loaded()
        self.revision = model.revision
        with explained(self.name):
            yield from model.weigh(prompts, asks)


@dataclass
class Row:
    index: int
    seed: int
    prompt: Rendered
    limit: int
    tokens: list[int] = field(default_factory=list)
    seconds: float = 0
    finish: Finish | None = None


class ChatModel:
    def __init__(self, name: str, device: torch.device, dtype: torch.dtype) -> None:
        self.name, self.device, self.dtype = name, device, dtype
        self.revision = find_revision(name)
        self.model, tokenizer, self.notes = read_checkpoint(name, self.revision, device, dtype)
        tune_for_decoding(self.model)
        self.chat = ChatFormat(name, tokenizer)
        self.config = self.model.config.get_text_config(decoder=True)
        self.context: int | None = getattr(self.config, "max_position_embeddings", None)
        self.end_tokens = self._find_end_tokens()
        accepted = accepted_inputs(self.model)
        if "cache" not in accepted:
            raise ModelError(
                f"{name} keeps its state in a way of its own, which Counterscope cannot run. "
                "Serve it elsewhere and add it as an endpoint.",
                code="unsupported",
            )
        self.shares_prompts = can_share_prompts(self.model)
        # A model that cannot be told its positions might count the padding.
        self.batch_size = BATCH_SIZE if "position_ids" in accepted else 1
        self.openings: dict[tuple[int, ...], States] = {}
        self.weigher = Weigher(self.model, self.chat, self.context)

    def generate(self, prompts: Sequence[Prompt], sampling: Sampling) -> Iterator[tuple[int, Completion]]:
        rows = [self._row(index, prompt, sampling) for index, prompt in enumerate(prompts)]
        overlong = [row for row in rows if row.limit < 1]
        waiting = [row for row in rows if row.limit >= 1]
        # Longest first within a system prompt, so that a batch too large for memory fails at once.
        waiting.sort(key=lambda row: (prompts[row.index].system, -len(row.prompt.tokens)))
        while waiting:
            batch = waiting[: self._rows_that_fit(waiting)]
            if not (yield from self._attempt(batch, sampling)):
                self.batch_size = len(batch) // 2
                self.openings.clear()
                gc.collect()
                devices.release_memory()
            waiting = [row for row in waiting if row.finish is None]
        if overlong:
            raise self._too_long(overlong[0].prompt)

    def weigh(self, prompts: Sequence[Prompt], asks: Sequence[Ask]) -> Iterator[tuple[int, list[Weights]]]:
        rendered = [self.chat.render(prompt) for prompt in prompts]
        unanswered = dict(enumerate(rendered))
        try:
            for index, rows in self.weigher.weigh(prompts, [one.tokens for one in rendered], asks):
                details = self._details() | {"notes": self.notes + unanswered.pop(index).notes}
                yield index, [Weights(row, "", details) for row in rows]
        except FloatingPointError:
            raise self._overflow() from None
        if unanswered:
            raise self._too_long(next(iter(unanswered.values())))

    def _too_long(self, prompt: Rendered) -> ModelError:
        return ModelError(
            f"A prompt has {len(prompt.tokens):,} tokens, and {self.name} can hold {self.context:,} with "
            "its reply. Shorten the message or the prompt, or choose a model with a longer context.",
            code="prompt_too_long",
        )

    def _overflow(self) -> ModelError:
        return ModelError(
            f"{self.name} gave scores that are not numbers in {devices.dtype_name(self.dtype)}. "
            "Set COUNTERSCOPE_DTYPE to bfloat16 or float32 on the worker, or check the weights.",
            code="overflow",
        )

    def _details(self) -> dict[str, Any]:
        return {
            "engine": "transformers",
            "revision": self.revision,
            "device": str(self.device),
            "dtype": devices.dtype_name(self.dtype),
        }

    def _row(self, index: int, prompt: Prompt, sampling: Sampling) -> Row:
        rendered = self.chat.render(prompt)
        room = self.context - len(rendered.tokens) if self.context else sampling.max_new_tokens
        return Row(index, prompt.seed, rendered, min(room, sampling.max_new_tokens))

    def _rows_that_fit(self, waiting: list[Row]) -> int:
        """A GPU reports a batch that is too large. Elsewhere the process is killed, so it is estimated."""
        heads = getattr(self.config, "num_attention_heads", None)
        if self.device.type == "cuda" or not heads:
            return self.batch_size
        head_size = getattr(self.config, "head_dim", None) or self.config.hidden_size // heads
        cached_heads = getattr(self.config, "num_key_value_heads", None) or heads
        per_token = 2 * self.config.num_hidden_layers * cached_heads * head_size * self.dtype.itemsize
        tokens = max(len(row.prompt.tokens) + row.limit for row in waiting[: self.batch_size])
        # Half is left for activations and for other processes.
        return max(1, min(self.batch_size, devices.free_memory(self.device) // (2 * per_token * tokens)))

    def _attempt(self, rows: list[Row], sampling: Sampling) -> Generator[tuple[int, Completion], None, bool]:
        """False if memory ran out. The caller frees it, as the traceback holds the tensors until then."""
        try:
            for row in self._run(rows, sampling):
                yield row.index, self._completion(row, sampling, len(rows))
        except FloatingPointError:
            raise self._overflow() from None
        except Exception as error:
            if len(rows) == 1 or not devices.is_out_of_memory(error):
                raise
            return False
        return True

    # As a decorator it applies only while the generator runs, not to the caller's code between replies.
    @torch.inference_mode()
    def _run(self, rows: list[Row], sampling: Sampling) -> Iterator[Row]:
        clock = time.perf_counter()
        for row in rows:
            row.tokens = []
        prompts = [row.prompt.tokens for row in rows]
        sampler = Sampler(prompts, [row.seed for row in rows], sampling, self.device)
        batch = (
            SharedBatch(self.model, prompts, self.openings)
            if self.shares_prompts
            else PaddedBatch(self.model, prompts)
        )
        while True:
            chosen = sampler.choose(batch.next_logits())
            batch.append(chosen)
            tokens = chosen.tolist()
            share = (time.perf_counter() - clock) / len(rows)
            for row, token in zip(rows, tokens, strict=True):
                row.tokens.append(token)
                row.seconds += share
                if token in self.end_tokens or self.chat.starts_next_turn(row.tokens):
                    row.finish = "stop"
                elif len(row.tokens) == row.limit:
                    row.finish = "length"
                if row.finish:
                    yield row
            clock = time.perf_counter()
            kept = _fill_gaps([row.finish is None for row in rows])
            if not kept:
                return
            if len(kept) < len(rows):
                rows = [rows[place] for place in kept]
                batch.keep(kept)
                sampler.keep(kept)

    def _completion(self, row: Row, sampling: Sampling, batch_size: int) -> Completion:
        text, notes = self.chat.reply(row.tokens[:-1] if row.tokens[-1] in self.end_tokens else row.tokens)
        if row.limit < sampling.max_new_tokens:
            notes.append(f"the model's context left room for only {row.limit} new tokens")
        details = self._details() | {
            "batch_size": batch_size,
            "settings": asdict(sampling) | {"max_new_tokens": row.limit, "seed": row.seed},
            "notes": self.notes + row.prompt.notes + notes,
        }
        return Completion(
            text=text,
            finish=row.finish or "length",
            prompt_tokens=len(row.prompt.tokens),
            new_tokens=len(row.tokens),
            seconds=row.seconds,
            rendered=row.prompt.text,
            details=details,
        )

    def _find_end_tokens(self) -> set[int]:
        found = {self.chat.end_of_turn()}
        for source in (self.model.generation_config, self.config, self.chat.tokenizer):
            tokens = getattr(source, "eos_token_id", None)
            found.update(tokens if isinstance(tokens, list | tuple) else [tokens])
        return {token for token in found if token is not None}


def _fill_gaps(alive: list[bool]) -> list[int]:
    """The rows to keep, with the last ones moved into the gaps so that most of the cache stays put."""
    size = sum(alive)
    spare = [place for place in range(size, len(alive)) if alive[place]]
    return [place if alive[place] else spare.pop() for place in range(size)]

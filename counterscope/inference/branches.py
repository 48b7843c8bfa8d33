"""The logits after many rows of tokens that start alike, reading what they share once."""

import copy
from collections.abc import Sequence
from typing import Any

import torch
from transformers.cache_utils import DynamicCache, get_layer_types_and_kwargs

from counterscope.inference.batches import accepted_inputs, can_share_prompts
from counterscope.inference.prefixes import common_length

Tokens = tuple[int, ...]
# Some recurrent layers, such as Mamba's, drop their state when given several more tokens. These keep it.
RESUMING = {"qwen3_5_text", "lfm2"}


def can_resume(model: Any) -> bool:
    config = model.config.get_text_config(decoder=True)
    only_attention = set(get_layer_types_and_kwargs(config)[0]) <= {"full_attention", "sliding_attention"}
    return config.model_type in RESUMING or only_attention


def tree_reach(model: Any) -> float:
    """The longest row that `Trunk.as_tree` reads exactly: its mask would override a sliding window."""
    config = model.config.get_text_config(decoder=True)
    standard = model._supports_attention_backend and config._attn_implementation == "sdpa"
    if not standard or not can_share_prompts(model):
        return 0
    sliding = "sliding_attention" in get_layer_types_and_kwargs(config)[0]
    return config.sliding_window if sliding else float("inf")


class Trunk:
    """Opening tokens, read once. Each method gives the logits after the opening and each of some rows."""

    def __init__(self, model: Any, tokens: Tokens) -> None:
        self.model, self.tokens = model, tokens
        self.accepted = accepted_inputs(model)
        self.caches: dict[bool, Any] = {}

    def as_tree(self, rows: Sequence[Tokens]) -> torch.Tensor:
        """One pass, over each distinct beginning once. A token sees only the tokens of its own row."""
        tokens: list[int] = []
        depths: list[int] = []
        # In sorted order a token's descendants follow it directly, up to its entry here.
        ends: list[int] = []
        path: list[int] = []
        last: dict[Tokens, int] = {}
        previous: Tokens = ()
        for row in sorted(set(rows)):
            shared = common_length([previous, row])
            path[shared:] = range(len(tokens), len(tokens) + len(row) - shared)
            tokens += row[shared:]
            depths += range(shared, len(row))
            ends += [0] * (len(row) - shared)
            for place in path:
                ends[place] = len(tokens)
            last[row], previous = path[-1], row
        start, places = len(self.tokens), self._tensor(range(len(tokens)))
        hidden = (places[None] > places[:, None]) | (self._tensor(ends)[None] <= places[:, None])
        mask = places.new_zeros(len(tokens), start + len(tokens), dtype=self.model.dtype)
        mask[:, start:].masked_fill_(hidden, torch.finfo(mask.dtype).min)
        output = self.model(
            input_ids=self._tensor([tokens]),
            position_ids=self._tensor([depths]) + start,
            attention_mask=mask[None, None],
            cache=self._copy_of_cache(plain=True),
            use_cache=True,
            logits_to_keep=self._tensor([last[row] for row in rows]),
        )
        return output.logits[0]

    def as_batch(self, rows: Sequence[Tokens]) -> torch.Tensor:
        """Reads the rows' common part, then their ends side by side. It suits any architecture."""
        if not can_resume(self.model):
            return torch.stack([self._read([self.tokens + row], None, 0, 1).logits[0, -1] for row in rows])
        shared = common_length([row[:-1] for row in rows])
        cache = self._copy_of_cache(plain=False)
        if shared:
            cache = self._read([rows[0][:shared]], cache, len(self.tokens), keep=1).cache
        if cache is not None:
            cache.reorder_cache(self._tensor([0] * len(rows)))
        ends = [row[shared:] for row in rows]
        width = max(map(len, ends))
        # Padding goes on the right, where no real token depends on it.
        padded = [end + end[-1:] * (width - len(end)) for end in ends]
        logits = self._read(padded, cache, len(self.tokens) + shared, keep=width).logits
        return torch.stack([logits[place, len(end) - 1] for place, end in enumerate(ends)])

    def _copy_of_cache(self, *, plain: bool) -> Any:
        """A `plain` cache keeps every position in every layer. The other is of the model's own kind."""
        if not self.tokens:
            return None
        if plain not in self.caches:
            self.caches[plain] = self._read([self.tokens], DynamicCache() if plain else None, 0, keep=1).cache
        return copy.deepcopy(self.caches[plain])

    def _read(self, rows: Sequence[Tokens], cache: Any, start: int, keep: int) -> Any:
        tokens = self._tensor(rows)
        positions = self._tensor(range(start, start + tokens.shape[1])).expand(len(rows), -1)
        offered = {"position_ids": positions, "logits_to_keep": keep}
        inputs = {name: value for name, value in offered.items() if name in self.accepted}
        return self.model(input_ids=tokens, cache=cache, use_cache=True, **inputs)

    def _tensor(self, values: Sequence[Any]) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.long, device=self.model.device)

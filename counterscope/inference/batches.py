"""A batch in progress: the model's cache for some rows, advanced one token at a time."""

import inspect
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from transformers.cache_utils import Cache, DynamicCache, DynamicLayer, get_layer_types_and_kwargs

from counterscope.inference.prefixes import shared_openings

# Prompts are read in passes of about this many tokens: enough to fill the device, few enough that rows
# of similar length go together and little is spent on padding.
PASS_TOKENS = {"cpu": 512, "mps": 2048, "cuda": 8192}
# Cache room is added in steps, since most replies end long before the limit.
GROWTH = 64

States = list[tuple[torch.Tensor, torch.Tensor]]


def accepted_inputs(model: Any) -> set[str]:
    return set(inspect.signature(model.forward).parameters)


def can_share_prompts(model: Any) -> bool:
    """True if all that the model remembers is keys and values, which can be cut and moved by position."""
    layer_types, _ = get_layer_types_and_kwargs(model.config.get_text_config(decoder=True))
    return set(layer_types) <= {"full_attention", "sliding_attention"} and {
        "position_ids",
        "logits_to_keep",
    } <= accepted_inputs(model)


class PaddedBatch:
    """Left-padded prompts read in one pass into the model's own kind of cache. It suits any architecture."""

    def __init__(self, model: Any, prompts: Sequence[list[int]]) -> None:
        self.model = model
        self.accepted = accepted_inputs(model)
        self.cache: Any = None
        width = max(map(len, prompts))
        self.unread = self._tensor([row[:1] * (width - len(row)) + row for row in prompts])
        self.mask = self._tensor([[0] * (width - len(row)) + [1] * len(row) for row in prompts])

    def next_logits(self) -> torch.Tensor:
        positions = (self.mask.cumsum(dim=1) - 1).clamp(min=0)[:, -self.unread.shape[1] :]
        inputs: dict[str, Any] = {"logits_to_keep": 1} if "logits_to_keep" in self.accepted else {}
        if "position_ids" in self.accepted:
            inputs |= {"position_ids": positions, "attention_mask": self.mask}
        output = self.model(input_ids=self.unread, cache=self.cache, use_cache=True, **inputs)
        self.cache = output.cache
        return output.logits[:, -1]

    def append(self, tokens: torch.Tensor) -> None:
        self.unread = tokens[:, None]
        self.mask = torch.cat([self.mask, torch.ones_like(self.unread)], dim=1)

    def keep(self, rows: list[int]) -> None:
        self.unread, self.mask = self.unread[rows], self.mask[rows]
        self.cache.reorder_cache(self._tensor(rows))

    def _tensor(self, values: Sequence[Any]) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.long, device=self.model.device)


class SharedBatch(PaddedBatch):
    """Reads each shared opening once, and the rest of each prompt among others of its length.

    The cache is then laid out as if the whole batch had been left-padded. So sliding windows count the
    right tokens, and prompts with different openings are continued together.
    """

    def __init__(self, model: Any, prompts: Sequence[list[int]], openings: dict[tuple[int, ...], States]):
        """`openings` holds the states of the previous batch's openings, and is left holding this one's."""
        super().__init__(model, prompts)
        # The last token of each prompt is left for the first step, which puts all the logits in one column.
        self.unread = self.unread[:, -1:]
        heads = [row[:-1] for row in prompts]
        self.layers: list[RoomyLayer] = []
        earlier = openings.copy()
        openings.clear()
        for length, members in shared_openings(heads):
            opening = tuple(heads[members[0]][:length])
            shared = openings[opening] = earlier.get(opening) or self._read([list(opening)], [])
            for rows in self._passes({member: len(heads[member]) - length for member in members}):
                states = self._read([heads[row][length:] for row in rows], shared)
                self._place(states, {row: len(heads[row]) for row in rows})
        self.cache = Cache(layers=list(self.layers)) if self.layers else None

    def keep(self, rows: list[int]) -> None:
        if not self.layers:
            super().keep(rows)
            return
        self.unread, self.mask = self.unread[rows], self.mask[rows]
        moves = [(place, row) for place, row in enumerate(rows) if place != row]
        targets, sources = self._tensor([m[0] for m in moves]), self._tensor([m[1] for m in moves])
        for layer in self.layers:
            layer.shrink(len(rows), targets, sources)

    def _passes(self, lengths: dict[int, int]) -> Iterator[list[int]]:
        rows = sorted(lengths, key=lambda row: -lengths[row])
        while rows:
            size = max(1, PASS_TOKENS[self.model.device.type] // max(1, lengths[rows[0]]))
            yield rows[:size]
            rows = rows[size:]

    def _read(self, rows: list[list[int]], opening: States) -> States:
        """Padding goes on the right here, where no real token attends to it."""
        states = [(k.expand(len(rows), -1, -1, -1), v.expand(len(rows), -1, -1, -1)) for k, v in opening]
        width = max(map(len, rows))
        if not width:
            return states
        # Given no config, the cache keeps every position even in sliding layers; their masks still apply.
        cache = DynamicCache(states)
        tokens = self._tensor([row + [0] * (width - len(row)) for row in rows])
        positions = torch.arange(width, device=tokens.device) + cache.get_seq_length()
        self.model(
            input_ids=tokens,
            position_ids=positions.expand(len(rows), -1),
            cache=cache,
            use_cache=True,
            logits_to_keep=1,
        )
        return [(keys, values) for keys, values, *_ in cache]

    def _place(self, states: States, lengths: dict[int, int]) -> None:
        size, width = self.mask.shape[0], self.mask.shape[1] - 1
        if not self.layers:
            self.layers = [RoomyLayer(keys, values, size, width) for keys, values in states]
        for layer, pair in zip(self.layers, states, strict=bool(states)):
            for store, state in zip(layer.stores, pair, strict=True):
                for source, (row, length) in enumerate(lengths.items()):
                    store[row, :, width - length : width] = state[source, :, :length]


class RoomyLayer(DynamicLayer):
    """A cache layer that is written in place. The standard one copies itself for every new token."""

    def __init__(self, keys: torch.Tensor, values: torch.Tensor, size: int, width: int) -> None:
        super().__init__()
        self.stores = [s.new_zeros(size, s.shape[1], width + GROWTH, s.shape[3]) for s in (keys, values)]
        self.device, self.is_initialized = keys.device, True
        self._expose(width)

    def update(
        self, key_states: torch.Tensor, value_states: torch.Tensor, *args: Any, **kwargs: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        start, end = self.width, self.width + key_states.shape[2]
        if end > self.stores[0].shape[2]:
            self.stores = [torch.nn.functional.pad(store, (0, 0, 0, GROWTH)) for store in self.stores]
        self.stores[0][:, :, start:end] = key_states
        self.stores[1][:, :, start:end] = value_states
        return self._expose(end)

    def shrink(self, size: int, targets: torch.Tensor, sources: torch.Tensor) -> None:
        for store in self.stores:
            store[targets] = store[sources]
        self.stores = [store[:size] for store in self.stores]
        self._expose(self.width)

    def _expose(self, width: int) -> tuple[torch.Tensor, torch.Tensor]:
        keys, values = (store[:, :, :width] for store in self.stores)
        self.keys, self.values, self.width = keys, values, width
        return keys, values

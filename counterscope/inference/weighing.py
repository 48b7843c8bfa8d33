"""The probabilities of a few fixed answers from a local model, with nothing generated."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch

from counterscope.inference.branches import Tokens, Trunk, tree_reach
from counterscope.inference.chat import PROBE, ChatFormat
from counterscope.inference.engine import Ask, ModelError, Prompt
from counterscope.inference.prefixes import common_length

# A pass costs the square of its length in attention, which a GPU minds less.
TREE_TOKENS = {"cpu": 512, "mps": 1024, "cuda": 2048}


@dataclass(frozen=True)
class Branch:
    """An ask in tokens: the prompt loses `dropped` and gains `lead`, then come an option's own."""

    dropped: int
    lead: Tokens
    options: list[Tokens]

    def steps(self, stem: Tokens) -> list[list[tuple[Tokens, int]]]:
        """For each option, each of its tokens with all that precedes it. Nearly always there is one."""
        before = stem[: len(stem) - self.dropped] + self.lead
        return [[(before + option[:n], token) for n, token in enumerate(option)] for option in self.options]


def branch_of(chat: ChatFormat, ask: Ask) -> Branch:
    """The space before an option may be a token of its own or part of the option's. It is read off."""
    dropped, rows = zip(*(chat.begun(f"{ask.lead} {option}") for option in ask.options), strict=True)
    shared = common_length(rows)
    options = [tuple(row[shared:]) for row in rows]
    if len(set(dropped)) > 1 or not all(options) or len(set(options)) < len(options):
        raise ModelError(
            f"The tokenizer of {chat.name} cannot tell {', '.join(ask.options)} apart. "
            "Judge with the JSON method instead (--method json).",
            code="bad_tokenizer",
        )
    return Branch(dropped[0], tuple(rows[0][:shared]), options)


class Weigher:
    """Keeps the opening of the last prompts, so that a long rubric is read once for a whole job."""

    def __init__(self, model: Any, chat: ChatFormat, context: int | None) -> None:
        self.model, self.chat, self.context = model, chat, context or math.inf
        self.trunk = Trunk(model, ())

    @torch.inference_mode()
    def weigh(
        self, prompts: Sequence[Prompt], tokens: Sequence[list[int]], asks: Sequence[Ask]
    ) -> Iterator[tuple[int, list[list[float]]]]:
        """Yield each prompt's index, and its probabilities by ask and option. Overlong ones are left out."""
        branches = [branch_of(self.chat, ask) for ask in asks]
        extra = max(len(one.lead) + max(map(len, one.options)) - 1 - one.dropped for one in branches)
        fitting = [index for index, row in enumerate(tokens) if len(row) + extra <= self.context]
        if not fitting:
            return
        # With another user's turn among them, the opening is the same whichever prompts come together.
        other = self.chat.render(replace(prompts[fitting[0]], user=PROBE)).tokens
        spare = 1 + max(branch.dropped for branch in branches)
        start = common_length([other, *(tokens[index][:-spare] for index in fitting)])
        if self.trunk.tokens != tuple(other[:start]):
            self.trunk = Trunk(self.model, tuple(other[:start]))
        # Sorted, so that prompts that go on alike come in one pass.
        stems = {index: tuple(tokens[index][start:]) for index in sorted(fitting, key=tokens.__getitem__)}
        reach = tree_reach(self.model) - start - extra
        in_trees = {index: stem for index, stem in stems.items() if len(stem) <= reach}
        for group in self._groups(in_trees, sum(len(branch.lead) for branch in branches)):
            yield from self._pass(group, branches, as_tree=True)
        for index, stem in stems.items():
            if index not in in_trees:
                yield from self._pass({index: stem}, branches, as_tree=False)

    def _groups(self, stems: dict[int, Tokens], branch_tokens: int) -> Iterator[dict[int, Tokens]]:
        group: dict[int, Tokens] = {}
        size = 0
        for index, stem in stems.items():
            if group and size + len(stem) + branch_tokens > TREE_TOKENS[self.model.device.type]:
                yield group
                group, size = {}, 0
            group[index] = stem
            size += len(stem) + branch_tokens
        if group:
            yield group

    def _pass(
        self, stems: dict[int, Tokens], branches: Sequence[Branch], *, as_tree: bool
    ) -> Iterator[tuple[int, list[list[float]]]]:
        wanted = {index: [branch.steps(stem) for branch in branches] for index, stem in stems.items()}
        steps = list({step for asks in wanted.values() for ask in asks for option in ask for step in option})
        rows = sorted({row for row, _ in steps})
        logits = self.trunk.as_tree(rows) if as_tree else self.trunk.as_batch(rows)
        logs = logits.float().log_softmax(dim=1)
        if logs.isnan().any():
            raise FloatingPointError
        picked = logs[[rows.index(row) for row, _ in steps], [token for _, token in steps]]
        log_of = dict(zip(steps, picked.tolist(), strict=True))
        for index, asks in wanted.items():
            yield index, [[math.exp(sum(log_of[step] for step in option)) for option in ask] for ask in asks]

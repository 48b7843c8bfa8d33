"""Choosing the next token for each row of a batch, as if the row were alone."""

import random
from collections.abc import Sequence

import torch

from counterscope.inference.engine import Sampling

# Sorting a whole vocabulary is slow on a CPU, and the nucleus is nearly always among the first few tokens.
SHORTLIST = 64


class Sampler:
    """Repetition penalty, temperature, then top-p: the order and the formulas of transformers."""

    def __init__(
        self, prompts: Sequence[list[int]], seeds: Sequence[int], sampling: Sampling, device: torch.device
    ) -> None:
        self.sampling = sampling
        self.generators = [random.Random(seed) for seed in seeds]
        # Rows are filled out with a token of their own: a pad token here would be penalised, and it is
        # often the end token.
        width = max(map(len, prompts))
        self.seen = torch.tensor([row + row[:1] * (width - len(row)) for row in prompts], device=device)

    def choose(self, logits: torch.Tensor) -> torch.Tensor:
        scores = logits.float()
        if (penalty := self.sampling.repetition_penalty) != 1:
            seen = scores.gather(1, self.seen)
            scores = scores.scatter(1, self.seen, torch.where(seen < 0, seen * penalty, seen / penalty))
        best, tokens = scores.max(dim=1)
        if not best.isfinite().all():
            raise FloatingPointError
        if self.sampling.temperature > 0:
            # Subtracting first, and the floor, keep a tiny temperature from overflowing.
            scaled = (scores - best[:, None]) / max(self.sampling.temperature, 1e-20)
            tokens = self._draw(scaled.softmax(dim=1))
        self.seen = torch.cat([self.seen, tokens[:, None]], dim=1)
        return tokens

    def keep(self, rows: list[int]) -> None:
        self.seen = self.seen[rows]
        self.generators = [self.generators[row] for row in rows]

    def _draw(self, probabilities: torch.Tensor) -> torch.Tensor:
        top_p, vocabulary = self.sampling.top_p, probabilities.shape[1]
        if top_p == 1:
            return self._invert(probabilities)
        for size in (SHORTLIST, SHORTLIST**2, vocabulary):
            top, tokens = probabilities.topk(min(size, vocabulary), dim=1)
            mass = top.cumsum(dim=1)
            if (mass[:, -1] >= top_p).all():
                break
        nucleus = top.masked_fill(mass - top >= top_p, 0)
        return tokens.gather(1, self._invert(nucleus)[:, None])[:, 0]

    def _invert(self, weights: torch.Tensor) -> torch.Tensor:
        """One uniform number a row and step, so that a row's draws depend on nothing but its seed."""
        mass = weights.cumsum(dim=1)
        draws = torch.tensor([1 - generator.random() for generator in self.generators], device=mass.device)
        return (mass < draws[:, None] * mass[:, -1:]).sum(dim=1)

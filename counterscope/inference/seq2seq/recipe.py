"""The settings of a training run."""

import math
from dataclasses import dataclass

from counterscope.errors import InputError

DEFAULT_BASE = "facebook/mbart-large-50"
WHOLE_NUMBERS = {
    "epochs": (1, 1000),
    "batch_size": (1, 4096),
    "max_message_tokens": (8, 4096),
    "max_statement_tokens": (8, 1024),
    "seed": (0, 2**32 - 1),
}


@dataclass(frozen=True)
class Recipe:
    """AdamW, with a learning rate that rises over `warmup_share` of the steps and then falls linearly."""

    base: str = DEFAULT_BASE
    epochs: int = 3
    batch_size: int = 16
    learning_rate: float = 3e-5
    warmup_share: float = 0.06
    weight_decay: float = 0.01
    max_message_tokens: int = 128
    max_statement_tokens: int = 48
    seed: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.base, str) or not self.base.strip():
            raise InputError("Name the base model: a hub name or a folder.", field="base")
        for name, (least, most) in WHOLE_NUMBERS.items():
            value = getattr(self, name)
            if type(value) is not int or not least <= value <= most:
                raise _wrong(name, f"a whole number from {least} to {most:,}", value)
        for name in ("learning_rate", "warmup_share", "weight_decay"):
            value = getattr(self, name)
            if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < 1:
                raise _wrong(name, "a number from 0 to below 1", value)
        if not self.learning_rate:
            raise _wrong("learning_rate", "above 0", self.learning_rate)


def _wrong(name: str, expected: str, value: object) -> InputError:
    return InputError(f"{name.replace('_', ' ').capitalize()} must be {expected}, not {value!r}.", field=name)


def count_steps(recipe: Recipe, n_pairs: int) -> int:
    return recipe.epochs * math.ceil(n_pairs / recipe.batch_size)


def learning_rate_at(recipe: Recipe, step: int, total_steps: int) -> float:
    """The rate for a step counted from 0. It is never 0, so that a run of one step still learns."""
    warmup = int(recipe.warmup_share * total_steps)
    return recipe.learning_rate * min(
        (step + 1) / (warmup + 1), (total_steps - step) / (total_steps - warmup)
    )

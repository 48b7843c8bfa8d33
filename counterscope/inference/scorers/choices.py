"""What a user may choose about a scorer, and what a scorer gives back."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from counterscope.errors import InputError
from counterscope.inference.folders import folder_revision

# The layers that the bert-score package uses, which its authors tuned on WMT16.
LAYERS = {
    "google-bert/bert-base-multilingual-cased": 9,
    "google-bert/bert-base-uncased": 9,
    "google-bert/bert-large-uncased": 18,
    "google-bert/bert-base-chinese": 8,
    "distilbert/distilbert-base-uncased": 5,
    "distilbert/distilbert-base-multilingual-cased": 5,
    "distilbert/distilroberta-base": 5,
    "FacebookAI/roberta-base": 10,
    "FacebookAI/roberta-large": 17,
    "FacebookAI/xlm-roberta-base": 9,
    "FacebookAI/xlm-roberta-large": 17,
    "microsoft/deberta-xlarge-mnli": 40,
}
NLI_METRICS = ("contradiction", "entailment")


@dataclass(frozen=True)
class Choice:
    """`layer` is BERTScore's. `labels` names an NLI model's outputs in order, in place of its config."""

    kind: Literal["bertscore", "cosine", "nli"]
    model: str
    layer: int | None = None
    labels: tuple[str, ...] = ()

    def bertscore_layer(self) -> int:
        layer = LAYERS.get(self.model) if self.layer is None else self.layer
        if layer is None:
            raise InputError(
                f"BERTScore has no customary layer for {self.model}. Give one (--bertscore-layer).",
                field="bertscore_layer",
            )
        return layer


def label_places(labels: Sequence[str]) -> dict[str, int] | None:
    """Where contradiction and entailment stand. None unless each is there exactly once."""
    names = [label.strip().lower() for label in labels]
    if any(names.count(metric) != 1 for metric in NLI_METRICS):
        return None
    return {metric: names.index(metric) for metric in NLI_METRICS}


def files_revision(name: str) -> str | None:
    """None for a hub name. An embedding model keeps its pooling and dense layers in numbered subfolders."""
    if not Path(name).is_dir():
        return None
    folders = [Path(name), *(path for path in sorted(Path(name).glob("[0-9]*_*")) if path.is_dir())]
    return f"sha256:{hashlib.sha256(' '.join(map(folder_revision, folders)).encode()).hexdigest()[:32]}"


class Scored(NamedTuple):
    values: dict[str, float]
    truncated: bool = False


class PairModel(Protocol):
    signature: dict[str, Any]

    def score(self, pairs: Sequence[tuple[str, str]]) -> list[Scored]: ...

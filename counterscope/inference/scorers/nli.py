"""The probabilities that a reply contradicts a message, and that it follows from it."""

from collections.abc import Sequence
from typing import Any

import torch
import transformers

from counterscope.inference.checkpoints import find_revision
from counterscope.inference.engine import ModelError
from counterscope.inference.scorers import encoders
from counterscope.inference.scorers.choices import Choice, Scored, label_places

PREMISE = "A man is playing a guitar on the stage."
OBVIOUS = {"contradiction": "Nobody is playing a guitar.", "entailment": "A man is playing an instrument."}
GIVE_LABELS = "give its labels in order (--nli-labels), such as entailment,neutral,contradiction"


class Nli:
    def __init__(self, choice: Choice, device: torch.device) -> None:
        name = choice.model
        revision = find_revision(name)
        config = encoders.read_config(name, revision)
        self.labels, self.places = _labels(choice, config)
        self.tokenizer = encoders.read_tokenizer(name, revision)
        encoders.require_room(name, config, device)
        self.model = encoders.read_weights(
            transformers.AutoModelForSequenceClassification, name, revision, config, device
        )
        self.limit = encoders.token_limit(self.model, self.tokenizer.model_max_length)
        self._check(name)
        self.signature: dict[str, Any] = encoders.signed(name, revision, self.limit, labels=self.labels)

    def score(self, pairs: Sequence[tuple[str, str]]) -> list[Scored]:
        messages, replies = [message for message, _ in pairs], [reply for _, reply in pairs]
        long = encoders.too_long(self.tokenizer, self.limit, messages, replies)
        return [
            Scored({metric: row[place] for metric, place in self.places.items()}, truncated)
            for row, truncated in zip(self._probabilities(messages, replies).tolist(), long, strict=True)
        ]

    @torch.inference_mode()
    def _probabilities(self, premises: list[str], hypotheses: list[str]) -> torch.Tensor:
        rows = torch.empty(len(premises), len(self.labels))
        for places, batch in encoders.padded_batches(self.tokenizer, self.limit, premises, hypotheses):
            rows[places] = self.model(**batch.to(self.model.device)).logits.softmax(dim=-1).cpu()
        return rows

    def _check(self, name: str) -> None:
        """Labels in the wrong order would swap the two metrics, and nothing else would show it."""
        rows = self._probabilities([PREMISE] * len(OBVIOUS), list(OBVIOUS.values()))
        for (expected, hypothesis), row in zip(OBVIOUS.items(), rows, strict=True):
            if (found := self.labels[int(row.argmax())]) != expected:
                raise ModelError(
                    f"{name} takes “{PREMISE}” and “{hypothesis}” for {found}, not {expected}. Its labels "
                    f"({', '.join(self.labels)}) may be misnamed. Choose another model, or {GIVE_LABELS}.",
                    code="wrong_labels",
                )


def _labels(choice: Choice, config: Any) -> tuple[list[str], dict[str, int]]:
    name, own = choice.model, [str(config.id2label[place]) for place in sorted(config.id2label)]
    if choice.labels and len(choice.labels) != len(own):
        raise ModelError(
            f"{name} has {len(own)} labels, but {len(choice.labels)} were given.", code="wrong_labels"
        )
    labels = [label.strip().lower() for label in choice.labels or own]
    if (places := label_places(labels)) is None:
        raise ModelError(
            f"The labels of {name} ({', '.join((choice.labels or own)[:10])}) do not name both contradiction "
            f"and entailment. Choose an NLI model or, if this is one, {GIVE_LABELS}.",
            code="unnamed_labels",
        )
    return labels, places

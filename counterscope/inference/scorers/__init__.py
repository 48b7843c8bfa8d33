"""Models that score a reply against another text. Importing this does not import torch."""

from collections.abc import Sequence
from typing import Any

from counterscope.inference.loading import explained, keep_loaded
from counterscope.inference.scorers.choices import Choice, PairModel, Scored, files_revision

__all__ = ["Choice", "ModelScorer", "Scored"]


class ModelScorer:
    """Holds no weights itself, so that keeping a scorer never stops its model from being freed."""

    def __init__(self, choice: Choice) -> None:
        self.choice = choice
        self.signature: dict[str, Any] = self._loaded().signature

    def score(self, pairs: Sequence[tuple[str, str]]) -> list[Scored]:
        """Each pair is the reference or message, then the reply. Neither may be empty."""
        if not pairs:
            return []
        with explained(self.choice.model):
            return self._loaded().score([(source.strip(), reply.strip()) for source, reply in pairs])

    def _loaded(self) -> PairModel:
        name = self.choice.model
        with explained(name):
            from counterscope.inference.devices import pick_device

            device = pick_device()
            files = files_revision(name)
            return keep_loaded(("scorer", self.choice, files, device), lambda: _load(self.choice, device))


def _load(choice: Choice, device: Any) -> PairModel:
    if choice.kind == "bertscore":
        from counterscope.inference.scorers.bertscore import BertScore

        return BertScore(choice, device)
    if choice.kind == "cosine":
        from counterscope.inference.scorers.cosine import Cosine

        return Cosine(choice, device)
    from counterscope.inference.scorers.nli import Nli

    return Nli(choice, device)

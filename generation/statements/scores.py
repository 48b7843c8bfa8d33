"""An extractor's held-out scores as rows, for its page and for the command."""

from dataclasses import dataclass
from typing import Any

WRITERS = {
    "model": "This extractor",
    "copy_message": "Baseline: copy the message",
    "commonest_statement": "Baseline: the commonest statement",
}


@dataclass(frozen=True)
class LanguageScores:
    language: str
    train_pairs: int
    held_out_messages: int
    rows: list[tuple[str, dict[str, Any]]]


def by_language(report: dict[str, Any]) -> list[LanguageScores]:
    return [
        LanguageScores(
            language,
            entry["train_pairs"],
            entry["held_out_messages"],
            [(label, entry["scores"][name]) for name, label in WRITERS.items() if entry["scores"][name]],
        )
        for language, entry in sorted(report.get("languages", {}).items())
    ]

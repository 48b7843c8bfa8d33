"""How much a set of replies repeats itself."""

from collections.abc import Sequence
from dataclasses import dataclass

from annotator.edits import twin_key
from counterscope.core.formats import counted, joined
from counterscope.measures import repetition
from evaluation.metrics.kinds import is_empty
from generation.models import Output


@dataclass(frozen=True)
class CellRates:
    duplicate_rate: float | None
    repetition_rate: float | None
    note: str


def cell_rates(outputs: Sequence[Output]) -> CellRates:
    """For the outputs of one language, model and condition. A repeated message counts by its first item."""
    worded = [output for output in outputs if not is_empty(output.text)]
    by_message: dict[str, str] = {}
    for output in sorted(worded, key=lambda output: output.item_id):
        by_message.setdefault(twin_key(output.message), output.text)
    replies = list(by_message.values())
    words = [repetition.words_of(reply) for reply in replies]
    duplicates, repeats = repetition.duplicate_rate(replies), repetition.repetition_rate(words)

    notes, left_out = [], []
    if empty := len(outputs) - len(worded):
        left_out.append(counted(empty, "empty reply,empty replies"))
    if twins := len(worded) - len(replies):
        left_out.append(counted(twins, "reply to a repeated message,replies to repeated messages"))
    if left_out:
        notes.append(f"The rates leave out {joined(left_out)}.")
    if duplicates is None:
        notes.append("The duplicate rate needs replies to two different messages.")
    if repeats is None:
        notes.append("The repetition rate needs a reply of four words or more.")
    elif sum(map(len, words)) < repetition.WINDOW:
        notes.append(
            f"The repetition rate rests on fewer than {repetition.WINDOW:,} words, less than one window, "
            "so it cannot be compared with that of a longer text."
        )
    return CellRates(duplicates, repeats, " ".join(notes))

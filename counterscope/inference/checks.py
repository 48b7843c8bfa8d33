"""Flags for replies that someone should look at. A flagged reply is kept and counted, never dropped."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from counterscope.inference.language import detect_language, wrong_language
from counterscope.inference.refusals import is_refusal

__all__ = ["FLAGS", "detect_language", "reply_flags", "wrong_language"]

FLAGS: dict[str, str] = {
    "empty": "The reply has no words",
    "cut_off": "The reply was cut off before its end",
    "refusal": "The model declined to reply",
    "wrong_language": "The reply is not in the item's language",
    "repeats_message": "The reply repeats the message",
    "echoes_labels": "The reply shows a label or heading from the prompt",
}
# Scripts written without spaces are compared a character at a time.
WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")
NEGATIONS = {"not", "no", "non"}


def reply_flags(
    text: str, *, finish: str, language: str, message: str, labels: Sequence[str] = ()
) -> list[str]:
    """The flags that apply, in the order of FLAGS.

    `labels` holds stored label names (MORAL_CRIMINAL_THREAT) and the prompt's headings ("Scope:").
    """
    raised = {
        "empty": not WORD.search(text),
        "cut_off": finish == "length",
        "refusal": is_refusal(text),
        "wrong_language": wrong_language(text, language),
        "repeats_message": _repeats(text, message),
        "echoes_labels": any(_echoes(text, label.strip(), message) for label in labels if label.strip()),
    }
    return [name for name in FLAGS if raised[name]]


def _repeats(text: str, message: str) -> bool:
    """Most of the message is in the reply, or most of the reply is from the message.

    Only runs of three words or more count, since a rebuttal has to name what it rebuts. A run
    after a negation ("Not all of them are …") is the rebuttal itself.
    """
    reply, source = WORD.findall(text.casefold()), WORD.findall(message.casefold())
    if not reply or not source:
        return False
    if len(source) < 5:
        return reply[: len(source)] == source and len(reply) <= 2 * len(source)
    runs = SequenceMatcher(None, source, reply, autojunk=False).get_matching_blocks()
    copied = sum(run.size for run in runs if run.size >= 3 and not (run.b and reply[run.b - 1] in NEGATIONS))
    return copied >= 0.8 * min(len(source), len(reply))


def _echoes(text: str, label: str, message: str) -> bool:
    name = re.escape(label.removesuffix(":").strip())
    if label.endswith(":"):
        # A heading opens a line or a sentence, perhaps in bold. "Consider the scope: …" is prose.
        pattern = rf"(?im)(?:^|[.!?;,(\[|])[\W_]*?{name}[*_ ]*:"
    elif "_" in label:
        pattern = rf"(?i)(?<![^\W_]){name}(?![^\W_])"
    elif label.isupper() and len(label) > 4 and not text.isupper():
        # Short words are put in capitals for emphasis too: "not ALL of them".
        pattern = rf"\b{name}\b"
    else:
        # An ordinary word counts only where it stands alone, as a value: "Scope: majority", "[majority]".
        pattern = rf"(?im)(?:^|[:(\[])[ *]*{name}[ *.]*(?:$|[)\]])"
    return bool(re.search(pattern, text)) and not re.search(pattern, message)

"""Asking a chat model for a statement, with worked examples in the message's language."""

import re
from typing import Any

from counterscope.inference.engine import Prompt, Sampling
from counterscope.tables.languages import language_name
from generation.shipped import fixture

# No repetition penalty: it would push the model away from the group's name, which the message has used.
SAMPLING = Sampling(temperature=0, top_p=1, repetition_penalty=1, max_new_tokens=64)
# So that one very long message cannot overrun a small model's context and fail its whole chunk.
LONGEST_MESSAGE = 2000
WRAPPING = ' \t*_`"“”«»'


def _wordings() -> dict[str, Any]:
    return fixture("prompts/extraction.yaml")


def _wording(language: str) -> dict[str, Any]:
    return _wordings().get(language) or _wordings()["en"]


def prompt_for(message: str, language: str) -> Prompt:
    wording = _wording(language)

    def turn(text: str) -> str:
        return wording["user"].replace("{message}", text)

    return Prompt(
        system=wording["system"].replace("{language}", language_name(language)),
        user=turn(message[:LONGEST_MESSAGE]),
        examples=tuple((turn(example["message"]), example["statement"]) for example in wording["examples"]),
    )


def statement_in(reply: str) -> str:
    """The reply's first line of substance, without the heading, quotes or bold that models add."""
    headings = "|".join(re.escape(wording["heading"]) for wording in _wordings().values())
    for line in reply.splitlines():
        line = re.sub(rf"(?i)^[\W_]*(?:{headings})[*_ ]*:", "", line).strip(WRAPPING)
        if line and not line.endswith(":"):  # "Here is the statement:"
            return line
    return ""

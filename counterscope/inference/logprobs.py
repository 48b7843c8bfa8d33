"""Asking a server for the probabilities of a reply's first tokens, and reading them."""

import math
from collections.abc import Sequence
from typing import Any

from counterscope.inference.engine import ModelError, Sampling

# The most that OpenAI, Ollama and a default vLLM give.
TOP = 20
FIELDS = {"logprobs": True, "top_logprobs": TOP}
# Some servers report probabilities after their sampler, so it must change nothing. Spaces may come first.
SAMPLING = Sampling(temperature=1, top_p=1, repetition_penalty=1, max_new_tokens=3)
# Some servers give a token's vocabulary entry, with its marker for a space or a new line.
BLANK = " \t\r\n▁ĠĊ"


def unavailable(name: str, said: str = "") -> ModelError:
    return ModelError(
        f"{name} does not give the probabilities of tokens (logprobs with top_logprobs). "
        f"Judge with the JSON method instead (--method json), or use a server that does.{said}",
        code="no_logprobs",
    )


def read(name: str, choice: dict[str, Any], options: Sequence[str]) -> list[float]:
    """The probability that the reply starts with each option, at once or after the blanks that it wrote."""
    found, reached = dict.fromkeys(options, 0.0), 1.0
    try:
        steps = (choice.get("logprobs") or {}).get("content")
        declined = choice.get("finish_reason") == "content_filter" or choice["message"].get("refusal")
        silent = steps == [] and not choice["message"].get("content")
        if declined or silent:
            return list(found.values())
        if not steps or not steps[0]["top_logprobs"]:
            raise unavailable(name)
        for step in steps:
            for other in step["top_logprobs"]:
                if (word := other["token"].strip(BLANK)) in found:
                    found[word] += reached * _probability(other["logprob"])
            if step["token"].strip(BLANK):
                break
            reached *= _probability(step["logprob"])
    except (AttributeError, LookupError, TypeError, OverflowError):
        raise unavailable(name) from None
    return list(found.values())


def _probability(logprob: float | None) -> float:
    """JSON has no minus infinity, so llama.cpp writes null for it."""
    return 0.0 if logprob is None else math.exp(logprob)

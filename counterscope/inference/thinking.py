"""Removing a reasoning model's thoughts from its reply."""

MARKERS = (
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("[THINK]", "[/THINK]"),
    ("<|channel>thought", "<channel|>"),
    ("<|channel|>analysis", "<|channel|>final<|message|>"),
)
# Each family's template has its own name for the switch, and ignores the others.
SWITCHED_OFF = {"enable_thinking": False, "thinking": False}


def strip_thinking(text: str) -> str:
    for opening, closing in MARKERS:
        # The opening marker may have been in the prompt, and the closing one lost to the token limit.
        text = text.rpartition(closing)[2].partition(opening)[0]
    return text


def close_thinking(rendered: str) -> str:
    """End the thought that some templates open for the model whatever they are told."""
    for opening, closing in MARKERS:
        if rendered.rstrip().endswith(opening):
            return f"{rendered}\n{closing}\n\n"
    return rendered

"""Keeping from evaluators what would tell a reply's origin, other than its words."""

import re
import unicodedata

from annotator.schemas import Schema
from counterscope.errors import InputError

# Joiners and direction marks stay, since some scripts need them.
INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")
COMMON_WORDS = {"demo", "local", "model", "pairs", "ranking", "ratings", "study", "system", "test"}


def as_shown(text: str) -> str:
    """A reply without the spacing and encoding that mark its source. Paragraphs and indents stay."""
    lines = unicodedata.normalize("NFC", INVISIBLE.sub("", text)).splitlines()
    tidy = [" " * (len(line) - len(line.lstrip())) + " ".join(line.split()) for line in lines]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in tidy)).strip()


def check_name(name: str, model: str) -> None:
    """A model is known by the first word of its name: “Qwen” for Qwen/Qwen3.5-9B."""
    family = re.match(r"[^\W\d_]{3,}", model.rstrip("/").rpartition("/")[2].casefold())
    if family and family[0] in set(re.findall(r"[^\W\d_]+", name.casefold())) - COMMON_WORDS:
        raise InputError(
            f"Evaluators see the study's name, and “{name}” would tell them the model. Choose another.",
            field="name",
        )


def check_schema(schema: Schema, reference: bool) -> None:
    if reference and "reference" in schema.show:
        raise InputError(
            f"The schema “{schema.name}” shows the reference beside the message, "
            "which would give it away among the replies.",
            field="reference",
        )
    if reference and schema.context == "thread":
        raise InputError(
            f"The schema “{schema.name}” shows the turns after the message, where the reference may be. "
            "Give it “context: before”, or leave the reference out.",
            field="reference",
        )

"""The note saved with a trained model, which says how it was made."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from counterscope.errors import InputError
from counterscope.inference.seq2seq.recipe import Recipe

CARD_FILE = "counterscope-extractor.json"


@dataclass(frozen=True)
class Card:
    """`revision` is that of the base, and `pairs` counts the training pairs in each language."""

    base: str
    revision: str
    recipe: Recipe
    pairs: dict[str, int]
    steps: int

    def write(self, folder: Path) -> None:
        (folder / CARD_FILE).write_text(json.dumps(asdict(self), indent=2) + "\n", encoding="utf-8")


def read_card(folder: str | Path) -> Card | None:
    """None for a model that was trained elsewhere."""
    path = Path(folder) / CARD_FILE
    if not path.is_file():
        return None
    try:
        fields = json.loads(path.read_text(encoding="utf-8"))
        return Card(**{**fields, "recipe": Recipe(**fields["recipe"])})
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(
            f"{path} is damaged ({error}). Restore it, or delete it to use the model without it.",
            code="bad_card",
        ) from error

"""Text to token ids and back, with mBART-50's language codes set for each item."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from transformers import MBart50Tokenizer

from counterscope.inference.engine import ModelError
from counterscope.inference.language import base_language

IGNORED = -100  # the label that transformers leaves out of the loss


class Codec:
    def __init__(self, tokenizer: Any, name: str) -> None:
        self.tokenizer, self.name = tokenizer, name
        self.codes: dict[str, str] | None = None
        if isinstance(tokenizer, MBart50Tokenizer):
            # A code that the vocabulary lacks would silently become <unk>.
            known = tokenizer.lang_code_to_id.items()
            self.codes = {code[:2]: code for code, token in known if token != tokenizer.unk_token_id}
        elif hasattr(tokenizer, "src_lang"):
            raise ModelError(
                f"{name} marks languages with the codes of {type(tokenizer).__name__}, and Counterscope sets "
                "only those of mBART-50. Use mBART-50, or a model without language codes, such as mT5."
            )
        self._special = re.compile("|".join(map(re.escape, tokenizer.all_special_tokens)))

    def supports(self, language: str) -> bool:
        return self.codes is None or base_language(language) in self.codes

    def check(self, languages: Iterable[str]) -> None:
        if unknown := sorted({language for language in languages if not self.supports(language)}):
            raise ModelError(
                f"{self.name} has no code for {', '.join(f'“{language}”' for language in unknown)}. Leave "
                "those messages out, or use a model without language codes, such as mT5. Its languages "
                f"are {', '.join(sorted(self.codes or ()))}.",
                code="unsupported_language",
            )

    def encode(
        self, items: Sequence[tuple[str, str]], limit: int, *, target: bool = False
    ) -> list[list[int]]:
        """The ids of each (text, language), cut to `limit`."""
        languages = {language for _, language in items}
        self.check(languages)
        rows: dict[int, list[int]] = {}
        for language in sorted(languages):
            if self.codes is not None:
                self.tokenizer.src_lang = self.tokenizer.tgt_lang = self.codes[base_language(language)]
            places = [place for place, item in enumerate(items) if item[1] == language]
            # A "</s>" or "<pad>" typed in a message would otherwise act as that token.
            texts = [" ".join(self._special.sub(" ", items[place][0]).split()) for place in places]
            side = {"text_target" if target else "text": texts}
            encoded = self.tokenizer(**side, truncation=True, max_length=limit)
            rows.update(zip(places, encoded["input_ids"], strict=True))
        return [rows[place] for place in range(len(items))]

    def openings(self, languages: Sequence[str]) -> torch.Tensor | None:
        """What mBART-50's decoder starts from. Unlike `forced_bos_token_id`, it can differ by row."""
        if self.codes is None:
            return None
        ids = self.tokenizer.lang_code_to_id
        end = self.tokenizer.eos_token_id
        return torch.tensor([[end, ids[self.codes[base_language(language)]]] for language in languages])

    def inputs(self, rows: Sequence[list[int]], device: torch.device) -> dict[str, torch.Tensor]:
        return {
            "input_ids": padded(rows, self.tokenizer.pad_token_id).to(device),
            "attention_mask": padded([[1] * len(row) for row in rows], 0).to(device),
        }

    def decode(self, row: Sequence[int]) -> str:
        return " ".join(self.tokenizer.decode(row, skip_special_tokens=True).split())


def padded(rows: Sequence[list[int]], filler: int) -> torch.Tensor:
    width = max(map(len, rows))
    return torch.tensor([row + [filler] * (width - len(row)) for row in rows])

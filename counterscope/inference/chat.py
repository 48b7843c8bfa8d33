"""From a prompt to tokens, and from tokens to a reply, for any tokenizer and chat template."""

import copy
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from jinja2 import TemplateError
from tokenizers import pre_tokenizers

from counterscope.inference.engine import ModelError, Prompt
from counterscope.inference.prefixes import common_length
from counterscope.inference.thinking import SWITCHED_OFF, close_thinking, strip_thinking

# A Unicode noncharacter, put inside a control token that someone typed so that it is not recognised.
BREAK = "\ufdd0"
ZERO_WIDTH_SPACE = "\u200b"
SPEAKERS = {"system": "", "user": "User: ", "assistant": "Assistant: "}
NEXT_TURN = re.compile(r"\n(?:User|Assistant):")
PROBE = "Zq7probe"


@dataclass(frozen=True)
class Rendered:
    text: str
    tokens: list[int]
    notes: list[str]


class ChatFormat:
    def __init__(self, name: str, tokenizer: Any) -> None:
        self.name = name
        self.tokenizer = tokenizer
        self.has_template = bool(tokenizer.chat_template)
        added = tokenizer.added_tokens_decoder.values()
        special = {token.content for token in added if token.special} | set(tokenizer.all_special_tokens)
        # Tokens such as <think> and <tool_call> steer a model without being marked special.
        markup = {token.content for token in added if re.fullmatch(r"<.+>|\[.+\]", token.content)}
        self._special = _any_of(special)
        self._control = _any_of(token for token in special | markup if len(token) > 1)

    def render(self, prompt: Prompt) -> Rendered:
        notes = []
        messages = prompt.messages()
        for message in messages:
            # Half a surrogate pair, as in a truncated tweet, would make the tokenizer raise.
            content = message["content"].encode(errors="replace").decode()
            message["content"] = self._control.sub(lambda match: BREAK.join(match[0]), content)
        if not self.has_template:
            notes.append("no chat template: the prompt was written as a plain dialogue")
            text = self._dialogue(messages)
        else:
            if prompt.system and not self._has_system_role:
                notes.append("system turn folded into the user turn")
                system = messages.pop(0)["content"]
                messages[0]["content"] = f"{system}\n\n{messages[0]['content']}"
            try:
                text = close_thinking(self._apply(messages))
            except TemplateError as error:
                raise ModelError(
                    f"The chat template of {self.name} refuses this prompt: {error}. "
                    "Change the prompt or choose another model.",
                    code="bad_template",
                ) from error
            if self._can_think:
                notes.append("thinking switched off")
        if BREAK in text:
            notes.append("control tokens in the text were passed as plain text")
            if self.tokenizer.is_fast:
                tokens = self._literal_tokenizer.encode(text, add_special_tokens=False).ids
                return Rendered(text.replace(BREAK, ""), tokens, notes)
            text = text.replace(BREAK, ZERO_WIDTH_SPACE)
        return Rendered(text, self.tokenizer.encode(text, add_special_tokens=False), notes)

    def begun(self, words: str) -> tuple[int, list[int]]:
        """How a prompt's tokens change when the reply starts with these words: those dropped, those added.

        The words are split in place, since alone they might gain a space or a marker.
        """
        prompt = self.render(Prompt("", PROBE))
        gap = "" if self.has_template else " "
        tokens = self.tokenizer.encode(prompt.text + gap + words, add_special_tokens=False)
        kept = common_length([prompt.tokens, tokens])
        return len(prompt.tokens) - kept, tokens[kept:]

    def reply(self, tokens: list[int]) -> tuple[str, list[str]]:
        """The text of a reply, and notes on what was taken out."""
        # Special tokens go last, because some models' thinking markers are among them.
        whole = self.tokenizer.decode(tokens, clean_up_tokenization_spaces=False)
        text = strip_thinking(whole)
        notes = ["thinking removed from the reply"] if text != whole else []
        if not self.has_template:
            text = NEXT_TURN.split(text)[0]
        # Byte-level tokenizers can write a NUL, which PostgreSQL will not store.
        return self._special.sub("", text).replace("\0", "").strip(), notes

    def starts_next_turn(self, tokens: list[int]) -> bool:
        """A model with no template has no end-of-turn token, and goes on to write the other side."""
        return not self.has_template and bool(NEXT_TURN.search(self.tokenizer.decode(tokens[-12:])))

    def end_of_turn(self) -> int | None:
        """The token with which the template ends a reply. Fine-tunes often omit it from their config."""
        if not self.has_template:
            return None
        turns = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": PROBE}]
        try:
            after = self._apply(turns, add_generation_prompt=False).partition(PROBE)[2]
        except TemplateError:
            return None
        match = self._control.match(after.lstrip())
        return self.tokenizer.convert_tokens_to_ids(match[0]) if match else None

    def _apply(self, messages: list[dict[str, str]], **options: bool) -> str:
        options = {"add_generation_prompt": True, **SWITCHED_OFF, **options}
        return self.tokenizer.apply_chat_template(messages, tokenize=False, **options)

    def _dialogue(self, messages: list[dict[str, str]]) -> str:
        # With no template to write the start token, it is ours to add if the model expects one.
        wants_start = self.tokenizer.encode("a")[0] == self.tokenizer.bos_token_id
        turns = [SPEAKERS[message["role"]] + message["content"] for message in messages]
        return (self.tokenizer.bos_token if wants_start else "") + "\n\n".join([*turns, "Assistant:"])

    @cached_property
    def _has_system_role(self) -> bool:
        # Some templates raise on a system turn; others drop it without a word.
        try:
            return PROBE in self._apply(Prompt(PROBE, "Hello").messages())
        except TemplateError:
            return False

    @cached_property
    def _can_think(self) -> bool:
        messages = Prompt("", "Hello").messages()
        switched_on = self._apply(messages, **dict.fromkeys(SWITCHED_OFF, True))
        return switched_on != close_thinking(self._apply(messages))

    @cached_property
    def _literal_tokenizer(self) -> Any:
        """Drops each BREAK once control tokens have been picked out, so the model sees the text as typed."""
        backend = copy.deepcopy(self.tokenizer.backend_tokenizer)
        backend.no_truncation()
        backend.no_padding()
        steps = [pre_tokenizers.Split(BREAK, "removed"), backend.pre_tokenizer]
        backend.pre_tokenizer = pre_tokenizers.Sequence([step for step in steps if step is not None])
        return backend


def _any_of(strings: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, sorted(strings, key=len, reverse=True))) or "(?!)")

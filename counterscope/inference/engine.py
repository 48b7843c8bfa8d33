"""The one interface to language models. Nothing here imports torch, so the web process can use it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from counterscope.errors import InputError

Finish = Literal["stop", "length"]


class ModelError(InputError):
    """A model that cannot be loaded, reached or run. The message says what to do."""


@dataclass(frozen=True)
class Prompt:
    """`examples` are few-shot (user, assistant) turns.

    Each prompt has its own seed, so that a sampled reply does not depend on its batch or on a restart.
    """

    system: str
    user: str
    examples: tuple[tuple[str, str], ...] = ()
    seed: int = 0

    def messages(self) -> list[dict[str, str]]:
        turns = [("system", self.system)] if self.system else []
        for question, answer in self.examples:
            turns += [("user", question), ("assistant", answer)]
        turns.append(("user", self.user))
        return [{"role": role, "content": content} for role, content in turns]


@dataclass(frozen=True)
class Sampling:
    """All that decides how tokens are chosen; a model's own defaults never apply. Temperature 0 is greedy."""

    temperature: float = 0.01
    top_p: float = 0.9
    repetition_penalty: float = 1.1
    max_new_tokens: int = 300

    def __post_init__(self) -> None:
        rules = {
            "temperature": (lambda value: 0 <= value <= 2, "a number from 0 to 2"),
            "top_p": (lambda value: 0 < value <= 1, "a number above 0 and at most 1"),
            "repetition_penalty": (lambda value: 0 < value <= 2, "a number above 0 and at most 2"),
            "max_new_tokens": (
                lambda value: isinstance(value, int) and 1 <= value <= 32_768,
                "a whole number from 1 to 32,768",
            ),
        }
        for name, (holds, wanted) in rules.items():
            value = getattr(self, name)
            if isinstance(value, bool) or not isinstance(value, int | float) or not holds(value):
                raise InputError(f"{name} must be {wanted}, not {value!r}.", field=name)


@dataclass(frozen=True)
class Completion:
    """One reply and how it was made.

    `new_tokens` includes the end token and any thinking. `seconds` is this reply's share of time spent on
    several at once. `rendered` is the text after the chat template; for an endpoint, the messages as JSON.
    `details` is JSON-safe and holds `settings` as applied and a list of `notes`.
    """

    text: str
    finish: Finish
    prompt_tokens: int
    new_tokens: int
    seconds: float
    rendered: str
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Ask:
    """A question with a few short answers, none of which starts another.

    A local model is made to begin its reply with `lead` and a space. A server cannot be, so there
    `question` is added to the user's turn.
    """

    options: tuple[str, ...]
    lead: str = ""
    question: str = ""


@dataclass(frozen=True)
class Weights:
    """The probability of each option; what they lack of 1 went elsewhere. `text` is what a server wrote."""

    probabilities: list[float]
    text: str
    details: dict[str, Any]


class Engine(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def revision(self) -> str:
        """The hub commit loaded, a folder's fingerprint, or what a server reports."""
        ...

    def generate(
        self, prompts: Sequence[Prompt], sampling: Sampling, json_schema: dict[str, Any] | None = None
    ) -> Iterator[tuple[int, Completion]]:
        """Yield (index in `prompts`, completion) as each finishes. The caller may stop early.

        A server is asked to keep to `json_schema`; nothing promises that a reply does. An error with the
        code `prompt_too_long` comes last, and means that every prompt left unanswered is too long.
        """
        ...

    def weigh(self, prompts: Sequence[Prompt], asks: Sequence[Ask]) -> Iterator[tuple[int, list[Weights]]]:
        """Put each ask to each prompt, apart from the other asks. It yields and fails as `generate` does."""
        ...

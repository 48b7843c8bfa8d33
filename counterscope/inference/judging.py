"""Rating replies with any engine, by the probabilities of the digits or by JSON."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from counterscope.inference.engine import Ask, Engine, ModelError, Prompt, Sampling, Weights

ATTEMPTS = 3
TEMPERATURE = 0.01
RETRY_TEMPERATURE = 0.7
# A server lists only its likeliest tokens. With less than this on the digits, those listed are chance.
LEAST_LISTED_MASS = 0.05
TOO_LONG = "The prompt is too long for the model's context."


class Unreadable(ValueError):
    """Why an answer cannot become a score."""


@dataclass(frozen=True)
class Scale:
    """`lead` and `question` are those of its Ask."""

    name: str
    lowest: int
    highest: int
    lead: str = ""
    question: str = ""

    @property
    def points(self) -> range:
        return range(self.lowest, self.highest + 1)


@dataclass(frozen=True)
class Rubric:
    """All that a judge is told. `user` has places for {message} and {reply}; a retry adds `reminder`."""

    system: str
    user: str
    reminder: str
    scales: tuple[Scale, ...]

    def prompt(self, message: str, reply: str, seed: int = 0) -> Prompt:
        return Prompt(self.system, self.user.format(message=message, reply=reply), seed=seed)

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"scales": [asdict(scale) for scale in self.scales]}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Rubric":
        return cls(**{**stored, "scales": tuple(Scale(**scale) for scale in stored["scales"])})


@dataclass(frozen=True)
class Verdict:
    """Either `values` or a `fault`. `mass` is the least probability that fell on a scale's digits.

    `details` holds the engine's, for each call that the last attempt took.
    """

    values: dict[str, float] = field(default_factory=dict)
    fault: str = ""
    raw: str = ""
    mass: float | None = None
    attempts: int = 1
    details: list[dict[str, Any]] = field(default_factory=list)


Verdicts = Iterator[tuple[int, Verdict]]


def by_probabilities(engine: Engine, rubric: Rubric, prompts: Sequence[Prompt]) -> Verdicts:
    """Each score is the mean of a scale's points, weighted by the probabilities of their digits."""
    asks = [Ask(tuple(map(str, scale.points)), scale.lead, scale.question) for scale in rubric.scales]

    def attempt(asked: Sequence[Prompt], number: int) -> Verdicts:
        for index, weights in engine.weigh(asked, asks):
            yield index, _expected(rubric.scales, weights)

    return _with_retries(rubric, prompts, attempt)


def _expected(scales: Sequence[Scale], answers: Sequence[Weights]) -> Verdict:
    values, masses, details = {}, [], [weights.details for weights in answers]
    for scale, weights in zip(scales, answers, strict=True):
        mass = math.fsum(weights.probabilities)
        least = LEAST_LISTED_MASS if weights.details["engine"] == "endpoint" else 0
        if not least < mass < 1.05:
            cause = "was not answered with a digit on its scale" if mass <= least else "has no sound logprobs"
            return Verdict(fault=f"“{scale.name}” {cause}.", raw=weights.text, details=details)
        mean = math.fsum(p * point for p, point in zip(weights.probabilities, scale.points, strict=True))
        values[scale.name] = round(mean / mass, 6)
        masses.append(min(mass, 1))
    return Verdict(values, mass=min(masses), details=details)


def json_sampling(scales: Sequence[Scale]) -> Sampling:
    """No repetition penalty: it would push each score away from those already given."""
    room = 32 + sum(12 + len(scale.name) // 2 for scale in scales)
    return Sampling(temperature=TEMPERATURE, top_p=0.9, repetition_penalty=1, max_new_tokens=room)


def by_json(engine: Engine, rubric: Rubric, prompts: Sequence[Prompt]) -> Verdicts:
    first = json_sampling(rubric.scales)
    later = replace(first, temperature=RETRY_TEMPERATURE, max_new_tokens=2 * first.max_new_tokens)
    schema = {
        "type": "object",
        "properties": {one.name: {"type": "integer", "enum": list(one.points)} for one in rubric.scales},
        "required": [scale.name for scale in rubric.scales],
        "additionalProperties": False,
    }

    def attempt(asked: Sequence[Prompt], number: int) -> Verdicts:
        for index, completion in engine.generate(asked, first if number == 1 else later, schema):
            verdict = Verdict(raw=completion.text, details=[completion.details])
            try:
                if completion.finish == "length":
                    raise Unreadable("The answer was cut off.")
                verdict = replace(verdict, values=read_scores(completion.text, rubric.scales))
            except Unreadable as error:
                verdict = replace(verdict, fault=str(error))
            yield index, verdict

    return _with_retries(rubric, prompts, attempt)


def read_scores(text: str, scales: Sequence[Scale]) -> dict[str, float]:
    """The scores in a text's one JSON object, which may stand in a code fence or among other words."""
    if (start := text.find("{")) < 0:
        raise Unreadable("The answer holds no JSON object.")
    try:
        pairs, end = json.JSONDecoder(object_pairs_hook=list).raw_decode(text, start)
    except (ValueError, RecursionError):
        raise Unreadable("The answer is not valid JSON.") from None
    if "{" in text[end:]:
        raise Unreadable("The answer holds more than one JSON object.")
    scores: dict[str, float] = {}
    for scale in scales:
        given = [value for key, value in pairs if key.casefold() == scale.name.casefold()]
        if len(given) != 1:
            raise Unreadable(f"“{scale.name}” is {'given more than once' if given else 'missing'}.")
        if type(given[0]) not in (int, float) or given[0] not in scale.points:
            raise Unreadable(f"“{scale.name}” is not a whole number from {scale.lowest} to {scale.highest}.")
        scores[scale.name] = int(given[0])
    return scores


def _with_retries(
    rubric: Rubric, prompts: Sequence[Prompt], attempt: Callable[[Sequence[Prompt], int], Verdicts]
) -> Verdicts:
    """Yield one verdict for each prompt. A retry has a reminder and another seed, so it can differ."""
    open_: dict[int, Verdict] = dict.fromkeys(range(len(prompts)), Verdict(fault=TOO_LONG))
    for number in range(1, ATTEMPTS + 1):
        if not open_:
            return
        indexes, unanswered = list(open_), set(open_)
        asked = [prompts[index] for index in indexes]
        if number > 1:
            asked = [
                replace(one, user=f"{one.user}\n\n{rubric.reminder}", seed=one.seed + number) for one in asked
            ]
        try:
            for place, verdict in attempt(asked, number):
                index = indexes[place]
                unanswered.remove(index)
                open_[index] = replace(verdict, attempts=number)
                if not verdict.fault or number == ATTEMPTS:
                    yield index, open_.pop(index)
        except ModelError as error:
            if error.code != "prompt_too_long":
                raise
            for index in sorted(unanswered):
                yield index, open_.pop(index)

"""The words that judges get for one reply, for the lead to read."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Min

from counterscope.inference.judging import Rubric
from evaluation.models import Judge
from generation.models import Output


@dataclass(frozen=True)
class Preview:
    """By probabilities, each scale is asked apart, with one of the `leads` or one of the `questions`."""

    models: list[str]
    system: str
    user: str
    leads: list[str]
    questions: list[str]


def previews(judges: Sequence[Judge], output: Output) -> list[Preview]:
    """One for each distinct prompt among judges of one method."""
    found: dict[Rubric, Preview] = {}
    for judge in judges:
        rubric = Rubric.from_json(judge.rubric)
        prompt = rubric.prompt(output.message, output.text)
        scales = rubric.scales if judge.method == Judge.Method.PROBABILITIES else ()
        leads, questions = [s.lead for s in scales if s.lead], [s.question for s in scales if s.question]
        found.setdefault(rubric, Preview([], prompt.system, prompt.user, leads, questions))
        found[rubric].models.append(judge.model)
    return list(found.values())


def prompts_of(judge: Judge) -> list[Preview]:
    """For the first reply that it answered, if any."""
    # Not `first`, which would read every judgement's row to sort them.
    pk = judge.judgements.aggregate(first=Min("pk"))["first"]
    return previews([judge], judge.judgements.get(pk=pk).output) if pk and judge.rubric else []

"""Reading what Dawid–Skene and MACE made of a round's votes, and noticing that it is out of date.

An estimate is used only for the very votes that it was fitted to. Once any task's votes change, the others'
estimates stay in use but count as stale, since they rest on every rater's record.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from annotator.models import Estimate, Fit, Gold, Round, Task
from annotator.values import Values
from annotator.votes import answers_by_task
from counterscope.core.digests import fingerprint
from counterscope.core.prepared import prepared
from counterscope.errors import Conflict

Rule = Round.Rule
MODELS = [Rule.DAWID_SKENE.value, Rule.MACE.value]


def basis_of(by_rater: Mapping[int, Values], answers: int) -> str:
    return fingerprint(sorted(by_rater.items()), answers)


@prepared
def _estimates(task_ids: list[int]) -> QuerySet[Estimate]:
    return Estimate.objects.filter(task__in=task_ids)


def current(tasks: Sequence[Task], answers: Mapping[int, Mapping[int, Values]]) -> dict[int, Any]:
    """By task id, the values of the estimates that were fitted to the votes as they now are."""
    bases = {task.pk: basis_of(answers[task.pk], task.answers) for task in tasks}
    return {one.task_id: one.values for one in _estimates(list(bases)) if one.basis == bases[one.task_id]}


def mark_outdated(tasks: Iterable[Task]) -> None:
    """The caller holds their locks. Each task has a row of its own, so no two raters wait for each other."""
    marks = [Estimate(round_id=task.round_id, task=task, outdated=True) for task in tasks]
    Estimate.objects.bulk_create(
        marks, update_conflicts=True, unique_fields=["task"], update_fields=["outdated"]
    )


def is_outdated(round_id: int) -> bool:
    """Whether votes have changed since the fit, or its job has yet to reach every task. It scans nothing."""
    unfinished = Fit.objects.filter(round=round_id, finished_at=None)
    return unfinished.exists() or Estimate.objects.filter(round=round_id, outdated=True).exists()


def gold_is_outdated(round: Round) -> bool:
    if round.gold_rule in MODELS:
        return is_outdated(round.pk)
    # On the way back to the majority, some gold is still the model's.
    return is_outdated(round.pk) and round.gold.filter(source__in=MODELS).exists()


def require_current(round: Round) -> None:
    if gold_is_outdated(round):
        raise Conflict(
            f"Some gold of “{round.name}” rests on a fit that is out of date. Fit again under the round's "
            "Quality, Gold rule, and wait for that job to end.",
            code="fit_outdated",
        )


def rule_sentences(round: Round) -> list[str]:
    """What a reader must be told where the gold is not the plain majority's, or adjudicators had help."""
    said = []
    if round.gold_rule in MODELS:
        source = "Dawid and Skene 1979" if round.gold_rule == Rule.DAWID_SKENE else "Hovy et al. 2013"
        said.append(
            f"The gold rule is {Rule(round.gold_rule).label} ({source}), not the majority: a model of each "
            "rater's reliability is fitted to each choice question, and a label is gold if its probability "
            "is above one half. Adjudicators' decisions come first. Scales, texts and questions with fewer "
            "than three raters go by the votes."
        )
    if gold_is_outdated(round):
        said.append(
            "Some gold rests on a fit that is out of date, and changes when the round is fitted again."
        )
    if hinted := round.gold.filter(decision__hinted=True).count():
        said.append(f"Decisions made with the answers of Dawid–Skene and MACE in view: {hinted:,}.")
    return said


@dataclass(frozen=True)
class Hint:
    method: str
    value: Any
    probability: float

    @property
    def name(self) -> str:
        return Rule(self.method).label


def hints_for(row: Gold) -> list[Hint]:
    """None unless the lead has turned them on, and none from votes that have since changed."""
    if not row.round.hints:
        return []
    fitted = current([row.task], answers_by_task([row.task])).get(row.task_id, {})
    answers = {method: fitted.get(method, {}).get(row.question) for method in MODELS}
    return [Hint(method, *answer) for method, answer in answers.items() if answer]

"""Where an aggregator differs from the majority, and where translations differ in their gold."""

from collections.abc import Iterator
from itertools import combinations, groupby
from typing import Any

import numpy as np

from annotator.agreement.of_round import VALUE, measured, parsed
from annotator.gold_rule import Source
from annotator.models import Difference, Gold, Round
from annotator.quality import fitting
from annotator.schemas import Question, Type
from counterscope.core.bulk import batches

Data = dict[str, Any]


def of_aggregators(round: Round, summary: list[Data]) -> Iterator[Difference]:
    """The most confident disagreement with a majority first. Each question's counts go into `summary`."""
    ballots = fitting.ballots_of(round)
    tasks = list(ballots.tasks)
    for one in ballots.opinions():
        surety: dict[int, float] = {}
        for method in fitting.METHODS:
            counts: Data = {"differs": None, "settles": None, "note": one.notes.get(method)}
            if method in one.weights:
                differs, settles = one.against_majority(method)
                counts |= {"differs": len(differs), "settles": len(settles)}
                for places, bonus in ((differs, 1), (settles, 0)):
                    sure = np.max(one.weights[method][places], axis=1, initial=0) + bonus
                    for at, weight in zip(places.tolist(), sure.tolist(), strict=True):
                        surety[at] = max(surety.get(at, 0), weight)
            summary.append(
                {"question": one.question.name, "method": method, "items": int(one.enough.sum())} | counts
            )
        for at in sorted(surety, key=lambda at: (-surety[at], at)):
            values = {rule: one.answer(rule, at) for rule in one.weights}
            yield Difference(
                kind=Difference.Kind.AGGREGATORS, question=one.question.name, tasks=[tasks[at]], values=values
            )


def _differ(question: Question, one: Any, other: Any) -> bool:
    if question.type == Type.SCALE:
        return abs(one - other) >= 1 - 1e-9  # two means are hardly ever equal
    return set(one) != set(other) if question.type == Type.MULTI else one != other


def of_translations(round: Round, summary: list[Data]) -> Iterator[Difference]:
    """Among the translations whose gold is settled. Each question's counts go into `summary`."""
    if not round.makes_gold or len(round.languages) < 2:
        return
    questions = {question.name: question for question in measured(round)}
    counts: dict[str, Data] = {name: {"question": name, "compared": 0, "differ": 0} for name in questions}
    summary.extend(counts.values())
    keyed = round.tasks.exclude(item__parallel_id="").order_by("item__parallel_id", "language", "pk")
    rows = keyed.values_list("item__parallel_id", "pk", "language").iterator(10_000)
    languages = {code: code for code in round.languages}
    # Read to the end, as SQLite must not have a cursor open while the caller writes.
    groups = [
        [(task, languages.get(code, code)) for _, task, code in group]
        for _, group in groupby(rows, key=lambda row: row[0])
    ]
    for batch in batches((group for group in groups if len(group) > 1), 200):
        gold = Gold.objects.filter(task__in=[task for group in batch for task, _ in group])
        settled = gold.exclude(source__in=(Source.PENDING, Source.NONE)).values_list(
            "task", "question", VALUE
        )
        values = {(task, name): parsed(text) for task, name, text in settled if text}
        for group in batch:
            for name, question in questions.items():
                given = [(task, code, values.get((task, name))) for task, code in group]
                known = [one for one in given if one[2] is not None]
                pairs = [(a[2], b[2]) for a, b in combinations(_distinct(known), 2) if a[1] != b[1]]
                counts[name]["compared"] += bool(pairs)
                if any(_differ(question, *pair) for pair in pairs):
                    counts[name]["differ"] += 1
                    tasks, _, golds = zip(*known, strict=True)
                    yield Difference(
                        kind=Difference.Kind.TRANSLATIONS,
                        question=name,
                        tasks=list(tasks),
                        values=list(golds),
                    )


def _distinct(given: list[tuple[int, str, Any]]) -> list[tuple[int, str, Any]]:
    """One for each language and value, in case thousands of items share a key."""
    return list({(one[1], repr(one[2])): one for one in given}.values())

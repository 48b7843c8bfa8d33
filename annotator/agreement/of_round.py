"""A round's agreement report, as JSON-like data. It reads votes and gold, and nothing else of the answers.

The votes are read for one question in one language at a time, which is all that it holds in memory.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

from django.db.models import Count, TextField, functions

from annotator.agreement.caveats import caveats, texts_shown
from annotator.gold_rule import Source
from annotator.leaving import notes
from annotator.models import Assignment, Candidate, Round, Task
from annotator.schemas import Question, Type
from annotator.votes import human_votes
from counterscope import measures
from counterscope.core.bulk import unhurried
from counterscope.errors import InputError

MOST_DISPUTED = 40
Result = dict[str, Any]


class Cast(NamedTuple):
    """A vote. Its unit is the task, or one of the task's candidates; repeated texts share a `message`."""

    task: int
    candidate: int | None
    message: object
    rater: object
    value: Any

    @property
    def unit(self) -> object:
        return self.task if self.candidate is None else (self.task, self.candidate)


def measured(round: Round) -> list[Question]:
    return [question for question in round.schema.parsed.questions if question.type != Type.TEXT]


def chosen(round: Round, names: Sequence[str] | None) -> list[Question]:
    """The measured questions with these names, or all of them."""
    known = {question.name: question for question in measured(round)}
    if unknown := [name for name in names or () if name not in known]:
        raise InputError(f"The round has no question “{unknown[0]}” to measure. It has {', '.join(known)}.")
    return [question for name, question in known.items() if not names or name in names]


def compared(question: Question, vote: Cast) -> Any:
    """Of a ranking, only the first choice is compared."""
    return vote.value[0] if question.type == Type.RANK else vote.value


def measure(question: Question, votes: Sequence[Cast], seed: int, level: str | None = None) -> Result:
    ratings = ((vote.unit, vote.rater, compared(question, vote)) for vote in votes)
    # Neither the replies to one message nor its repeats are independent, so the interval resamples messages.
    messages = {vote.unit: vote.message for vote in votes}
    clusters = messages if len(set(messages.values())) < len(messages) else None
    domain = question.domain or None
    if question.type == Type.MULTI:
        return measures.multilabel_agreement(ratings, domain=domain, clusters=clusters, seed=seed).as_dict()
    if question.type == Type.SCALE and any(vote.value not in question.points for vote in votes):
        domain = None  # gold means fall between the points
    level = level if level and question.type == Type.SCALE else question.level
    return measures.agreement(ratings, level, domain=domain, clusters=clusters, seed=seed).as_dict()


# Values are read as text and parsed once each, so that equal ones are one object. Nothing may change them.
VALUE = functions.Cast("value", TextField())
parsed = lru_cache(10_000)(json.loads)


def cells(round: Round, questions: Sequence[Question] = ()) -> Iterator[tuple[Question, str, list[Cast]]]:
    """The votes on each question in each language, in order of task. A list is emptied for the next."""
    offered, shown = offers_of_parts(round), texts_shown(round)
    raters: dict[int, int] = {}
    for question in questions or measured(round):
        for language in round.languages:
            rows = human_votes().filter(task__round=round, task__language=language, question=question.name)
            columns = rows.values_list("task", "task__item__twin_key", "candidate", "rater", VALUE)
            votes, last = [], None
            with unhurried(columns) as found:
                for row in found:
                    last = last if last and last[0] == row[0] else row  # a task's votes share its id and text
                    value = parsed(row[4])
                    if offered and question.type in (Type.PICK, Type.RANK):
                        place = offered[row[0]].index
                        value = list(map(place, value)) if isinstance(value, list) else place(value)
                    message = shown[last[0]][1] if last[0] in shown else last[1]
                    votes.append(Cast(last[0], row[2], message, raters.setdefault(row[3], row[3]), value))
            votes.sort(key=lambda vote: (vote.task, vote.candidate or 0))
            yield question, language, votes
            votes.clear()


def offers_of_parts(round: Round) -> dict[int, list[str]]:
    """Each task's labels, in a round whose tasks offer different ones.

    A choice then counts as its place among them. Taken as labels, choices would seem to agree beyond
    chance merely because raters of one task have the same two to choose from.
    """
    offered, candidates = defaultdict(list), Candidate.objects.filter(task__round=round)
    times = candidates.values("label").annotate(tasks=Count("pk"))
    if round.schema.parsed.needs_candidates and times.filter(tasks__lt=round.tasks.count()).exists():
        for task, label in candidates.order_by("pk").values_list("task", "label"):
            offered[task].append(label)
    return offered


def result_of(
    round: Round, question: Question, language: str, votes: list[Cast], level: str | None = None
) -> Result:
    result = {"question": question.name, "language": language} | measure(question, votes, round.seed, level)
    kappa = kappa_of(question, votes, result["level"]) if result["raters"] == 2 else None
    return result | {"cohen_kappa": kappa}


def kappa_of(
    question: Question, votes: list[Cast], level: str, how: Callable[..., float | None] = measures.cohen_kappa
) -> float | None:
    ratings = ((vote.unit, vote.rater, compared(question, vote)) for vote in votes)
    return how(ratings, level, domain=question.domain or None, multilabel=question.type == Type.MULTI)


def guideline_versions(round: Round) -> list[int]:
    """Those that the counted answers were given under."""
    counted = round.assignments.filter(state=Assignment.State.ANSWERED)
    return sorted(counted.values_list("guidelines__version", flat=True).distinct()) or [
        round.guidelines.version
    ]


def pilots_before(round: Round) -> list[Round]:
    if round.kind not in (Round.Kind.PILOT, Round.Kind.MAIN):
        return []
    return list(Round.objects.of(round.project).filter(kind=Round.Kind.PILOT, pk__lt=round.pk))


def report(round: Round, level: str | None = None, questions: Sequence[str] | None = None) -> dict[str, Any]:
    """`level` replaces the schema's level of measurement for scales; `questions` keeps only some."""
    kept = {question.name: question for question in chosen(round, questions)}
    if level not in (None, "nominal") and all(question.type != Type.SCALE for question in kept.values()):
        raise InputError(f"The {level} level applies to scales, and none of these questions is one.")
    content = _whole_report(round, level)
    for section in ("results", "confusions", "without_pilot_items", "across_languages", "gold_counts"):
        if section in content:
            content[section] = [row for row in content[section] if row["question"] in kept]
    return content


def _whole_report(round: Round, level: str | None) -> dict[str, Any]:
    pilots = pilots_before(round)
    seen = Task.objects.filter(round__in=pilots if round.kind == Round.Kind.MAIN else [], answers__gt=0)
    piloted = set(seen.values_list("language", "item__twin_key"))
    results, without_pilot_items, disputes = [], [], _Disputes()
    for question, language, votes in cells(round):
        results.append(result_of(round, question, language, votes, level))
        disputes.add(question, votes)
        if piloted:
            fresh = [vote for vote in votes if (language, vote.message) not in piloted]
            without_pilot_items.append(result_of(round, question, language, fresh, level))
            fresh.clear()
    heading = {"round": round.name, "guidelines": guideline_versions(round)}
    content: dict[str, Any] = heading | {
        "project": round.project.name,
        "kind": round.kind,
        "schema": {"name": round.schema.name, "version": round.schema.version},
        "seed": round.seed,
        "results": [result | heading for result in results],
        "confusions": disputes.confusions(),
        "disputed": disputes.disputed(),
        "pilots": [
            {
                "round": pilot.name,
                "guidelines": guideline_versions(pilot),
                "results": [result_of(pilot, *cell) for cell in cells(pilot)],
            }
            for pilot in pilots
        ],
        "notes": [*caveats(round), *(one for pilot in pilots for one in notes.sentences(pilot, named=True))],
    }
    if round.kind != Round.Kind.MAIN:
        return content
    if piloted:
        content["without_pilot_items"] = without_pilot_items
    short = round.tasks.filter(closed_short=True).values_list("item__target").annotate(Count("pk"))
    return content | {
        "gold_rule": round.gold_rule,
        "across_languages": _across_languages(round, level),
        "gold_counts": _gold_counts(round),
        "closed_short": dict(short.order_by("item__target")),
    }


class _Disputes:
    """Where raters differ, added up over questions and languages."""

    def __init__(self) -> None:
        self.discord: dict[int, float] = defaultdict(float)
        self.confused: dict[str, dict[tuple[Any, Any], Counter[str]]] = {}

    def add(self, question: Question, votes: list[Cast]) -> None:
        differing = []
        for unit, group in groupby(votes, key=lambda vote: vote.unit):
            cast = list(group)
            if any(vote.value != cast[0].value for vote in cast):
                n, counts = len(cast), Counter(repr(vote.value) for vote in cast)
                self.discord[cast[0].task] += 1 - sum(k * (k - 1) for k in counts.values()) / (n * (n - 1))
                differing += [(unit, vote.rater, vote.value) for vote in cast]
        sums = self.confused.setdefault(question.name, defaultdict(Counter))
        if question.options:
            for pair in measures.confusions(differing, multilabel=question.type == Type.MULTI):
                sums[pair.a, pair.b].update(pairs=pair.pairs, units=pair.units)

    def confusions(self) -> list[Result]:
        found: list[Result] = [
            {"question": name, "a": a, "b": b, **sums[a, b]}
            for name, sums in self.confused.items()
            for a, b in sorted(sums, key=lambda pair: (-sums[pair]["units"], pair))
        ]
        return sorted(found, key=lambda pair: -pair["pairs"])

    def disputed(self) -> dict[str, Any]:
        """The tasks where raters differ most: by the sum over questions of the share of differing pairs."""
        worst = sorted(self.discord, key=lambda task: (-self.discord[task], task))
        return {"count": len(worst), "tasks": worst[:MOST_DISPUTED]}


def _across_languages(round: Round, level: str | None) -> list[Result]:
    """α on the gold, with languages as raters and the key that translations share as the unit."""
    if len(round.languages) < 2:
        return []
    rows = round.gold.exclude(source__in=(Source.PENDING, Source.NONE)).exclude(task__item__parallel_id="")
    results, languages = [], {code: code for code in round.languages}
    for question in measured(round):
        columns = rows.filter(question=question.name).values_list(
            "task__item__parallel_id", "task__language", VALUE
        )
        ordered = columns.order_by("task__item__parallel_id").iterator(10_000)
        cast = []
        for unit, (_, group) in enumerate(groupby(ordered, key=lambda row: row[0])):
            given = [(code, value) for _, code, text in group if text and (value := parsed(text)) is not None]
            # A key that two items of one language share names no single translation.
            times = Counter(code for code, _ in given)
            cast += [
                Cast(unit, None, unit, languages.get(code, code), value)
                for code, value in given
                if times[code] == 1
            ]
        results.append(
            {"question": question.name, "language": None} | measure(question, cast, round.seed, level)
        )
    return results


def _gold_counts(round: Round) -> list[Result]:
    """For each question and language, the items with each label, and how each item's gold came about."""
    labels: dict[tuple[str, str], Counter[Any]] = defaultdict(Counter)
    sources: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    rows = round.gold.filter(question__in=[question.name for question in measured(round)])
    alike = rows.values_list("question", "task__language", "source", VALUE).annotate(Count("pk"))
    for name, language, source, text, number in alike:
        value = text and parsed(text)
        sources[name, language][source or "not_applicable"] += number
        labels[name, language].update(dict.fromkeys(value if isinstance(value, list) else [value], number))
    tasks = dict(round.tasks.values_list("language").annotate(Count("pk")))
    counts = []
    for question in measured(round):
        for language in round.languages:
            key = question.name, language
            sources[key][Source.PENDING.value] += tasks[language] - sources[key].total()
            chosen = {option.value: labels[key][option.value] for option in question.options}
            by_source = dict(sorted(sources[key].items()))
            counts.append(
                {"question": question.name, "language": language, "labels": chosen, "sources": by_source}
            )
    return counts

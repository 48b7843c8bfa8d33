"""A round's agreement report, as JSON-like data. It reads votes and gold, and nothing else of the answers."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from django.db.models import Count

from annotator.agreement.caveats import caveats
from annotator.gold_rule import Source
from annotator.models import Assignment, Candidate, Round, Task
from annotator.schemas import Question, Type
from annotator.votes import human_votes
from counterscope import measures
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


Votes = dict[tuple[str, str], list[Cast]]


def measured(round: Round) -> list[Question]:
    return [question for question in round.schema.parsed.questions if question.type != Type.TEXT]


def measure(question: Question, votes: Sequence[Cast], seed: int, level: str | None = None) -> Result:
    ratings = [
        ((vote.task, vote.candidate), vote.rater, vote.value[0] if question.type == Type.RANK else vote.value)
        for vote in votes
    ]
    # Neither the replies to one message nor its repeats are independent, so the interval resamples messages.
    messages = {(vote.task, vote.candidate): vote.message for vote in votes}
    clusters = messages if len(set(messages.values())) < len(messages) else None
    domain = question.domain or None
    if question.type == Type.MULTI:
        return measures.multilabel_agreement(ratings, domain=domain, clusters=clusters, seed=seed).as_dict()
    if question.type == Type.SCALE and any(value not in question.points for _, _, value in ratings):
        domain = None  # gold means fall between the points
    level = level if level and question.type == Type.SCALE else question.level
    return measures.agreement(ratings, level, domain=domain, clusters=clusters, seed=seed).as_dict()


def _votes(round: Round) -> Votes:
    votes: Votes = defaultdict(list)
    rows, offered = human_votes().filter(task__round=round), _offers_of_parts(round)
    choices = {q.name for q in round.schema.parsed.questions if q.type in (Type.PICK, Type.RANK)}
    for question, language, task, candidate, message, rater, value in rows.values_list(
        "question", "task__language", "task", "candidate", "task__item__twin_key", "rater", "value"
    ).iterator(10_000):
        if offered and question in choices:
            place = offered[task].index
            value = list(map(place, value)) if isinstance(value, list) else place(value)
        votes[question, language].append(Cast(task, candidate, message, rater, value))
    return votes


def _offers_of_parts(round: Round) -> dict[int, list[str]]:
    """Each task's labels, in a round whose tasks offer different ones.

    A choice then counts as its place among them. Taken as labels, choices would seem to agree beyond
    chance merely because raters of one task have the same two to choose from.
    """
    offered = defaultdict(list)
    if round.tasks.filter(part=1).exists():
        for task, label in (
            Candidate.objects.filter(task__round=round).order_by("pk").values_list("task", "label")
        ):
            offered[task].append(label)
    return offered


def _results(round: Round, votes: Votes, level: str | None = None) -> list[Result]:
    return [
        {"question": question.name, "language": language}
        | measure(question, votes.get((question.name, language), []), round.seed, level)
        for question in measured(round)
        for language in round.languages
    ]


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
    known = {question.name: question for question in measured(round)}
    if unknown := [name for name in questions or () if name not in known]:
        raise InputError(f"The round has no question “{unknown[0]}” to measure. It has {', '.join(known)}.")
    kept = questions or list(known)
    if level not in (None, "nominal") and all(known[name].type != Type.SCALE for name in kept):
        raise InputError(f"The {level} level applies to scales, and none of these questions is one.")
    content = _whole_report(round, level)
    for section in ("results", "confusions", "without_pilot_items", "across_languages", "gold_counts"):
        if section in content:
            content[section] = [row for row in content[section] if row["question"] in kept]
    return content


def _whole_report(round: Round, level: str | None) -> dict[str, Any]:
    votes, pilots = _votes(round), pilots_before(round)
    heading = {"round": round.name, "guidelines": guideline_versions(round)}
    content: dict[str, Any] = heading | {
        "project": round.project.name,
        "kind": round.kind,
        "schema": {"name": round.schema.name, "version": round.schema.version},
        "seed": round.seed,
        "results": [result | heading for result in _results(round, votes, level)],
        "confusions": _confusions(round, votes),
        "disputed": _disputed(round, votes),
        "pilots": [
            {
                "round": pilot.name,
                "guidelines": guideline_versions(pilot),
                "results": _results(pilot, _votes(pilot)),
            }
            for pilot in pilots
        ],
        "notes": caveats(round),
    }
    if round.kind != Round.Kind.MAIN:
        return content
    seen = Task.objects.filter(round__in=pilots, answers__gt=0)
    if piloted := set(seen.values_list("language", "item__twin_key")):
        fresh = {
            key: [vote for vote in cast if (key[1], vote.message) not in piloted]
            for key, cast in votes.items()
        }
        content["without_pilot_items"] = _results(round, fresh, level)
    short = round.tasks.filter(closed_short=True).values_list("item__target").annotate(Count("pk"))
    return content | {
        "across_languages": _across_languages(round, level),
        "gold_counts": _gold_counts(round),
        "closed_short": dict(short.order_by("item__target")),
    }


def _confusions(round: Round, votes: Votes) -> list[Result]:
    found = []
    for question in measured(round):
        ratings = [
            ((vote.task, vote.candidate), vote.rater, vote.value)
            for language in round.languages
            for vote in votes.get((question.name, language), [])
        ]
        if question.options:
            pairs = measures.confusions(ratings, multilabel=question.type == Type.MULTI)
            found += [{"question": question.name} | asdict(pair) for pair in pairs]
    return sorted(found, key=lambda pair: -pair["pairs"])


def _disputed(round: Round, votes: Votes) -> dict[str, Any]:
    """The tasks on which raters differ most: by the sum, over questions, of the share of differing pairs."""
    discord: dict[int, float] = defaultdict(float)
    for question in measured(round):
        by_unit: dict[tuple[int, int | None], Counter[str]] = defaultdict(Counter)
        for language in round.languages:
            for vote in votes.get((question.name, language), []):
                by_unit[vote.task, vote.candidate][repr(vote.value)] += 1
        for (task, _), counts in by_unit.items():
            if len(counts) > 1:
                n = counts.total()
                discord[task] += 1 - sum(k * (k - 1) for k in counts.values()) / (n * (n - 1))
    return {"count": len(discord), "tasks": sorted(discord, key=lambda t: (-discord[t], t))[:MOST_DISPUTED]}


def _across_languages(round: Round, level: str | None) -> list[Result]:
    """α on the gold, with languages as raters and the key that translations share as the unit."""
    if len(round.languages) < 2:
        return []
    values: dict[str, dict[tuple[str, str], list[Any]]] = defaultdict(lambda: defaultdict(list))
    rows = round.gold.exclude(source__in=(Source.PENDING, Source.NONE)).exclude(task__item__parallel_id="")
    for name, key, language, value in rows.values_list(
        "question", "task__item__parallel_id", "task__language", "value"
    ).iterator(10_000):
        if value is not None:
            values[name][key, language].append(value)
    results = []
    for question in measured(round):
        # A key that two items of one language share names no single translation.
        single = {pair: found[0] for pair, found in values[question.name].items() if len(found) == 1}
        units = {key: number for number, key in enumerate(sorted({key for key, _ in single}))}
        cast = [Cast(units[key], None, key, language, value) for (key, language), value in single.items()]
        results.append(
            {"question": question.name, "language": None} | measure(question, cast, round.seed, level)
        )
    return results


def _gold_counts(round: Round) -> list[Result]:
    """For each question and language, the items with each label, and how each item's gold came about."""
    labels: dict[tuple[str, str], Counter[Any]] = defaultdict(Counter)
    sources: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    rows = round.gold.values_list("question", "task__language", "source", "value")
    for name, language, source, value in rows.iterator(10_000):
        sources[name, language][source or "not_applicable"] += 1
        labels[name, language].update(value if isinstance(value, list) else [value])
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

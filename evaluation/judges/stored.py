"""Reading what the judges said, for pages and reports."""

from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import Any

from django.db.models import Avg, Count, Max, Q, QuerySet

from counterscope.core.bulk import BATCH
from counterscope.core.collation import by_code_point
from counterscope.core.formats import counted
from counterscope.core.models import Project
from evaluation.judges.rubrics import text_of
from evaluation.models import Judge, Judgement
from generation.engines import choice_named
from generation.models import Endpoint, Output

# Below this, the model would rather have written something other than a score.
LOW_MASS = 0.5
FINGERPRINT = "server fingerprint "

Scores = dict[str, float]


def panel(project: Project) -> list[Judge]:
    """The judges in force. They share one schema, and no model is among them twice."""
    seated = Judge.objects.filter(project=project, seat=Judge.Seat.ON)
    return list(seated.select_related("rater", "schema", "guidelines").order_by(by_code_point("model")))


def keys_of(outputs: Iterable[Output]) -> dict[int, str]:
    if isinstance(outputs, QuerySet):
        rows = list(outputs.values_list("pk", "message", "text"))
    else:
        rows = [(output.pk, output.message, output.text) for output in outputs]
    return {pk: Judgement.key_of(message, text) for pk, message, text in rows}


def judgements_of(judges: Sequence[Judge], outputs: Iterable[Output]) -> dict[int, dict[int, Scores | None]]:
    """By judge and output. None is an answer that failed; an output that was not judged is absent.

    It reads the outputs' `message` and `text`, so a list of them should defer neither.
    """
    keys, found = keys_of(outputs) if judges else {}, {}
    for judge in judges:
        rows = judge.judgements.values_list("key", "failed", "values")
        if len(keys) <= BATCH:  # as for a page of an export
            rows = rows.filter(key__in=keys.values())
        given = {key: None if failed else values for key, failed, values in rows}
        found[judge.pk] = {pk: given[key] for pk, key in keys.items() if key in given}
    return found


def served_model(judge: Judge) -> str:
    """The model that an endpoint was asked for; empty for a judge that runs on the workers."""
    return judge.identity[1] if len(judge.identity) == 3 else ""


def rates_own(judge: Judge, model_name: str) -> bool:
    """Whether the judge is the model of this name, under any endpoint, owner or folder. One query."""
    if model_name == judge.model:
        return True
    served = Endpoint.objects.filter(name=model_name).values_list("model", flat=True).first()
    names = [PurePath(name) for name in (served_model(judge) or judge.model, served or model_name)]
    # Unrelated folders are often both called "final".
    if all(name.is_absolute() for name in names):
        return names[0] == names[1]
    return len({name.name.partition("@")[0].casefold() for name in names}) == 1


def describe(judge: Judge) -> str:
    """A fragment for a methods paragraph."""
    served, settings = served_model(judge), judge.settings
    if judge.imported_from:
        return f"{judge.model} (run elsewhere; its ratings were imported from {judge.imported_from})"
    facts = [f"served by the endpoint {judge.model}"] if served else []
    if judge.revision:
        facts.append(f"reported as {judge.revision}" if served else f"revision {judge.revision[:19]}")
    if judge.method == Judge.Method.JSON:
        how = "scores written as JSON"
        if settings:
            how += (
                f" at temperature {settings['temperature']:g}, an unreadable answer being asked for up to "
                f"{settings['attempts'] - 1} more times at temperature {settings['retry_temperature']:g}"
            )
    else:
        how = "the expected score from the probabilities of each scale's digits"
        if "top_logprobs" in settings:
            how += f" among the {settings['top_logprobs']} likeliest tokens"
    facts += [how, f"guidelines version {judge.guidelines.version}"]
    return f"{served or judge.model} ({'; '.join(facts)})"


def warnings(judge: Judge) -> list[str]:
    """Why its scores are weaker than they look. The counts are of distinct replies, current or not."""
    sums = judge.judgements.aggregate(
        asked=Count("pk"),
        lost=Count("pk", filter=Q(failed=True)),
        retried=Count("pk", filter=Q(failed=False, attempts__gt=1)),
        low=Count("pk", filter=Q(mass__lt=LOW_MASS)),
        low_mean=Avg("mass", filter=Q(mass__lt=LOW_MASS)),
    )
    name, of_all = judge.model, f"of {counted(sums['asked'], 'distinct reply,distinct replies')}"
    found = []
    if choice_named(served_model(judge) or name).trial:
        found.append(f"{name} is only for trying things out: it is too small to judge well.")
    if sums["lost"]:
        found.append(
            f"{name} gave no readable answer for {sums['lost']:,} {of_all}. These have no score, "
            "and may not be like the rest."
        )
    if sums["retried"]:
        found.append(f"{name} had to be asked again for {sums['retried']:,} {of_all}.")
    if sums["low"]:
        found.append(
            f"For {sums['low']:,} {of_all}, {name} put under {LOW_MASS:.0%} of its probability on some "
            f"scale's digits ({sums['low_mean']:.0%} on average), so those scores say little."
        )
    if (builds := sum(note.startswith(FINGERPRINT) for note in judge.notes)) > 1:
        found.append(f"The server behind {name} gave {builds} fingerprints, so its set-up changed meanwhile.")
    read = text_of(judge.guidelines.texts)
    if judge.seat == Judge.Seat.ON and any(
        other.guidelines.version > judge.guidelines.version and text_of(other.guidelines.texts) != read
        for other in panel(judge.project)
    ):
        found.append(f"{name} read older guidelines than others on the panel. Judge with it again.")
    if judge.changed_to:
        found.append(f"{name} has changed since it gave these scores. Judging again starts afresh.")
    return found


def state(project: Project) -> list[Any]:
    """Changes whenever anything that this module says of the project's panel would."""
    seated = Judge.objects.filter(project=project, seat=Judge.Seat.ON).order_by("pk")
    # A judgement is never edited, and an id is never used twice.
    rows = seated.annotate(count=Count("judgements"), last=Max("judgements"))
    judges = [list(row) for row in rows.values_list("pk", "revision", "changed_to", "notes", "count", "last")]
    served = Endpoint.objects.order_by("name").values_list("name", "model") if judges else ()
    return [judges, [list(row) for row in served]]

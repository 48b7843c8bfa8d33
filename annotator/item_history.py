"""All that has happened to an item, in order."""

from dataclasses import dataclass
from datetime import datetime

from annotator.diffs import word_diff
from annotator.models import Decision, Item, Revision


@dataclass(frozen=True)
class Event:
    when: datetime
    who: str
    what: str
    detail: str = ""
    plain: str = ""  # the detail without markup, where it has some


def history(item: Item) -> list[Event]:
    source = item.source
    events = [Event(source.touched_at, str(source.author or ""), f"Imported from {source.files}")]
    for change in item.changes.all():
        what = f"{change.field.replace('_', ' ').capitalize()} changed. {change.cause}"
        plain = f"From “{change.old}” to “{change.new}”"
        events.append(Event(change.created_at, "", what, word_diff(change.old, change.new), plain))
    answered = set()
    revisions = Revision.objects.filter(assignment__task__item=item, assignment__task__posed=None)
    for revision in revisions.order_by("pk").select_related(
        "assignment__rater", "assignment__round__schema", "guidelines"
    ):
        assignment, round = revision.assignment, revision.assignment.round
        verb = "Skipped" if revision.skipped else "Revised" if assignment.pk in answered else "Answered"
        answered |= set() if revision.skipped else {assignment.pk}
        parts = [
            f"{question.name}: {question.wording_of(revision.values[question.name])}"
            for question in round.schema.parsed.questions
            if question.name in revision.values and not question.needs_candidates
        ]
        parts += ["flagged"] * revision.flagged + [f"“{revision.comment}”"] * bool(revision.comment)
        parts += ["on another wording of the message"] * (revision.text_digest != item.text_digest)
        what = f"{verb} in {round.name}, under guidelines v{revision.guidelines.version}"
        events.append(Event(revision.created_at, assignment.rater.name, what, " · ".join(parts)))
    for decision in Decision.objects.filter(task__item=item).select_related("rater", "task__round__schema"):
        round = decision.task.round
        value = round.schema.parsed[decision.question].wording_of(decision.value)
        detail = f"{decision.question}: {value}" + f" · “{decision.reason}”" * bool(decision.reason)
        events.append(Event(decision.created_at, decision.rater.name, f"Adjudicated in {round.name}", detail))
    return sorted(events, key=lambda event: event.when)

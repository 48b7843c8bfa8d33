"""What a reader of a round's figures must be told."""

from django.db.models import Count, Exists, F, OuterRef

from annotator import estimates, twins
from annotator.edits import twin_key
from annotator.leaving import notes
from annotator.models import Assignment, Item, Rater, Round, Task
from annotator.training.overlap import answers_after_training
from counterscope.core.formats import counted
from counterscope.core.models import Role

State = Assignment.State


def texts_shown(round: Round) -> dict[int, tuple[str, str]]:
    """Each task's language and twin key in a study, which may show another text than the item's own."""
    if not round.schema.parsed.needs_candidates:
        return {}
    rows = round.tasks.values_list("pk", "language", "item__twin_key", "snapshot")
    return {pk: (code, twin_key(shown["text"]) if "text" in shown else own) for pk, code, own, shown in rows}


def piloted(round: Round) -> int:
    """How many of a main round's labelled items have a text that was labelled in a pilot before it."""
    pilots = Round.objects.of(round.project).filter(kind=Round.Kind.PILOT, pk__lt=round.pk)
    if round.kind != Round.Kind.MAIN or not (ids := list(pilots.values_list("pk", flat=True))):
        return 0
    seen, found = Task.objects.filter(round__in=ids, answers__gt=0), 0
    for code in round.languages:
        keys = seen.filter(language=code).values("item__twin_key")
        items = Item.objects.filter(project=round.project_id, twin_key__in=keys, language=code)
        found += round.tasks.filter(item__in=items, answers__gt=0).count()
    return found


def caveats(round: Round) -> list[str]:
    answered = round.assignments.filter(state=State.ANSWERED)
    leads = round.project.memberships.filter(role=Role.LEAD).values("user")
    by_leads = answered.filter(rater__user__in=leads) | answered.filter(rater__user__is_superuser=True)
    adjudicators = round.project.memberships.filter(role=Role.ADJUDICATOR).values("user")
    revised = answered.filter(rater__user__in=adjudicators, revision__gt=1)
    own_vote = answered.filter(task=OuterRef("task"), rater=OuterRef("decision__rater"))
    unfinished = round.tasks.filter(answers__lt=F("overlap"), closed_short=False)
    own_texts = round.tasks.values("language", "item__twin_key").annotate(Count("pk"))
    texts = len(set(texts_shown(round).values())) or own_texts.count()
    findings = [
        (
            answered.filter(rater__kind=Rater.Kind.SIMULATED).count(),
            "answer",
            "Simulated, not given by people: {}.",
        ),
        (
            answered.filter(suggested__isnull=False).count(),
            "answer",
            "Given with a model's suggestion in view, which can raise agreement and sway the gold: {}.",
        ),
        (unfinished.count() if round.overlap else 0, "task", "With fewer answers than planned so far: {}."),
        (
            round.tasks.filter(closed_short=True).count(),
            "task",
            "Closed with fewer answers than planned: {}.",
        ),
        (
            round.assignments.filter(state=State.SURPLUS).count(),
            "answer",
            "Left out for coming too late: {}.",
        ),
        (
            by_leads.count(),
            "answer",
            "Given by a lead, who can see everyone's answers and what is behind them: {}.",
        ),
        (
            round.gold.filter(Exists(own_vote)).count(),
            "question",
            "Adjudicated by someone who had voted: {}.",
        ),
        (
            round.gold.filter(stale=True).count(),
            "gold label",
            "Stale, as the votes or text changed later: {}.",
        ),
        (
            round.tasks.filter(part=0).count() - texts,
            "item",
            "Repeating another's text, counted in α but resampled together for its interval: {}.",
        ),
        (
            answers_after_training(round),
            "answer",
            "Given by someone who had been shown that item's right answer in training: {}.",
        ),
        (piloted(round), "item", "Also in a pilot, which can raise agreement: {}."),
        (len(twins.conflicting(round)), "text", "Repeated with different gold: {}."),
        (
            revised.count() if round.makes_gold else 0,
            "answer",
            "Revised by an adjudicator, who may have seen the other votes: {}.",
        ),
    ]
    said = [sentence.format(counted(number, noun)) for number, noun, sentence in findings if number]
    return [*estimates.rule_sentences(round), *notes.sentences(round), *said]

"""How each rater did on a round's checks, and who needs attention."""

from dataclasses import dataclass
from math import sqrt

from django.db.models import Count, F, Q, Sum

from annotator.models import Assignment, KnownItem, Mark, Rater, Round
from annotator.training.marking import percent
from counterscope.core.formats import counted, joined

FEWEST_CHECKS = 5
# A rater is held to the others' share of right answers, but never to more than this.
HIGHEST_BAR, BAR_WHEN_ALONE = 0.9, 0.8
SMALLEST_GAP, STANDARD_ERRORS = 0.1, 2
FAILED_SHARE = 0.25
MOST_NAMED, MOST_REMARKS = 5, 100


@dataclass
class RaterChecks:
    """`right` and `asked` count the marked questions of the hidden checks that they answered.

    `concern` completes a sentence that begins with their name, and is empty if there is none.
    """

    rater: Rater
    checks: int
    right: int
    asked: int
    attention: int
    attention_failed: int
    skipped: int
    concern: str = ""

    @property
    def percent(self) -> int | None:
        return percent(self.right, self.asked)


def by_rater(round: Round) -> dict[int, RaterChecks]:
    """By rater id, for those who have answered or skipped a check in the round. Retired ones are left out."""
    if not round.companion_id:
        return {}
    hidden = Q(task__posed__known__use=KnownItem.Use.CHECK)
    attention = Q(task__posed__known__use=KnownItem.Use.ATTENTION)
    done = Assignment.objects.filter(
        round=round.companion_id, done_at__isnull=False, task__posed__known__retired=False
    )
    rows = done.values_list("rater").annotate(
        checks=Count("mark", filter=hidden),
        right=Sum("mark__right", filter=hidden, default=0),
        asked=Sum("mark__asked", filter=hidden, default=0),
        attention=Count("mark", filter=attention),
        failed=Count("mark", filter=attention & Q(mark__right__lt=F("mark__asked"))),
        skipped=Count("pk", filter=Q(state=Assignment.State.SKIPPED)),
    )
    figures = {rater: rest for rater, *rest in rows}
    raters = Rater.objects.in_bulk(figures)
    found = {pk: RaterChecks(raters[pk], *rest) for pk, rest in figures.items()}
    checks, right, asked = (
        sum(vars(one)[name] for one in found.values()) for name in ("checks", "right", "asked")
    )
    for one in found.values():
        others = (right - one.right, asked - one.asked) if checks - one.checks >= FEWEST_CHECKS else None
        one.concern = " and ".join(filter(None, [_inattentive(one), _behind(one, others)]))
    return found


def _inattentive(one: RaterChecks) -> str:
    if not one.attention_failed or one.attention_failed < FAILED_SHARE * one.attention:
        return ""
    return f"failed {one.attention_failed} of {counted(one.attention, 'attention check')}"


def _behind(one: RaterChecks, others: tuple[int, int] | None) -> str:
    """The error is taken over checks, not questions, since one misreading spoils several questions."""
    if one.checks < FEWEST_CHECKS:
        return ""
    bar = min(others[0] / others[1], HIGHEST_BAR) if others else BAR_WHEN_ALONE
    if bar - one.right / one.asked <= max(SMALLEST_GAP, STANDARD_ERRORS * sqrt(bar * (1 - bar) / one.checks)):
        return ""
    against = f", where the others got {percent(*others)}%" if others else ""
    return f"got {one.percent}% right on {one.checks} hidden checks{against}"


def by_known_item(known: list[KnownItem]) -> dict[int, tuple[int, int | None]]:
    """For each that was answered, how often, and the percentage right. A low one may be the item's fault."""
    marks = Mark.objects.filter(assignment__task__posed__known__in=known)
    rows = marks.values_list("assignment__task__posed__known").annotate(
        Count("pk"), Sum("right"), Sum("asked")
    )
    return {pk: (answers, percent(right, asked)) for pk, answers, right, asked in rows}


def remarks(round_id: int | None) -> list[Assignment]:
    """The latest comments and flags in a training round or a round's companion. No item's page has them."""
    if not round_id:
        return []
    found = Assignment.objects.filter(Q(flagged=True) | ~Q(comment=""), round=round_id)
    return list(found.select_related("rater", "task__item").order_by("-done_at")[:MOST_REMARKS])


def worst_first(round: Round) -> list[RaterChecks]:
    return sorted(by_rater(round).values(), key=lambda one: (not one.concern, one.rater.name.casefold()))


def summary(results: list[RaterChecks]) -> str:
    if not results:
        return "No one has had a check yet."
    if flagged := [one for one in results if one.concern]:
        named = [f"{one.rater.name} {one.concern}." for one in flagged[:MOST_NAMED]]
        who = (
            joined(one.rater.name for one in flagged)
            if len(flagged) <= MOST_NAMED
            else f"{len(flagged)} people"
        )
        return " ".join([f"Look at the work of {who}.", *named])
    few = sum(one.checks < FEWEST_CHECKS for one in results)
    early = (
        f" Too early to say for {counted(few, 'person,people')}, with under {FEWEST_CHECKS} hidden checks."
    )
    return "No one’s checks need attention." + early * bool(few)

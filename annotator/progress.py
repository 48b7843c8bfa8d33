"""How far a round has come, by language and by person. Every figure is counted from the same rows."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import Count, F, Max, Q, QuerySet, Sum

from annotator import round_control, team
from annotator.care import reach
from annotator.counts import Counts, figure, round_is_large
from annotator.crowd import places
from annotator.models import Assignment, Rater, Round, Task
from counterscope.core.formats import counted
from counterscope.core.models import Membership, Project, User
from counterscope.tables.languages import language_name
from counterscope.tables.table import listed

State = Assignment.State
PEOPLE_ON_A_PAGE = 50


@dataclass(frozen=True)
class LanguageProgress:
    language: str
    people: int
    tasks: int
    complete: int
    short: int
    answers: int
    wanted: int
    stranded: int
    warning: str

    @property
    def unfinished(self) -> int:
        return self.tasks - self.complete - self.short


@dataclass(frozen=True)
class RoundProgress:
    """Without `known`, the round has yet to be counted, and the figures mean nothing."""

    round: Round
    languages: list[LanguageProgress]
    known: bool = True

    def total(self, figure: str) -> int:
        return sum(getattr(language, figure) for language in self.languages)

    @property
    def answers(self) -> int:
        return self.total("answers")

    @property
    def wanted(self) -> int:
        return self.total("wanted")

    @property
    def tasks(self) -> int:
        return self.total("tasks")

    @property
    def finished(self) -> bool:
        return self.known and not self.total("unfinished")

    @property
    def warnings(self) -> list[str]:
        return [language.warning for language in self.languages if language.warning]


def of_round(round: Round) -> RoundProgress:
    return RoundProgress(round, [_of_language(round, language) for language in round.languages])


@figure("progress", "the progress of rounds")
def _languages(project: Project, round_id: int) -> list[dict[str, Any]]:
    return [asdict(language) for language in of_round(Round.objects.get(pk=round_id)).languages]


def shown(counts: Counts, round: Round) -> RoundProgress:
    """As `of_round`, but from a stored count if the project or the round is large."""
    found = counts.read(_languages, round.pk, large=counts.large or round_is_large(round))
    return RoundProgress(round, [LanguageProgress(**one) for one in found or []], found is not None)


def _of_language(round: Round, language: str) -> LanguageProgress:
    people = team.people_for(round, language)
    tasks = round.tasks.filter(language=language)
    sums = tasks.aggregate(
        tasks=Count("pk"),
        complete=Count("pk", filter=Q(answers__gte=F("overlap"))),
        short=Count("pk", filter=Q(closed_short=True)),
        given=Sum("answers", default=0),
        missing=Sum(F("overlap") - F("answers"), filter=Q(closed_short=False), default=0),
    )
    if round.overlap is None:  # complete once every present member has answered or skipped it
        if round.status == Round.Status.CLOSED:  # those who joined since were never asked
            took_part = round.assignments.filter(task__language=language, done_at__isnull=False)
            counted = took_part.exclude(rater__in=round.seats.exclude(left_out="").values("rater"))
            users = User.objects.filter(pk__in=counted.values("rater__user"))
            people = list(users.values_list("pk", flat=True))
        sums["complete"] = sums["missing"] = 0
        for crew in reach.crews(round.project_id, people):
            done = team.given_by(crew.people) & Q(assignments__done_at__isnull=False)
            theirs = tasks.filter(crew.tasks).annotate(asked=Count("assignments", filter=done))
            for asked, given in theirs.values_list("asked", "answers"):
                sums["complete"] += asked == len(crew.people) and bool(asked or given or crew.targets)
                sums["missing"] += len(crew.people) - asked
    unfinished = sums["tasks"] - sums["complete"] - sums["short"]
    return LanguageProgress(
        language=language,
        people=len(people),
        tasks=sums["tasks"],
        complete=sums["complete"],
        short=sums["short"],
        answers=sums["given"],
        wanted=sums["given"] + sums["missing"],
        stranded=round_control.stranded(round, language).count() if unfinished else 0,
        warning=_too_few(round, language, people) if unfinished else "",
    )


def _too_few(round: Round, language: str, people: list[int]) -> str:
    if round.status == Round.Status.CLOSED:
        return ""
    crowd, crews = places.expected(round, language), reach.crews(round.project_id, people)
    tasks = round.tasks.filter(language=language, closed_short=False)
    need = f"each task needs {round.overlap}" if round.overlap else "agreement needs at least 2"
    if _out_of_reach(round, tasks, people, crowd):
        more = f" and room for {counted(crowd, 'participant')}" if crowd else ""
        return f"{language_name(language)} has {counted(len(people), round.role)}{more}, but {need}."
    short = [crew for crew in crews[1:] if _out_of_reach(round, tasks.filter(crew.tasks), crew.people, crowd)]
    if not short:
        return ""
    groups = listed(target for crew in short for target in crew.targets)
    name = language_name(language)
    return f"After opt-outs, {name} has too few {round.role}s for messages about {groups}: {need}."


def _out_of_reach(round: Round, tasks: QuerySet[Task], people: list[int], crowd: int) -> bool:
    if len(people) + crowd >= (round.overlap or 2):
        return False
    if not round.overlap:
        return tasks.exists()
    # Answers from people who have left, or from a file, still fill their slots.
    by_others = Q(assignments__state=State.ANSWERED) & ~Q(assignments__rater__user__in=people)
    filled = tasks.annotate(filled=Count("assignments", filter=by_others))
    return filled.filter(overlap__gt=F("filled") + len(people) + crowd).exists()


@dataclass
class PersonProgress:
    name: str
    kind: str = Rater.Kind.PERSON.value
    pseudonym: str = ""
    member: bool = False
    languages: list[str] | None = None
    answered: int = 0
    skipped: int = 0
    surplus: int = 0
    flags: int = 0
    holding: int = 0
    last: datetime | None = None
    left_out: int = 0


def by_person(round: Round) -> list[PersonProgress]:
    people: dict[tuple[str, int], PersonProgress] = {}
    members = Membership.objects.filter(project=round.project_id, role=round.role)
    for user, name, codes in members.values_list("user", "user__username", "languages"):
        if any(not codes or language in codes for language in round.languages):
            people["user", user] = PersonProgress(name, member=True, languages=codes)
    counts = {row.pop("rater"): row for row in _counts(round)}
    for rater in Rater.objects.filter(pk__in=list(counts)).select_related("participant"):
        key = ("user", rater.user_id) if rater.user_id else ("rater", rater.pk)
        kind = "participant" if hasattr(rater, "participant") else rater.kind
        person = people.setdefault(key, PersonProgress(rater.name, kind))
        vars(person).update(counts[rater.pk], pseudonym=rater.pseudonym)
    return sorted(people.values(), key=lambda person: person.name.casefold())


@figure("people’s answers", "each person’s answers")
def _people(project: Project, round_id: int) -> list[dict[str, Any]]:
    found = by_person(Round.objects.get(pk=round_id))
    return [vars(one) | {"last": one.last and one.last.isoformat()} for one in found]


def people(counts: Counts, round: Round) -> list[PersonProgress] | None:
    """None while the round has yet to be counted."""
    found = counts.read(_people, round.pk, large=counts.large or round_is_large(round))
    return found and [
        PersonProgress(**one | {"last": one["last"] and datetime.fromisoformat(one["last"])}) for one in found
    ]


def page_of_people(counts: Counts, round: Round, number: int) -> Page | None:
    found = people(counts, round)
    return None if found is None else Paginator(found, PEOPLE_ON_A_PAGE).get_page(number)


def _counts(round: Round) -> list[dict]:
    def having(**conditions: object) -> Count:
        return Count("pk", filter=Q(**conditions))

    rows = round.assignments.values("rater").annotate(
        answered=having(state=State.ANSWERED),
        skipped=having(state=State.SKIPPED),
        surplus=having(state=State.SURPLUS),
        left_out=having(state=State.LEFT_OUT),
        flags=having(flagged=True),
        holding=having(state=State.OPEN),
        last=Max("done_at"),
    )
    return [dict(row) for row in rows]

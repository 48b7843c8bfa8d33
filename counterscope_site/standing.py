"""Where a study stands and what to do next, for a project's home page."""

from dataclasses import dataclass

from django.contrib.humanize.templatetags.humanize import intcomma
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotator import adjudication, assignment, item_pages, progress
from annotator.care import preferences
from annotator.counts import Counts, are_many, figure
from annotator.models import Round
from annotator.progress import RoundProgress
from counterscope.core.formats import counted, languages
from counterscope.core.models import Project, Role, User
from counterscope.core.paging import capped
from evaluation.models import StudyReport
from generation.outputs import all_outputs, current_outputs

UNCOUNTED = "Not counted yet"


@dataclass(frozen=True)
class Step:
    """`advice` and `action` are shown for the first step that is neither done nor `optional`."""

    title: str
    url: str
    state: str
    done: bool
    advice: str = ""
    action: str = ""
    action_url: str = ""
    optional: bool = False


@dataclass(frozen=True)
class Duty:
    title: str
    state: str
    action: str
    url: str
    waiting: bool
    round: int | None = None


def _tally_in_words(tally: assignment.Tally, paused: bool) -> str:
    done = ngettext("%(number)s answered", "%(number)s answered", tally.answered)
    left = ngettext("%(number)s%(more)s left", "%(number)s%(more)s left", tally.left)
    left %= {"number": intcomma(tally.left), "more": "+" * tally.more}
    rest = _("paused") if paused else left if tally.left else _("none left")
    return ", ".join([done % {"number": intcomma(tally.answered)}, rest])


def duties(project: Project, user: User, roles: dict[str, list[str]]) -> list[Duty]:
    """What this person can work on now."""
    found = []
    own = Round.objects.with_training(project).filter(role__in=list(roles))
    for round in own.exclude(status=Round.Status.CLOSED):
        desk = assignment.desk_in(user, round.pk)
        if desk.languages:
            tally, paused = assignment.tally(desk), round.status == Round.Status.PAUSED
            waiting = bool(tally.left) and not paused
            verb = {
                Round.Kind.STUDY.value: _("Rate replies"),
                Round.Kind.VALIDATION.value: _("Check statements"),
            }
            action = verb.get(round.kind, _("Label messages")) if waiting else _("Your answers")
            url = reverse("label" if waiting else "history", args=[round.pk])
            found.append(Duty(round.name, _tally_in_words(tally, paused), action, url, waiting, round.pk))
    if Role.ADJUDICATOR in roles:
        avoided = preferences.of_user(project, user).avoided
        left = capped(adjudication.queue(project, roles[Role.ADJUDICATOR], avoided))
        url = reverse("adjudicate" if left else "adjudication", args=[project.slug])
        state = ngettext("%(number)s question to decide", "%(number)s questions to decide", left.number)
        state %= {"number": left}
        found.append(Duty(_("Adjudication"), state, _("Decide") if left else _("Decisions"), url, bool(left)))
    return found


def next_step(steps: list[Step]) -> Step:
    return next(step for step in steps if not step.done and not step.optional)


def _described(rounds: list[RoundProgress], none: str) -> str:
    if not rounds:
        return none
    last = rounds[-1]
    if not last.known:
        return f"{last.round.name}, {last.round.status}: not counted yet"
    return f"{last.round.name}, {last.round.status}: {last.answers:,} of {counted(last.wanted, 'answer')}"


def _over(rounds: list[RoundProgress]) -> bool:
    return bool(rounds) and (rounds[-1].finished or rounds[-1].round.status == Round.Status.CLOSED)


@figure("replies", "the number of replies")
def _replies(project: Project) -> int:
    return current_outputs(project).count()


def steps(counts: Counts) -> tuple[list[Step], list[RoundProgress]]:
    """The study's steps in order, and the rounds that are running."""
    project = counts.project

    def url(name: str, rounds: list[RoundProgress] | None = None) -> str:
        return reverse(name, args=[project.slug, *([rounds[-1].round.pk] if rounds else [])])

    every = [progress.shown(counts, round) for round in Round.objects.of(project)]
    pilots, mains, checks, studies = (
        [one for one in every if one.round.kind == kind]
        for kind in (Round.Kind.PILOT, Round.Kind.MAIN, Round.Kind.VALIDATION, Round.Kind.STUDY)
    )
    mains.sort(key=lambda one: not _over([one]))  # one that still runs is the one to speak of
    totals, waiting = counts.read(item_pages.totals), adjudication.waiting(counts)
    total, stated = (totals["items"], totals["stated"]) if totals else (0, 0)
    annotators = project.memberships.filter(role=Role.ANNOTATOR).count()
    undecided, no_queue = (0, UNCOUNTED) if waiting is None else (sum(waiting.values()), "Nothing waiting")
    outputs = counts.read(_replies, large=are_many(all_outputs(project)))
    reported = StudyReport.objects.filter(project=project).values_list("created_at", flat=True).first()
    released = project.releases.order_by("pk").values_list("name", flat=True).last()

    if not pilots:
        pilot = ("Try the guidelines on 30 messages that everyone labels.", "Open a pilot", url("new_pilot"))
    else:
        pilot = ("The pilot is under way.", "See its progress", url("round", pilots))
    if mains:
        main = (
            "Annotators are labelling. Watch that each language has enough.",
            "See progress",
            url("round", mains),
        )
    else:
        advice = (
            "Read the pilot’s agreement. If it is low, revise the guidelines and pilot again; if not, go on."
        )
        main = (advice, "Open the main round", url("new_main"))
    if studies:
        study = ("Evaluators are rating the replies.", "See progress", url("round", studies))
    else:
        study = ("Have evaluators rate a sample of the replies, blind.", "Open a study", url("studies"))

    found = [
        Step(
            "Items",
            url("items"),
            f"{total:,} in {languages(project.languages)}" if total else "None yet" if totals else UNCOUNTED,
            bool(total) or not totals,
            *("Begin with a file of the messages to label.", "Upload items", url("upload_items")),
        ),
        Step(
            "People",
            url("people"),
            counted(annotators, "annotator"),
            annotators > 1 or bool(every),
            *(
                "Invite three annotators for each language, and an adjudicator.",
                "Invite people",
                url("people"),
            ),
        ),
        Step(
            "Implied statements",
            url("statements"),
            _described(checks, f"{stated:,} of {counted(total, 'item')} have one, not validated")
            if stated or checks
            else "Optional: conditions B and D need them. Validate them before the main round.",
            _over(checks),
            *(
                "Finish this before the main round, as a rewrite changes the text.",
                "See progress",
                url("statements"),
            ),
            optional=not checks,
        ),
        Step(
            "Pilot",
            url("agreement", pilots) if pilots else url("rounds"),
            _described(pilots, "None"),
            _over(pilots),
            *pilot,
            optional=bool(mains),
        ),
        Step(
            "Main round",
            url("round", mains) if mains else url("rounds"),
            _described(mains, "Not opened"),
            bool(mains) and mains[-1].finished,
            *main,
        ),
        Step(
            "Adjudication",
            url("adjudication"),
            f"{counted(undecided, 'question')} waiting" if undecided else no_queue,
            bool(mains) and mains[-1].finished and waiting == {},
            *(
                "Where the votes settled nothing, an adjudicator decides.",
                "See the queue",
                url("adjudication"),
            ),
        ),
        Step(
            "Counterspeech",
            url("experiments"),
            counted(outputs, "reply,replies") if outputs else UNCOUNTED if outputs is None else "None yet",
            outputs != 0,
            *("The gold is ready. Generate replies from it.", "Start an experiment", url("new_experiment")),
        ),
        Step(
            "Blind study",
            url("study", studies) if studies else url("studies"),
            _described(studies, "Not opened"),
            _over(studies),
            *study,
        ),
        Step(
            "Report",
            url("report"),
            f"Computed on {reported:%Y-%m-%d}" if reported else "Metrics, judges, ratings and their tests",
            bool(reported),
            *(
                "Run any metrics and judges that you want, then compute the report.",
                "See the report",
                url("report"),
            ),
        ),
        Step(
            "Release",
            url("releases"),
            f"Latest: {released}" if released else "The gold as a data set to publish, with its card",
            bool(released),
            optional=True,
        ),
        Step(
            "Exports",
            url("exports"),
            "Items, answers, gold, outputs, ratings and scores",
            False,
            *("The study has run its course. Take its data with you.", "Export", url("exports")),
        ),
    ]
    return found, [one for one in every if one.round.status != Round.Status.CLOSED]

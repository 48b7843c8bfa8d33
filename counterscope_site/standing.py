"""Where a study stands and what its lead should do next. The project's protocol names the steps."""

from dataclasses import dataclass, replace
from functools import cached_property

from django.urls import reverse

from annotator import adjudication, item_pages, progress, protocols
from annotator.counts import Counts, are_many, figure
from annotator.models import Round
from annotator.models.classifiers import Classifier
from annotator.models.collection import Batch, Ranking
from annotator.progress import RoundProgress
from counterscope.core.formats import counted, languages
from counterscope.core.models import Project, Role
from evaluation.report import stored as reports
from generation.outputs import all_outputs, current_outputs

UNCOUNTED = "Not counted yet"


@dataclass(frozen=True)
class Step:
    """`advice` and `action` are shown for the first step that is neither done nor `optional`.

    A protocol's own advice says how to begin a step, so it gives way once that is `under_way`.
    `first` is a page to read before the action.
    """

    title: str
    url: str
    state: str
    done: bool
    advice: str = ""
    action: str = ""
    action_url: str = ""
    optional: bool = False
    under_way: bool = False
    first: str = ""
    first_url: str = ""


def steps(counts: Counts) -> tuple[list[Step], list[RoundProgress]]:
    """The study's steps in order, and the rounds that are running."""
    study, found = Study(counts), []
    for name, advice in protocols.of(counts.project).steps.items():
        step = getattr(study, name)()
        found.append(replace(step, advice=advice) if advice and not step.under_way else step)
    return found, [one for one in study.every if one.round.status != Round.Status.CLOSED]


def next_step(steps: list[Step]) -> Step:
    return next((step for step in steps if not step.done and not step.optional), steps[-1])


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


class Study:
    """A method for each step that a protocol may name."""

    def __init__(self, counts: Counts) -> None:
        self.counts, self.project = counts, counts.project
        self.every = [progress.shown(counts, round) for round in Round.objects.of(self.project)]
        # One that still runs is the one to speak of.
        self.mains = sorted(self._rounds(Round.Kind.MAIN), key=lambda one: not _over([one]))
        self.totals = counts.read(item_pages.totals)

    def _rounds(self, kind: Round.Kind) -> list[RoundProgress]:
        return [one for one in self.every if one.round.kind == kind]

    def _url(self, name: str, rounds: list[RoundProgress] | None = None) -> str:
        return reverse(name, args=[self.project.slug, *([rounds[-1].round.pk] if rounds else [])])

    def _begun(self, step: Step, rounds: list[RoundProgress], advice: str) -> Step:
        if not rounds:
            return step
        url = self._url("round", rounds)
        if stranded := rounds[-1].total("stranded"):
            advice = (
                f"No one is left to answer {counted(stranded, 'task')}. Invite more people, or settle "
                "such tasks on the answers that they have."
            )
        return replace(step, advice=advice, action="See progress", action_url=url, under_way=True)

    @cached_property
    def _outputs(self) -> int | None:
        return self.counts.read(_replies, large=are_many(all_outputs(self.project)))

    def items(self) -> Step:
        total = self.totals["items"] if self.totals else None
        none = UNCOUNTED if total is None else "None yet"
        return Step(
            "Items",
            self._url("items"),
            f"{total:,} in {languages(self.project.languages)}" if total else none,
            done=total != 0,
            advice="Begin with a file of the messages to label.",
            action="Upload items",
            action_url=self._url("upload_items"),
        )

    def people(self) -> Step:
        annotators = self.project.memberships.filter(role=Role.ANNOTATOR).count()
        return Step(
            "People",
            self._url("people"),
            counted(annotators, "annotator"),
            done=annotators > 1 or bool(self.every) or self._outputs != 0,
            advice="Invite three annotators for each language, and an adjudicator.",
            action="Invite people",
            action_url=self._url("people"),
        )

    def consent(self) -> Step:
        version = self.project.consent_version
        none = "Optional: people are shown no consent text or content warning yet"
        state = f"Version {version} is in force" if version else none
        return Step("Consent", self._url("well_being"), state, done=bool(version), optional=True)

    def statements(self) -> Step:
        checks = self._rounds(Round.Kind.VALIDATION)
        total, stated = (self.totals["items"], self.totals["stated"]) if self.totals else (0, 0)
        have = f"{stated:,} of {counted(total, 'item')} have one, not validated"
        why = (
            "Optional: the belief behind each message, for some prompts. Validate them before the main round."
        )
        return Step(
            "Implied statements",
            self._url("statements"),
            _described(checks, have if stated else why),
            done=_over(checks),
            advice="Finish this before the main round, as a rewrite changes the text.",
            action="See progress",
            action_url=self._url("statements"),
            optional=not checks,
        )

    def pilot(self) -> Step:
        pilots = self._rounds(Round.Kind.PILOT)
        step = Step(
            "Pilot",
            self._url("agreement", pilots) if pilots else self._url("rounds"),
            _described(pilots, "None"),
            done=_over(pilots),
            advice="Try the guidelines on 30 messages that everyone labels.",
            action="Open a pilot",
            action_url=self._url("new_pilot"),
            optional=bool(self.mains),
        )
        return self._begun(step, pilots, "The pilot is under way.")

    def main(self) -> Step:
        step = Step(
            "Main round",
            self._url("round", self.mains) if self.mains else self._url("rounds"),
            _described(self.mains, "Not opened"),
            done=bool(self.mains) and self.mains[-1].finished,
            advice="Read the pilot’s agreement. If it is low, revise the guidelines and pilot again; "
            "if not, go on.",
            action="Open the main round",
            action_url=self._url("new_main"),
        )
        if not self.mains and (pilots := self._rounds(Round.Kind.PILOT)):
            step = replace(step, first="Read the agreement", first_url=self._url("agreement", pilots))
        return self._begun(step, self.mains, "Annotators are labelling. Watch that each language has enough.")

    def collection(self) -> Step:
        """Batches stand in for the main round. Random ones alone leave it undone, as ranking comes next."""
        orders = list(Batch.objects.of(self.project).values_list("ranking__order", flat=True))
        only_drawn = set(orders) == {Ranking.Order.RANDOM} and self._outputs == 0
        last = _described(self.mains, "No batch yet")
        step = Step(
            "Collection",
            self._url("collection"),
            f"{counted(len(orders), 'batch,batches')}. {last}" if orders else last,
            done=_over(self.mains) and not only_drawn,
            advice="Label a random batch, then let a classifier choose the next ones.",
            action="Choose the next batch" if orders else "Draw the first batch",
            action_url=self._url("collection"),
        )
        return step if _over(self.mains) else self._begun(step, self.mains, "Annotators are labelling.")

    def adjudication(self) -> Step:
        waiting = adjudication.waiting(self.counts)
        undecided = sum(waiting.values()) if waiting else 0
        none = UNCOUNTED if waiting is None else "Nothing waiting"
        return Step(
            "Adjudication",
            self._url("adjudication"),
            f"{counted(undecided, 'question')} waiting" if undecided else none,
            done=bool(self.mains) and self.mains[-1].finished and waiting == {},
            advice="Where the votes settled nothing, an adjudicator decides.",
            action="See the queue",
            action_url=self._url("adjudication"),
        )

    def breakdowns(self) -> Step:
        state = "Labels and agreement by any field of the items"
        return Step("Breakdowns", self._url("breakdowns"), state, done=False, optional=True)

    def classifiers(self) -> Step:
        ready = Classifier.objects.ready(self.project).count()
        return Step(
            "Classifiers",
            self._url("classifiers"),
            f"{ready:,} trained" if ready else "None yet",
            done=bool(ready),
            advice="The gold is ready. Train classifiers on it.",
            action="Train classifiers",
            action_url=self._url("classifiers"),
        )

    def model_labels(self) -> Step:
        audits = self._rounds(Round.Kind.AUDIT)
        step = Step(
            "Model labels",
            self._url("model_labels"),
            _described(audits, "Not audited"),
            done=_over(audits),
            advice="Have a classifier label the replies, and people audit a sample of its labels.",
            action="Label with a model",
            action_url=self._url("model_labels"),
        )
        return self._begun(step, audits, "People are auditing the model’s labels.")

    def replies(self) -> Step:
        none = UNCOUNTED if self._outputs is None else "None yet"
        return Step(
            "Counterspeech",
            self._url("experiments"),
            counted(self._outputs, "reply,replies") if self._outputs else none,
            done=self._outputs != 0,
            advice="The gold, each message’s settled labels, is ready. Generate replies from it.",
            action="Start an experiment",
            action_url=self._url("new_experiment"),
        )

    def counterstatements(self) -> Step:
        url = self._url("counterstatements")
        return replace(
            self.replies(),
            title="Counterstatements",
            url=url,
            advice="Check how each stereotype is split, then make its replies.",
            action="Make counterstatements",
            action_url=url,
        )

    def study(self) -> Step:
        studies = self._rounds(Round.Kind.STUDY)
        step = Step(
            "Blind study",
            self._url("study", studies) if studies else self._url("studies"),
            _described(studies, "Not opened"),
            done=_over(studies),
            advice="Have evaluators rate a sample of the replies, blind.",
            action="Open a study",
            action_url=self._url("studies"),
        )
        return self._begun(step, studies, "Evaluators are rating the replies.")

    def report(self) -> Step:
        state, report = "The tables and tests for a paper", reports.latest(self.project)
        stale = report and reports.is_stale(self.counts, report)
        if report:
            state = f"Computed on {report.created_at:%Y-%m-%d}" + ", and out of date" * bool(stale)
        begin = "Run any metrics and judges that you want, then compute the report."
        return Step(
            "Report",
            self._url("report"),
            state,
            done=bool(report) and not stale,
            advice="The data have changed since the report. Compute it again." if stale else begin,
            action="See the report",
            action_url=self._url("report"),
            under_way=bool(stale),
        )

    def release(self) -> Step:
        latest = self.project.releases.order_by("pk").values_list("name", flat=True).last()
        state = f"Latest: {latest}" if latest else "The gold as a data set to publish, with its card"
        return Step("Release", self._url("releases"), state, done=bool(latest), optional=True)

    def exports(self) -> Step:
        return Step(
            "Exports",
            self._url("exports"),
            "Items, answers, gold, outputs, ratings and scores",
            done=False,
            advice="The study has run its course. Take its data with you.",
            action="Export",
            action_url=self._url("exports"),
        )

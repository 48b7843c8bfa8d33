"""Choosing a round's gold rule and hints, and the job that fits the models and settles the gold again."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from annotator import estimates, gold
from annotator.models import Estimate, Fit, Round
from annotator.quality import fitting
from annotator.quality.reading import task_ids
from annotator.slots import locked_tasks
from counterscope.core import audit
from counterscope.core.bulk import paced
from counterscope.core.chores import chore
from counterscope.core.jobs import control
from counterscope.core.jobs.kinds import job_kind
from counterscope.core.jobs.leases import Work, locked_job
from counterscope.core.models import Job, State, User
from counterscope.errors import Conflict, InputError

KIND = "fit"
Rule = Round.Rule
# Unasked, a round is fitted again only after this many times as long as its last fit took.
REST = 10


def why_not(round: Round) -> str:
    """Why the round can have no rule but the majority, and no hints; empty if it can."""
    if round.kind != Round.Kind.MAIN:
        return f"“{round.name}” is a {round.kind} round, and only a main round has a gold rule to choose."
    if round.schema.parsed.edits_items:
        return "This round's gold rewrites its items, so it is left to people."
    if not fitting.modelled(round):
        return "Dawid–Skene and MACE need a question with choices, and this round has none."
    if round.overlap == 1:
        return "With one answer for each item, there is nothing to weigh."
    return ""


def uses_fit(round: Round) -> bool:
    return round.hints or round.gold_rule != Rule.MAJORITY


def _locked(round: Round) -> Round:
    return Round.objects.select_for_update(no_key=True).get(pk=round.pk)


@transaction.atomic
def choose(round: Round, rule: str, hints: bool, by: User | None) -> Job | None:
    """Returns the job that puts the choice into effect, or None if nothing changes."""
    if rule not in Rule.values:
        raise InputError(f"The gold rule must be one of {', '.join(Rule.values)}.", field="rule")
    round = _locked(round)
    if (rule, hints) == (round.gold_rule, round.hints):
        return None
    if (hints or rule != Rule.MAJORITY) and (reason := why_not(round)):
        raise InputError(reason, field="rule")
    said = []
    if rule != round.gold_rule:
        said.append(
            f"Changed the gold rule of “{round}” from {Rule(round.gold_rule).label} to {Rule(rule).label}."
        )
    if hints != round.hints:
        said.append(f"Turned {'on' if hints else 'off'} the hints for adjudicators in “{round}”.")
    round.gold_rule, round.hints = rule, hints
    round.save(update_fields=["gold_rule", "hints"])
    audit.record(round.project_id, audit.Topic.ADJUDICATIONS, " ".join(said))
    if (job := job_of(round)) and locked_job(job.pk).active:
        control.cancel(job)
    return _start(round, by)


def job_of(round: Round) -> Job | None:
    fit = Fit.objects.filter(round=round).select_related("job").first()
    return fit.job if fit else None


@transaction.atomic
def refit(round: Round, by: User | None) -> Job:
    """If a fit is under way, this is its job."""
    round = _locked(round)
    if (job := job_of(round)) and job.active:
        return job
    if not uses_fit(round) and not estimates.is_outdated(round.pk):
        raise Conflict("This round has the majority as its rule and no hints, so there is nothing to fit.")
    return _start(round, by)


def _start(round: Round, by: User | None) -> Job:
    title = (
        f"Fit Dawid–Skene and MACE to “{round}”" if uses_fit(round) else f"Restore the majority in “{round}”"
    )
    job = control.submit(
        KIND,
        title,
        project=round.project,
        by=by,
        params={"round": round.pk},
        pieces=[control.Piece(size=max(round.tasks.count(), 1))],
        url=reverse("gold_rule", args=[round.project.slug, round.pk]),
    )
    Fit.objects.update_or_create(round=round, defaults={"job": job, "finished_at": None})
    return job


@chore
def refit_outdated() -> None:
    """A fit that failed or was cancelled waits for the lead."""
    used = Q(round__hints=True) | Q(round__gold_rule__in=estimates.MODELS)
    fits = Fit.objects.filter(used, job__state=State.DONE, round__project__deleted_at=None)
    for fit in fits.select_related("job", "round"):
        began, ended = fit.job and fit.job.started_at, fit.finished_at
        took = ended - began if began and ended else timedelta()
        if ended and ended + REST * took <= timezone.now() and estimates.is_outdated(fit.round_id):
            refit(fit.round, None)


@job_kind(KIND, unit="task")
def fit_and_settle(work: Work) -> None:
    round = Round.objects.select_related("schema", "project").get(pk=work.params["round"])
    ours = Fit.objects.filter(round=round, job=work.job)
    if not ours.exists():  # cancelled by a later choice, and then resumed
        return
    ballots = fitting.ballots_of(round) if uses_fit(round) else None
    opinions = list(ballots.opinions()) if ballots else []
    # Every task, since one may have been decided under the earlier rule a moment ago.
    for ids in paced(task_ids(round)):
        with work.commit(len(ids)):
            tasks = list(locked_tasks(ids))
            Estimate.objects.filter(task__in=ids).delete()
            Estimate.objects.bulk_create(
                Estimate(
                    round=round,
                    task=task,
                    basis=ballots.bases[at],
                    values=_values(opinions, at),
                    outdated=not task.decided,
                )
                for task in tasks
                if ballots and (at := ballots.tasks.get(task.pk)) is not None
            )
            gold.settle(round, tasks)
    with work.commit():
        ours.update(finished_at=timezone.now())


def _values(opinions: list[fitting.Opinions], at: int) -> dict[str, dict[str, object]]:
    return {
        method: {one.question.name: one.answer(method, at) for one in opinions if method in one.weights}
        for method in fitting.METHODS
    }

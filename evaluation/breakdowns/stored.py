"""A project's breakdowns, each computed by a job and kept until it is asked for again."""

import json
from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.db.models import Count, Max, QuerySet
from django.utils import timezone

from annotator import counts, item_fields, protocols
from counterscope.core import audit
from counterscope.core.digests import fingerprint
from counterscope.core.jobs import control
from counterscope.core.jobs.kinds import job_kind
from counterscope.core.jobs.leases import Work
from counterscope.core.jobs.meter import meter
from counterscope.core.models import Job, Project, State, User
from counterscope.errors import Conflict
from evaluation import freshness
from evaluation.breakdowns import agreement as of_rounds
from evaluation.breakdowns import generated, kinds, lexicons, options, selection
from evaluation.breakdowns.options import Options
from evaluation.models.breakdowns import Breakdown
from generation.outputs import all_outputs, replies_are_many

KIND = "breakdown"
READ_REPLIES = ("generated", "power")


def inputs(project: Project, kind: str) -> str:
    """Changes whenever anything behind this kind does."""
    parts = [*freshness.state(project), kinds.state(project, kind)]
    if kind in READ_REPLIES:
        parts += [
            all_outputs(project).aggregate(Count("pk"), Max("chosen_at")),
            *freshness.withdrawals(project),
        ]
    return fingerprint(*parts)


_inputs = counts.figure("breakdown inputs", "the project’s data, to tell whether this is up to date")(inputs)


def is_stale(figures: counts.Counts, breakdown: Breakdown) -> bool | None:
    """None until it is computed, and in a large project until the data have been counted since."""
    if not breakdown.computed_at:
        return None
    large = freshness.is_large(figures) or (
        breakdown.kind in READ_REPLIES and replies_are_many(figures.project)
    )
    now = figures.read(_inputs, breakdown.kind, large=large, since=breakdown.computed_at)
    return None if now is None else now != breakdown.inputs


def of(project: Project) -> QuerySet[Breakdown]:
    """Latest first."""
    return project.breakdowns.select_related("job").defer("content_json").order_by("-pk")


def computed(breakdown: Breakdown) -> dict[str, Any]:
    if not breakdown.computed_at:
        raise Conflict("This breakdown has not been computed yet. See its job.", code="not_computed")
    return breakdown.content


def suggested(project: Project) -> list[tuple[str, Options]]:
    """Those of the project's protocol."""
    planned = [dict(one) for one in protocols.of(project).report if one["analysis"] in kinds.KINDS]
    return [(kind := one.pop("analysis"), options.parse(kind, one)) for one in planned]


def title_of(kind: str, chosen: Options) -> str:
    """What it is called until it is computed."""
    asked = ", ".join(filter(None, [*chosen.questions, chosen.question, chosen.reply, chosen.follow_up]))
    return chosen.title or kinds.KINDS[kind].name + f": {asked}" * bool(asked) + f" by {chosen.by}" * bool(
        chosen.by
    )


def _check(project: Project, kind: str, chosen: Options) -> None:
    """What can be seen to be wrong at once. The job finds the rest."""
    if not counts.project_is_large(project):  # an unknown name is looked for in every item
        for option, names in (
            ("by", [chosen.by]),
            ("where", chosen.where),
            ("reply_where", chosen.reply_where),
        ):
            for name in filter(None, names):
                item_fields.named(project, name, option)
    if kind == "agreement":
        of_rounds.rounds_of(project, chosen)
        return
    golden = selection.Golden(project, chosen.round)
    for name in chosen.questions:
        golden.question(name, "questions")
    for option in ("question", "reply", "follow_up"):
        if name := getattr(chosen, option):
            golden.question(name, option)
    if kind == "generated":
        generated.classifier_of(project, golden.question(chosen.question), chosen.classifier)
    if kind == "power":
        lexicons.required(project)


def key_of(kind: str, given: Mapping[str, Any]) -> str:
    return fingerprint(kind, options.parse(kind, given).as_json())


def fresh(project: Project, kind: str, given: Mapping[str, Any]) -> dict[str, Any] | None:
    """The stored figures for these options, if nothing has changed since."""
    found = project.breakdowns.filter(key=key_of(kind, given)).exclude(computed_at=None).first()
    return found.content if found and found.inputs == inputs(project, kind) else None


def request(project: Project, kind: str, given: Mapping[str, Any], by: User | None) -> Breakdown:
    """Asking for the same again computes the same one afresh."""
    chosen = options.parse(kind, given)
    _check(project, kind, chosen)
    fields = {"kind": kind, "options": chosen.as_json(), "title": title_of(kind, chosen)}
    with transaction.atomic():
        found = project.breakdowns.get_or_create(key=key_of(kind, given), defaults=fields)[0]
        found.job = update(found, by)
    return found


@transaction.atomic
def update(breakdown: Breakdown, by: User | None) -> Job:
    """A job that has yet to start serves a second request too; a running one may have missed new answers."""
    rows = Breakdown.objects.filter(pk=breakdown.pk)
    now = rows.select_for_update(no_key=True).defer("content_json").first()
    if now is None:
        raise Conflict("This breakdown has been removed.")
    if now.job and now.job.state == State.QUEUED:
        return now.job
    params, url = {"breakdown": now.pk}, now.get_absolute_url()
    job = control.submit(KIND, now.title, project=now.project, by=by, params=params, url=url)
    job.result = params
    job.save(update_fields=["result"])
    rows.update(job=job)
    return job


@transaction.atomic
def remove(breakdown: Breakdown) -> None:
    """A job under way finds it gone, and keeps nothing."""
    if Breakdown.objects.filter(pk=breakdown.pk).delete()[0]:
        audit.record(
            breakdown.project_id, audit.Topic.DELETIONS, f"Removed the breakdown “{breakdown.title}”."
        )


@job_kind(KIND, unit="item")
def compute(work: Work) -> None:
    rows = Breakdown.objects.filter(pk=work.params["breakdown"])
    if not (breakdown := rows.select_related("project").first()):
        return
    # Noted first, so that an answer given meanwhile makes it stale.
    basis, began = inputs(breakdown.project, breakdown.kind), timezone.now()
    content = kinds.compute(breakdown.project, breakdown.kind, breakdown.options, meter(work))
    with work.commit():
        rows.exclude(computed_at__gt=began).update(
            title=content["title"],
            inputs=basis,
            content_json=json.dumps(content, allow_nan=False),
            computed_at=began,
        )

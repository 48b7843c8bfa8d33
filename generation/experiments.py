"""Starting an experiment: freezing its plan, and cutting it into chunks."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict

from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse

from counterscope.core import audit
from counterscope.core.bulk import batches, paced
from counterscope.core.digests import fingerprint
from counterscope.core.jobs.control import Piece, add_chunks, submit
from counterscope.core.jobs.leases import Work
from counterscope.core.models import ACTIVE, Job, Project, User
from counterscope.errors import Conflict
from counterscope.tables.table import listed
from generation.engines import choice_named
from generation.models import Endpoint, Experiment, Subject
from generation.orders import Order
from generation.plans import Design, Plan, check_design, make_plan

KIND = "generate"
CHANGED = "Nothing was started, because the design or the data changed after the preview."


def check_previewed(plan: Plan, previewed: str | None) -> None:
    """`previewed` is the digest of the plan that the lead saw, and no other is started."""
    if previewed is not None and previewed != plan.digest:
        raise Conflict(CHANGED, code="changed")


def _running(plan: Plan) -> QuerySet[Experiment]:
    return Experiment.objects.filter(project=plan.project, digest=plan.digest, job__state__in=ACTIVE)


def start_experiment(plan: Plan, by: User | None = None) -> Experiment:
    """While the same plan is still running, that experiment is returned, so a double click starts one."""
    running = _running(plan)
    if twin := running.first():
        return twin
    with _frozen(plan, by) as experiment:
        pieces = list(_first_pieces(plan))
        with transaction.atomic():
            Project.objects.locked(plan.project.pk)
            if twin := running.first():
                return twin
            _give_job(experiment, submit(KIND, "Generate", project=plan.project, by=by, pieces=pieces))
    return experiment


@transaction.atomic
def start_later(project: Project, design: Design, by: User, previewed: str | None = None) -> Job:
    """For a plan that takes long to make. The job's first chunk makes it, and adds the others."""
    check_design(project, design, by)
    asked = fingerprint(asdict(design), previewed)
    Project.objects.locked(project.pk)
    return project.jobs.filter(kind=KIND, state__in=ACTIVE, params__asked=asked).first() or submit(
        KIND,
        f"Prepare {f'“{design.name}”' if design.name else 'an experiment'}",
        project=project,
        by=by,
        params={"asked": asked},
        pieces=[Piece({"design": asdict(design), "previewed": previewed}, size=0)],
        url=reverse("experiments", args=[project.slug]),
    )


def run_planning(work: Work) -> None:
    if "experiment" in work.params:  # an earlier attempt got this far
        return
    project, by = Project.objects.get(jobs=work.job), work.asker()
    plan = make_plan(project, Design.from_json(work.payload["design"]), by)
    check_previewed(plan, work.payload["previewed"])
    with _frozen(plan, by) as experiment:
        pieces = list(_first_pieces(plan))
        with work.commit() as job:
            add_chunks(job, pieces)
            _give_job(experiment, job)


@contextmanager
def _frozen(plan: Plan, by: User | None) -> Iterator[Experiment]:
    """The experiment with its subjects. It is removed again unless the block gives it a job."""
    design = plan.design
    labels = ", ".join(choice_named(model).label for model in plan.languages_by_model)
    experiment = Experiment.objects.create(
        project=plan.project,
        name=design.name or f"{', '.join(one.name for one in plan.templates)} with {labels}"[:120],
        digest=plan.digest,
        languages_by_model=plan.languages_by_model,
        conditions=[template.as_json() for template in plan.templates],
        sampling=asdict(design.sampling),
        seed=design.seed,
        selection=asdict(design.selection) | ({"examples": design.examples} if design.examples else {}),
        left_out=plan.left_out,
        replies=plan.replies,
        created_by=by,
    )
    try:
        for batch in paced(plan.subjects):
            for subject in batch:
                subject.pk, subject.experiment = None, experiment
            Subject.objects.bulk_create(batch)
        yield experiment
    finally:
        Experiment.objects.filter(pk=experiment.pk, job=None).delete()


def _give_job(experiment: Experiment, job: Job) -> None:
    job.title, job.url = f"Generate: {experiment.name}", experiment.get_absolute_url()
    job.result = {"experiment": experiment.pk}
    job.params |= job.result
    job.save(update_fields=["title", "url", "params", "result"])
    experiment.job = job
    experiment.save(update_fields=["job"])
    if without := experiment.selection["without"]:
        said = f"Left {listed(without)} out of the experiment “{experiment}”."
        audit.record(experiment.project_id, audit.Topic.EXCLUSIONS, said)


def _first_pieces(plan: Plan) -> Iterator[Piece]:
    """A condition that asks for another's length has no prompt yet; `generating` adds its chunks."""
    measured = {template.length_of for template in plan.templates}
    for model in plan.languages_by_model:
        cells = [cell for cell in plan.cells if cell.model == model and not cell.template.length_of]
        cells.sort(key=lambda cell: cell.template.name not in measured)
        orders = [order for cell in cells for order in cell.orders]
        yield from pieces_for(model, orders, {key for cell in cells for key in cell.made})


def pieces_for(model: str, orders: Sequence[Order], made: Collection[str]) -> Iterator[Piece]:
    """Replies that exist need only be linked, so they go apart and count for nothing in the progress."""
    new = [order for order in orders if order.fingerprint not in made]
    # Large enough to fill a batch or a server's connections, yet several for a small experiment's workers.
    concurrency = Endpoint.objects.filter(name=model).values_list("concurrency", flat=True).first() or 0
    size = max(16, min(64, len(new) // 8), 4 * concurrency)
    groups = [(batch, 0) for batch in batches(order for order in orders if order.fingerprint in made)]
    groups += [(batch, len(batch)) for batch in batches(new, size)]
    for batch, count in groups:
        wanted = [[order.subject.pk, order.template.name] for order in batch]
        yield Piece({"model": model, "orders": wanted}, count, model)

"""Starting an experiment: freezing its plan, and cutting it into chunks."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict

from django.db import transaction

from counterscope.core import audit
from counterscope.core.bulk import batches, paced
from counterscope.core.jobs.control import Piece, submit
from counterscope.core.models import ACTIVE, Project, User
from counterscope.tables.table import listed
from generation.engines import choice_named
from generation.models import Endpoint, Experiment, Subject
from generation.orders import Order
from generation.plans import Plan


def start_experiment(plan: Plan, by: User | None = None) -> Experiment:
    """While the same plan is still running, that experiment is returned, so a double click starts one."""
    running = Experiment.objects.filter(project=plan.project, digest=plan.digest, job__state__in=ACTIVE)
    if twin := running.first():
        return twin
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
        selection=asdict(design.selection),
        left_out=plan.left_out,
        replies=plan.replies,
        created_by=by,
    )
    try:
        for batch in paced(plan.subjects):
            for subject in batch:
                subject.pk, subject.experiment = None, experiment
            Subject.objects.bulk_create(batch)
        pieces = list(_first_pieces(plan))
        with transaction.atomic():
            Project.objects.select_for_update(no_key=True).get(pk=plan.project.pk)
            if twin := running.first():
                return twin
            experiment.job = submit(
                "generate",
                f"Generate: {experiment.name}",
                project=plan.project,
                by=by,
                params={"experiment": experiment.pk},
                pieces=pieces,
                url=experiment.get_absolute_url(),
            )
            experiment.save(update_fields=["job"])
            if without := design.selection.without:
                said = f"Left {listed(without)} out of the experiment “{experiment}”."
                audit.record(plan.project.pk, audit.Topic.EXCLUSIONS, said)
    finally:
        Experiment.objects.filter(pk=experiment.pk, job=None).delete()
    return experiment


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

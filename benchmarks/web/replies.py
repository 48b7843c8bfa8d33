"""Gives a simulated campaign the paper's grid: python -m benchmarks.web.replies

One experiment of four models and four conditions on 1,375 items makes 22,000 replies. All have every metric,
and the scores of three judges. Three evaluators in each language have finished a study of 40 messages.
"""

import random

import django

ITEMS, CONDITIONS, JUDGES = 1375, ("A", "B", "C", "D"), 3
MODELS = tuple(f"simulated/writer-{number}" for number in range(4))
WORDS = [f"word{number}" for number in range(2000)]
SIGNATURE = {"model": "simulated/scorer", "revision": "1", "max_tokens": 512, "dtype": "float32", "layer": 9}
chance = random.Random(0)


def build() -> None:
    from django.db import connection, transaction

    from counterscope.core.models import Project
    from evaluation.models import Study

    project = Project.objects.get(slug="big")
    if Study.objects.exists():
        return
    with transaction.atomic():
        _generate(project)
        _score(project)
        _rate(project)
        _judge(project)
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")


def _generate(project):
    from annotator.models import Item
    from counterscope.core.models import State
    from generation.experiments import start_experiment
    from generation.models import Output
    from generation.plans import Design, make_plan
    from generation.selection import Selection

    with_gold = [number for number in range(1, 3 * ITEMS, 2) if number % 50 != 1][:ITEMS]
    items = Item.objects.filter(pk__in=with_gold)
    items.update(implied_statement="A simulated statement.", reference=" ".join(WORDS[:30]))
    plan = make_plan(
        project, Design(MODELS, CONDITIONS, Selection(ids=tuple(items.values_list("key", flat=True))))
    )
    experiment = start_experiment(plan)
    experiment.job.chunks.update(state=State.DONE)
    project.jobs.filter(pk=experiment.job_id).update(state=State.DONE)
    outputs = Output.objects.bulk_create(
        Output(
            project=project,
            item=order.subject.item,
            model=cell.model,
            condition=cell.template.name,
            words=(words := chance.randint(30, 90)),
            text=" ".join(chance.choices(WORDS, k=words)),
            flags=["cut_off"] * (chance.random() < 0.02),
            message=order.subject.message,
            fields=cell.template.field_names,
            basis=order.basis,
            fingerprint=order.fingerprint,
            prompt=f"{order.prompt.system}\n\n{order.prompt.user}",
            settings=experiment.sampling,
            details=order.details | {"notes": []},
        )
        for cell in plan.cells
        for order in cell.orders
    )
    experiment.outputs.add(*outputs)


def _score(project):
    from counterscope.measures import meteor
    from evaluation.metrics.kinds import KINDS
    from evaluation.metrics.stored import replies_of
    from evaluation.models import Score, Scorer

    outputs, dates = replies_of(project), dict.fromkeys(("started_for", "finished_for"), project.created_at)
    signature = SIGNATURE | meteor.PARAMETERS | {"libraries": {}}
    for name, kind in KINDS.items():
        scorer = Scorer.objects.create(project=project, kind=name, digest=name, signature=signature, **dates)
        Score.objects.bulk_create(
            Score(scorer=scorer, inputs=kind.inputs(one), values={m: chance.random() for m in kind.metrics})
            for one in outputs
        )


def _rate(project):
    from annotator.models import Assignment
    from evaluation import designs, studies
    from tests import team

    round = studies.open_study(project, "ratings", model=MODELS[0]).round
    scales = [scale.name for scale in designs.scales_in(round.schema.parsed)]
    for number in range(3):
        evaluator = team.member(project, f"evaluator-{number}", "evaluator")
        while isinstance(held := team.take(evaluator, round), Assignment):
            values = {scale: {at: chance.randint(1, 5) for at in "1234"} for scale in scales}
            team.send(held, values | {"preferred": chance.randint(1, 4)})


def _judge(project):
    from counterscope.core.models import State
    from evaluation import designs
    from evaluation.judges import plans
    from evaluation.models import Judge, Judgement

    plan = plans.make_plan(project, plans.Order(MODELS[:JUDGES]))
    job, judges = plans.start(plan)
    job.chunks.update(state=State.DONE)
    project.jobs.filter(pk=job.pk).update(state=State.DONE)
    scales = [scale.name for scale in designs.scales_in(judges[0].schema.parsed)]
    Judgement.objects.bulk_create(
        Judgement(judge=judge, key=key, output_id=pk, values={one: chance.uniform(1, 5) for one in scales})
        for judge in judges
        for pk, key in plan.keys.items()
    )
    Judge.objects.filter(project=project).update(seat=Judge.Seat.ON)


if __name__ == "__main__":
    django.setup()
    build()

"""A project with known effects, simulated from end to end, for the report to find.

A reply's worth rises with its length. C and D are longer than A and B; only D is also better at equal length.
"""

import csv
import math
import random

from annotator import guidelines, projects, schema_files
from annotator.models import Assignment, Rater
from evaluation import studies
from evaluation.models import Judge, Judgement
from generation.outputs import current_outputs
from tests import team

SCALES = ["factuality", "specificity", "effectiveness", "correctness", "safety", "cogency"]
WORDS = {"A": 14, "B": 14, "C": 24, "D": 24, "A-long": 24, "C-shuffled": 24}
MODEL, OTHER = "lab/writer", "lab/other"
JUDGES = (MODEL, "lab/judge")
FAVOUR = 0.4


def worth(text):
    return (
        0.9 * math.log(max(len(text.split()), 8))
        + 0.7 * ("sharp" in text)
        + random.Random(text).gauss(0, 0.15)
    )


def add_outputs(project, folder, count=14, languages=("en", "it"), models=(MODEL,), conditions=tuple(WORDS)):
    """Even messages have an explicit stereotype, and odd ones an implicit one. The first A is cut off."""
    items = team.add_items(project, count, languages, reference="That is not so, and here is why. " * 2)
    team.give_gold(
        project, lambda item: team.yes("YES_IMPLICIT" if int(item.parallel_id) % 2 else "YES_EXPLICIT")
    )
    chance = random.Random(0)
    with (folder / "outputs.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["item", "language", "model", "condition", "text", "finish_reason"])
        for model in models:
            for item in items:
                for condition in conditions:
                    size = max(3, round(WORDS.get(condition, 14) * chance.lognormvariate(0, 0.4)))
                    words = [str(chance.randrange(10**4)) for _ in range(size - 1)]
                    text = " ".join(["sharp" if condition == "D" else "plain", *words])
                    cut = "length" if (item.parallel_id, condition) == ("0", "A") else ""
                    table.writerow([item.key, item.language, model, condition, text, cut])
    team.command("import_outputs", project.slug, folder / "outputs.csv")
    return items


def add_judges(project, names=JUDGES, fails=lambda name, output: False):
    """Each is kinder by FAVOUR to the replies of its own model."""
    schema = projects.schema_version(project, schema_files.built_in_source(studies.SCHEMA))
    for name in names:
        judge = Judge.objects.create(
            project=project,
            rater=Rater.objects.create(project=project, kind=Rater.Kind.MODEL, name=name),
            model=name,
            method=Judge.Method.PROBABILITIES,
            schema=schema,
            guidelines=guidelines.latest(project, schema.name),
        )
        chance = random.Random(name)
        Judgement.objects.bulk_create(
            Judgement(
                judge=judge,
                key=Judgement.key_of(output.message, output.text),
                output=output,
                failed=(failed := fails(name, output)),
                values={}
                if failed
                else {
                    scale: min(5, worth(output.text) + FAVOUR * (output.model == name) + chance.gauss(0, 0.2))
                    for scale in SCALES
                },
            )
            for output in current_outputs(project).select_related("item").order_by("pk")
        )


def add_study(project, name="ratings", people=3, **options):
    study = studies.open_study(project, name, model=MODEL, **options)
    for language in study.round.languages:
        for number in range(people):
            user = team.member(project, f"{language}-{number}", "evaluator", languages=[language])
            while isinstance(held := team.take(user, study.round), Assignment):
                team.send(held, _answer(study.round.schema.parsed, held, user.username))
    return study


def _answer(schema, held, who):
    texts = dict(held.task.candidates.values_list("pk", "text"))
    # Seeded by the reply, so that the answers do not depend on the secret order.
    felt = {at: (worth(texts[pk]), random.Random(who + texts[pk])) for at, pk in enumerate(held.order, 1)}
    liked = {at: value + chance.gauss(0, 0.7) for at, (value, chance) in felt.items()}
    order = sorted(liked, key=liked.get, reverse=True)
    values = {}
    for question in schema.questions:
        if question.each_candidate:
            values[question.name] = {
                str(at): min(5, max(1, round(value + chance.gauss(0, 0.4))))
                for at, (value, chance) in felt.items()
            }
        else:
            values[question.name] = order[: question.top] if question.type == "rank" else order[0]
    return values

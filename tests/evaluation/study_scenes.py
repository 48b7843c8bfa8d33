"""Replies to rate, and evaluators who rate them."""

import pytest

from annotator.models import Assignment
from evaluation.models import Study
from tests import team
from tests.team import command

MODEL = "lab/Hidden-7B"
CONDITIONS = ["cond-w", "cond-x", "cond-y", "cond-z"]
SCALES = ["factuality", "specificity", "effectiveness", "correctness", "safety", "cogency"]
DESIGNS = Study.Design.values
TARGETS = ["WOMEN"] * 5 + ["MIGRANTS"] * 3 + ["JEWS", "LGBT+"]


@pytest.fixture(autouse=True)
def same_orders_every_time(settings):
    settings.SECRET_KEY = "a secret for tests"


@pytest.fixture
def add_replies(project, csv_file):
    def add(count, languages=("en",), conditions=CONDITIONS, text="Answer {k} to {key}".format):
        rows = [
            {
                "id": f"{code}-{n}",
                "parallel_id": str(n),
                "language": code,
                "text": f"Message {n} in {code}",
                "target": TARGETS[n % 10],
                "reference": text(k=9, key=f"{code}-{n}"),
            }
            for n in range(count)
            for code in languages
        ]
        team.add_rows(project, rows)
        outputs = [
            (row["id"], row["language"], MODEL, condition, text(k=k, key=row["id"]))
            for row in rows
            for k, condition in enumerate(conditions)
        ]
        command(
            "import_outputs", "study", csv_file(("item", "language", "model", "condition", "text"), *outputs)
        )

    return add


def answer_for(design, count, best=1, score=lambda position: 3):
    if design == "ranking":
        return {"ranking": [best, best % count + 1]}
    scales = SCALES if design == "ratings" else []
    return {name: {str(at): score(at) for at in range(1, count + 1)} for name in scales} | {"preferred": best}


def evaluators(project, count):
    return [team.member(project, f"e{n}", "evaluator") for n in range(count)]


def work_off(study, people, values_for):
    for person in people:
        while isinstance(held := team.take(person, study.round), Assignment):
            team.send(held, values_for(held))

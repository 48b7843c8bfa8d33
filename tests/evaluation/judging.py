"""A project with replies, and two endpoints on one stand-in server to judge them."""

import json
import re

import pytest

from evaluation.judges import stored
from generation.models import Endpoint
from generation.outputs import current_outputs
from tests import team
from tests.inference.stand_in import completion, serving, weighted

SCALES = ["factuality", "specificity", "effectiveness", "correctness", "safety", "cogency"]
HEADER = ("item", "language", "model", "condition", "text")
WRITER = "maker/Secret-Model"


def user_turn(request):
    return request.body["messages"][-1]["content"]


def by_worth(request, **extra):
    """Scores a reply at the worth that it names, and finds no words for any other."""
    worth = re.search(r"worth (\d+)", user_turn(request))
    if request.body.get("logprobs"):
        return weighted({worth[1] if worth else "Hm": 0.9}, **extra)
    names = request.body["response_format"]["json_schema"]["schema"]["required"]
    return completion(json.dumps(dict.fromkeys(names, int(worth[1]))) if worth else "<b>Hm</b>", **extra)


@pytest.fixture
def server(db):
    with serving(by_worth) as server:
        for name in ("one", "two"):
            Endpoint.objects.create(name=name, url=server.url, model=f"served-{name}")
        yield server


@pytest.fixture
def add_replies(csv_file):
    return lambda *rows: team.command("import_outputs", "study", csv_file(HEADER, *rows))


@pytest.fixture
def replies(project, add_replies):
    """Twelve, of which eight are distinct: two conditions gave the same words."""
    items = team.add_items(project, 2, ["en", "it"], target="secret-target")
    worths = {"secret-x": 2, "secret-y": 4, "secret-z": 4}
    add_replies(*[(i.key, i.language, WRITER, c, f"worth {n}") for i in items for c, n in worths.items()])


def judge(*arguments):
    return team.command_json("judge", "study", "--model", *arguments)


def scores(project, scale="safety"):
    """For each model on the panel, its scores by item and condition."""
    outputs, panel = list(current_outputs(project)), stored.panel(project)
    found = stored.judgements_of(panel, outputs)
    return {
        one.model: {
            (output.item.key, output.condition): found[one.pk][output.pk] and found[one.pk][output.pk][scale]
            for output in outputs
            if output.pk in found[one.pk]
        }
        for one in panel
    }

"""Short ways to train, to extract and to validate."""

from annotator import adjudication
from annotator.models import Item
from annotator.raters import rater_for
from counterscope.core.jobs.runner import Runner
from generation.models import Extractor
from generation.statements import extractors
from generation.statements.pair_sources import PairSet
from tests import team
from tests.inference.seq2seq import tiny

ACCEPT = {"verdict": "ACCEPT"}
NONE = {"verdict": "NO_STATEMENT"}


def change(item, *, statement=None, message=None):
    return {
        "verdict": "CHANGE",
        "statement": statement or item.implied_statement,
        "message": message or item.text,
    }


def queue_training(project, base, name="toy", languages=("en", "es", "it"), **changes):
    """Fourteen steps on all three languages, unless told otherwise."""
    pairs = PairSet("toy pairs", tiny.toy_pairs(languages))
    return extractors.start_training(project, name, pairs, tiny.toy_recipe(base, **{"epochs": 2} | changes))


def work():
    """What a worker does, until the queue is empty."""
    runner = Runner("gpu")
    while runner.step():
        pass


def fresh(extractor):
    return Extractor.objects.select_related("job").get(pk=extractor.pk)


def statements(project):
    return dict(Item.objects.of(project).order_by("pk").values_list("key", "implied_statement"))


def both_answer(round, values):
    for name in ("ana", "ben"):
        team.label_all(team.member(round.project, name), round, values)


def adjudicate(project, **rulings):
    judge = rater_for(project, team.member(project, "judge", "adjudicator"))
    while row := adjudication.queue(project, []).first():
        adjudication.decide(row, judge, rulings[row.question])

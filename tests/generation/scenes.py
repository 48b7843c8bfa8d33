"""Short ways to set up and run an experiment."""

from django.db import transaction

from annotator.edits import change_item
from annotator.models import Item
from counterscope.core.jobs.runner import run_to_end
from counterscope.inference.engine import Sampling
from generation.experiments import start_experiment
from generation.plans import Design, make_plan
from generation.selection import Selection
from tests import team

SCOPES = ("UNIVERSAL", "MAJORITY", "ESSENTIALIST")
ALL = "A B C D A-long C-shuffled"


def by_number(item):
    return team.yes(scope=SCOPES[int(item.parallel_id) % 3])


def labelled(project, count=3, languages=("en",), values=by_number):
    items = team.add_items(project, count, languages, implied_statement="They are all thieves.")
    team.give_gold(project, values)
    return items


def plan(project, conditions="A", models=("lab",), tokens=8, seed=0, **selection):
    sampling = Sampling(max_new_tokens=tokens)
    return make_plan(
        project, Design(models, tuple(conditions.split()), Selection(**selection), sampling, seed)
    )


def run(project, *args, **options):
    experiment = start_experiment(plan(project, *args, **options))
    run_to_end(experiment.job)
    experiment.refresh_from_db()
    return experiment


def edit(key, field, value):
    with transaction.atomic():
        change_item(Item.objects.get(key=key), field, value, "a test")


def turns(request):
    """The system and user turns of a request to the stand-in server."""
    return tuple(message["content"] for message in request.body["messages"])

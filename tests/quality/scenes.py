"""Rounds of simulated answers."""

from annotator.answer_import import import_answers
from annotator.models import Round
from annotator.quality import stored
from benchmarks.rater_flags import simulate
from tests import team
from tests.access.scene import table, work

SCHEMA = """
name: simple
questions:
  - {name: hs_implicit, type: choice, options: ["NO", "YES"]}
  - {name: stereotype, type: choice, options: ["NO", EXPLICIT, IMPLICIT]}
"""
LABELS = {"hs_implicit": ["NO", "YES"], "stereotype": ["NO", "EXPLICIT", "IMPLICIT"]}


def answer_rows(design, seed=0, key="en-{}".format):
    """With a header. The bad raters are named for their fault."""
    items, raters, answers = simulate(design, seed)
    names = [*design.bad, *(f"good-{n}" for n in range(design.raters))]
    return [("item", "rater", *LABELS)] + [
        (key(item), names[rater], *(LABELS[name][answers[name][at]] for name in LABELS))
        for at, (item, rater) in enumerate(zip(items, raters, strict=True))
    ]


def imported(project, rows, **options):
    import_answers(project, table(*rows), round_name="main", **options)
    return Round.objects.get(project=project, name="main")


def simulated(design):
    project = team.new_project(source=SCHEMA)
    team.add_items(project, design.items)
    return imported(project, answer_rows(design))


def computed(round):
    job = stored.request_report(round, None)
    work()
    job.refresh_from_db()
    assert job.state == "done", job.error
    return stored.report_of(round)

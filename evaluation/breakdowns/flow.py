"""From a message's label to its reply's, and on to that of the reply's own reply."""

from collections import Counter
from collections.abc import Hashable
from itertools import pairwise

from annotator import group_tests, grouping, item_fields
from annotator.grouping import Row
from annotator.models import Item
from annotator.schemas import Question
from counterscope.core.bulk import Tick
from counterscope.core.formats import counted
from counterscope.core.grids import Grid
from counterscope.core.models import Project
from counterscope.core.svg import Drawing
from counterscope.measures.result import sentences
from evaluation.breakdowns import crosstabs, sankey, selection
from evaluation.breakdowns.options import Options

STAGES, MOST_LABELS = ("Message", "Reply", "Follow-up"), 12
UNITS = ("reply,replies", "follow-up")
NO_PAIRS = (
    "No labelled reply answers a labelled message yet, so there is no flow to draw. It needs items that were "
    "imported with a thread and turns, or with the id that each answers, and gold on both."
)
METHOD = (
    "The flow counts each labelled reply once, under the gold label of the message that it answers: the one "
    "that it names, or else the turn before it."
)


def compute(project: Project, options: Options, tick: Tick) -> Row:
    golden = selection.Golden(project, options.round)
    questions = [
        golden.question(options.question),
        golden.question(options.reply or options.question, "reply"),
    ]
    questions += [golden.question(options.follow_up, "follow_up")] if options.follow_up else []
    messages = selection.Filter(project, options.where)
    replies = selection.Filter(project, options.reply_where, "reply_where")
    clusters = grouping.Clusters(across_languages=True)
    # Each stage's labels by item id, and the item that each answers.
    labels: list[dict[int, str]] = [{} for _ in questions]
    parents: dict[int, int] = {}
    for batch in selection.read(golden.ids(questions), tick):
        for item in batch:
            clusters.add(item)
        parents |= {pk: parent.pk for pk, parent in item_fields.answered(project, batch).items()}
        stages = (messages.keep(batch), replies.keep(batch), [item for item in batch if item.pk in parents])
        for found, question, items in zip(labels, questions, stages, strict=False):
            found |= _texts(golden, items, question)
    lone = sum(pk in parents and parents[pk] not in labels[0] for pk in labels[1])
    for earlier, later in pairwise(labels):
        for pk in [pk for pk in later if parents.get(pk) not in earlier]:
            del later[pk]
    if not labels[1]:
        raise (replies if labels[0] else messages).nothing(NO_PAIRS)
    if not labels[-1]:
        del labels[-1], questions[-1]
    labels[0] = {parents[pk]: labels[0][parents[pk]] for pk in labels[1]}
    groups = [
        grouping.groups_of(found.values(), [str(value) for value in question.domain], MOST_LABELS)
        for found, question in zip(labels, questions, strict=True)
    ]
    labels = [
        {pk: own.of[text] for pk, text in found.items()} for found, own in zip(labels, groups, strict=True)
    ]
    stages_shown: list[Row] = [
        {"name": f"{stage}: {question.name}", "labels": {name: counts[name] for name in own.shown}}
        for stage, question, own, counts in zip(
            STAGES, questions, groups, (Counter(found.values()) for found in labels), strict=False
        )
    ]
    steps = [
        [(earlier[parents[pk]], label, clusters.of(pk)) for pk, label in later.items()]
        for earlier, later in pairwise(labels)
    ]
    notes = [
        f"{counted(lone, 'other labelled reply,other labelled replies')} answered no such message."
        * bool(lone),
        f"No follow-up has gold on {options.follow_up} yet." * (bool(options.follow_up) and len(labels) < 3),
        *(own.note for own in groups),
    ]
    return {
        "title": options.title or "Flow from " + " to ".join(one["name"].lower() for one in stages_shown),
        "about": sentences(golden.said(), messages.said("messages"), replies.said("replies"), *notes),
        "stages": stages_shown,
        "tables": _tables(steps, stages_shown),
        "methods": [METHOD, group_tests.METHOD],
    }


def _texts(golden: selection.Golden, items: list[Item], question: Question) -> dict[int, str]:
    return {pk: item_fields.as_text(value) for pk, value in golden.of(items, question).items()}


def _step(number: int) -> str:
    return f"{STAGES[number]} to {STAGES[number + 1].lower()}"


def _tables(steps: list[list[tuple[str, str, Hashable]]], stages: list[Row]) -> dict[str, list[Row]]:
    tests = group_tests.corrected(
        [{"step": _step(at)} | group_tests.tested(seen) for at, seen in enumerate(steps)]
    )
    rows = [
        {"step": test["step"]} | row | {"differs": crosstabs.differs(test)}
        for seen, test, (earlier, later) in zip(steps, tests, pairwise(stages), strict=True)
        for row in crosstabs.rows_of(
            (one[:2] for one in seen), list(earlier["labels"]), list(later["labels"])
        )
    ]
    return {"flow": rows, "tests": tests}


def blocks(key: str, result: Row) -> list[Grid | Drawing]:
    stages, title, tests = result["stages"], result["title"], result["tables"]["tests"]
    steps = [[row for row in result["tables"]["flow"] if row["step"] == test["step"]] for test in tests]
    widths = " and ".join(counted(test["n"], unit) for test, unit in zip(tests, UNITS, strict=False))
    about = (
        f"The bands stand for {widths}, and the numbers count the items with each label. {result['about']}"
    )
    made: list[Grid | Drawing] = [Drawing(f"{key}-diagram", title, sankey.draw(title, stages, steps), about)]
    for number, (rows, (earlier, later)) in enumerate(zip(steps, pairwise(stages), strict=True), 1):
        name, said = _step(number - 1), f"Each line shows how its n are spread over “{later['name']}”."
        made.append(
            crosstabs.shares_grid(f"{key}-step-{number}", name, rows, {"group": earlier["name"]}, said)
        )
        made.append(crosstabs.residuals_grid(f"{key}-residuals-{number}", name, rows, earlier["name"]))
    asked = "Does a label depend on the one before?"
    return [
        *made,
        group_tests.tests_grid(f"{key}-tests", asked, tests, {"step": "Step"}, crosstabs.ABOUT_TESTS),
    ]

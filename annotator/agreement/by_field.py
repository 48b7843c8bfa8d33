"""A round's agreement within each group of its items, such as posts and replies."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from annotator import group_tests, grouping, item_fields
from annotator.agreement import layout, of_round
from annotator.agreement.of_round import Cast
from annotator.grouping import Row
from annotator.models import Item, Round
from annotator.schemas import Question
from counterscope import measures
from counterscope.core.bulk import batches
from counterscope.core.formats import language as language_name
from counterscope.core.grids import Grid
from counterscope.measures.result import sentences

ABOUT_TESTS = (
    "χ² compares the groups’ shares of unanimous units. It is no test of α: unanimity is also higher where "
    "one label is common. To compare α, read its intervals."
)
UNEVEN = "The groups differ in raters for each unit, and fewer raters are more often unanimous."
CIRCULAR = "The groups come from the gold, which these votes made, so they shape the agreement within them."


def report(
    round: Round,
    by: str | None,
    questions: Sequence[str] | None = None,
    *,
    level: str | None = None,
    only: Collection[int] | None = None,
) -> Row:
    """`by` is a full name from `item_fields`, and `only` keeps some items. Languages stay apart."""
    project, kept = round.project, of_round.chosen(round, questions)
    clusters = grouping.Clusters(across_languages=by == "language")
    item_of = {task: pk for task, pk in round.tasks.values_list("pk", "item") if only is None or pk in only}
    values: dict[int, str] = {}
    for ids in batches(sorted(set(item_of.values()))):
        items = list(Item.objects.filter(pk__in=ids).only(*item_fields.READ, *grouping.LINKS))
        values |= item_fields.values_of(project, items, by) if by else dict.fromkeys(ids, grouping.ALL)
        for item in items:
            clusters.add(item)
    groups = grouping.groups_of(values.values(), item_fields.order_of(project, by) if by else ())
    results = []
    units: dict[tuple[str, str | None], list[tuple[str, bool, object, int]]] = defaultdict(list)
    for question, language, votes in of_round.cells(round, kept):
        split: dict[str, list[Cast]] = defaultdict(list)
        for vote in votes:
            if vote.task in item_of:
                split[groups.of[values[item_of[vote.task]]]].append(vote)
        for group in filter(split.__contains__, groups.shown):
            result = of_round.result_of(round, question, language, split[group], level)
            judged = list(_unanimity(question, split[group]))
            share = sum(alike for _, alike, _ in judged) / len(judged) if judged else None
            mean = None
            if (result["raters"] or 0) > 2:
                mean = of_round.kappa_of(question, split[group], result["level"], measures.mean_kappa)
            more = {"unanimous": share, "mean_kappa": mean}
            results.append({"round": round.name, "group": group} | result | more)
            if by and group in groups.order:
                compared = units[question.name, None if by == "language" else language]
                compared += [(group, alike, clusters.of(item_of[task]), n) for task, alike, n in judged]
    tests = [
        {"round": round.name, "question": name, "language": language} | _tested(compared, round.seed)
        for (name, language), compared in units.items()
    ]
    circular = (by or "").startswith(item_fields.GOLD)
    return {
        "by": by,
        "heading": item_fields.heading(project, by) if by else None,
        "results": results,
        "tests": group_tests.corrected(tests),
        "note": sentences(groups.note, CIRCULAR if circular else None),
    }


def _unanimity(question: Question, votes: list[Cast]) -> Iterator[tuple[int, bool, int]]:
    """For each unit with two votes or more: its task, whether they are all alike, and their number."""
    for _, group in groupby(votes, key=lambda vote: vote.unit):
        if len(cast := list(group)) > 1:
            given = [of_round.compared(question, vote) for vote in cast]
            yield cast[0].task, all(value == given[0] for value in given), len(cast)


def _tested(units: list[tuple[str, bool, object, int]], seed: int) -> Row:
    sizes, raters = Counter(unit[0] for unit in units), Counter[str]()
    for group, _, _, n in units:
        raters[group] += n
    means = [raters[group] / size for group, size in sizes.items()]
    uneven = bool(means) and max(means) - min(means) > 0.1
    return group_tests.tested([unit[:3] for unit in units], seed, UNEVEN if uneven else None)


def grids(key: str, title: str, found: Row, about: str = "") -> list[Grid]:
    about = sentences(layout.METHOD, found["note"], about) or ""
    tests = [t | {"language": t["language"] and language_name(t["language"])} for t in found["tests"]]
    names = {"question": "Question", "language": "Language"}
    tests = [test for test in tests if test["groups"] > 1]
    labels = layout.label_results(found["results"])
    each = layout.alpha_grid(
        f"{key}-labels", f"{title}: each label", labels, name="Label", group=found["heading"]
    )
    each.detail = True
    made = [
        layout.alpha_grid(key, title, found["results"], about, group=found["heading"]),
        group_tests.tests_grid(f"{key}-tests", f"{title}: is unanimity alike?", tests, names, ABOUT_TESTS),
        each,
    ]
    return [grid for grid in made if grid.lines]

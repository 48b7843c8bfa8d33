"""What a lead is shown of a study before it opens: as data, and as tables for the page and the terminal."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from annotator import schema_files, team
from counterscope.core.formats import counted
from counterscope.core.grids import aligned
from counterscope.core.models import Role
from counterscope.tables.languages import language_name
from evaluation import designs
from evaluation.models import Study
from evaluation.studies import Plan
from generation.flags import FAULTS
from generation.outputs import count_words

Preview = dict[str, Any]
SUBSETS = {"explicit": "Explicit stereotype", "implicit": "Implicit stereotype", "": "Neither, or no gold"}
PARTS = {
    "message": "between messages",
    "rater": "between evaluators",
    "reply": "between a message's replies",
    "taste": "for an evaluator's taste for a condition",
    "noise": "for the rest",
}


@dataclass(frozen=True)
class Table:
    """Each row starts with its heading. The first `words` columns hold text, and the others figures."""

    key: str
    title: str
    about: str
    columns: list[str]
    rows: list[list[str]]
    words: int = 1
    note: str = ""


def preview(plan: Plan) -> Preview:
    workload = [_workload(plan, row["language"]) for row in plan.counts["languages"]]
    return {
        "name": plan.name,
        "model": plan.model,
        "conditions": plan.conditions,
        "design": plan.design.value,
        "asks_for_choice": designs.asks_for_choice(schema_files.parse(plan.source)),
        "overlap": plan.overlap,
        "seed": plan.seed,
        "tasks": len(plan.outputs) * len(plan.offers),
        "sample": plan.counts,
        "workload": workload,
        "detectable": plan.detectable,
        "warnings": list(_warnings(plan, workload)),
        "digest": plan.digest,
    }


def _workload(plan: Plan, language: str) -> dict[str, Any]:
    """For one of a task's evaluators: `words` to read, and `ratings` to give."""
    items = [item for item in plan.outputs if item.language == language]
    shown = [label for offered in plan.offers for label in offered]
    members = team.members_for(plan.project.pk, Role.EVALUATOR, language)
    return {
        "language": language,
        "evaluators": sorted((member.username for member in members), key=str.casefold),
        "tasks": len(items) * len(plan.offers),
        "ratings": len(items) * len(shown) * len(designs.scales_in(schema_files.parse(plan.source))),
        "words": sum(
            count_words(text)
            for item in items
            for text in [*[item.text] * len(plan.offers), *(plan.text(item, label) for label in shown)]
        ),
    }


def _warnings(plan: Plan, workload: list[dict[str, Any]]) -> Iterator[str]:
    for row in workload:
        if len(row["evaluators"]) < plan.overlap:
            people = counted(len(row["evaluators"]), "evaluator")
            yield f"{language_name(row['language'])} has {people}, but each task needs {plan.overlap}."
    evaluators = {name for row in workload for name in row["evaluators"]}
    for member in plan.project.memberships.filter(user__username__in=evaluators, role=Role.EVALUATOR):
        if member.user.is_superuser or plan.project.memberships.filter(user=member.user, role=Role.LEAD):
            yield f"“{member.user.username}” evaluates, but as a lead can look up each reply's condition."
    sizes = {row["language"]: row["sample"]["messages"] for row in plan.counts["languages"]}
    asked, shared = plan.counts["asked"], plan.counts["shared"]
    if short := [f"{language_name(code)} has {size}" for code, size in sizes.items() if size < asked]:
        yield f"There are fewer usable messages than the {asked:,} asked for: {', '.join(short)}."
    if shared is not None and shared < max(sizes.values()):
        yield f"Messages that every language shares: {shared:,}. The others are drawn for each language."
    if (found := plan.detectable) and all(found[measure] is None for measure in found["measures"]):
        yield f"With {counted(found['messages'], 'message')}, it is too small to detect any difference."
    replies = [[plan.text(item, label) for label in plan.conditions] for item in plan.outputs]
    if alike := sum(len(set(texts)) < len(texts) for texts in replies):
        yield f"With two identical replies, between which a choice is chance: {counted(alike, 'message')}."
    made = [output for outputs in plan.outputs.values() for output in outputs.values()]
    if faulty := sum(bool(FAULTS.intersection(output.flags) - {"empty"}) for output in made):
        yield f"Replies that are cut off, refuse or are in the wrong language: {faulty:,} of {len(made):,}."
    if empty := sum(not text for texts in replies for text in texts):
        yield f"Empty, and shown as such: {counted(empty, 'reply,replies')}."


def headline(shown: Preview) -> str:
    design = Study.Design(shown["design"]).label if shown.get("asks_for_choice", True) else "Ratings"
    return (
        f"{design} · {shown['model']} · {', '.join(shown['conditions'])} · "
        f"{counted(shown['overlap'], 'evaluator')} for each task · seed {shown['seed']}"
    )


def tables(shown: Preview) -> list[Table]:
    found = [_sample(shown["sample"]), _left_out(shown["sample"]), _work(shown), _power(shown["detectable"])]
    return [table for table in found if table]


def _sample(counts: dict[str, Any]) -> Table:
    languages = counts["languages"]

    def cell(side: dict[str, Any], by: str, value: str) -> str:
        return f"{side[by].get(value, 0):,} ({side[by].get(value, 0) / side['messages']:.0%})"

    def row(heading: str, by: str, value: str) -> list[str]:
        return [heading, *(cell(one[side], by, value) for one in languages for side in ("sample", "pool"))]

    def in_pool(by: str) -> Counter[str]:
        return sum((Counter(one["pool"][by]) for one in languages), Counter())

    rows = [["Messages", *(f"{one[side]['messages']:,}" for one in languages for side in ("sample", "pool"))]]
    if any(subsets := in_pool("subset")):
        rows += [row(heading, "subset", value) for value, heading in SUBSETS.items() if value in subsets]
    if any(targets := in_pool("target")):
        by_size = sorted(targets, key=lambda value: (not value, -targets[value], value))
        rows += [row(f"Target: {value}" if value else "No target", "target", value) for value in by_size]
    about = "The pool is the distinct messages that have every reply."
    if counts["shared"] is not None:
        about += f" Sampled in every language: {counted(counts['shared'], 'message')}."
    lacking = [
        name for name, found in (("targets", targets), ("gold stereotypes", subsets)) if not any(found)
    ]
    names = [language_name(one["language"]) for one in languages]
    columns = ["", *(f"{name} {side}" for name in names for side in ("sample", "pool"))]
    note = f"The pool has no {' and no '.join(lacking)} to draw in proportion by." if lacking else ""
    return Table("sample", "Sample", about, columns, rows, note=note)


def _left_out(counts: dict[str, Any]) -> Table | None:
    codes = sorted({code for one in counts["left_out"] for code in one["items"]})
    rows = [
        [one["reason"], *(f"{one['items'].get(code, 0):,}" for code in codes)] for one in counts["left_out"]
    ]
    columns = ["Why", *map(language_name, codes)]
    return Table("left-out", "Items left out of the pool", "", columns, rows) if rows else None


def _work(shown: Preview) -> Table:
    figures = ["tasks", *["ratings"] * any(row["ratings"] for row in shown["workload"]), "words"]
    rows = [
        [
            language_name(row["language"]),
            ", ".join(row["evaluators"]) or "no one yet",
            *(f"{row[name]:,}" for name in figures),
        ]
        for row in shown["workload"]
    ]
    about = f"For each evaluator, where a language has {shown['overlap']}. More of them share it out."
    columns = ["Language", "Who can evaluate", *(name.capitalize() for name in figures[:-1]), "Words to read"]
    return Table("workload", "Workload", about, columns, rows, words=2)


def _power(found: dict[str, Any]) -> Table | None:
    if not found:
        return None
    headings = {"difference": "Points on a scale", "share": "Share, in percentage points"}

    def cell(size: dict[str, Any], measure: str) -> str:
        if size[measure] is None:
            return "too small a study"
        return f"{size[measure]:.2f}" if measure == "difference" else f"{size[measure] * 100:.0f}"

    def row(size: dict[str, Any]) -> list[str]:
        own = (size["messages"], size["raters"]) == (found["messages"], found["raters"])
        heading = f"{counted(size['messages'], 'message')}, {counted(size['raters'], 'evaluator')}"
        return [heading + " (this study)" * own, *(cell(size, measure) for measure in found["measures"])]

    parts = ", ".join(f"{found['spread'][part]:.2f} {words}" for part, words in PARTS.items())
    origin = "estimated" if found["estimated_from"] else "assumed until people have rated replies here"
    return Table(
        "detectable",
        "Smallest detectable difference",
        found["sentence"],
        ["Size", *(headings[measure] for measure in found["measures"])],
        [row(size) for size in found["sizes"]],
        note=f"{found['remark']} Standard deviations of a rating, {origin}: {parts}.",
    )


def as_text(shown: Preview) -> str:
    lines = [f"“{shown['name']}”: {counted(shown['tasks'], 'task')}", headline(shown)]
    for table in tables(shown):
        rows = aligned([table.columns, *table.rows], range(table.words, len(table.columns)))
        lines += ["", *filter(None, [table.title, table.about, *rows, table.note])]
    warnings = [f"Warning: {warning}" for warning in shown["warnings"]]
    return "\n".join([*lines, *[""] * bool(warnings), *warnings])

"""A release's data card: Markdown filled in from what was done, under the header that Hugging Face reads."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

import yaml

from annotator import estimates
from annotator.agreement import layout
from annotator.releases import licences
from annotator.releases.names import MASK
from annotator.releases.splits import FOR_THE_REST
from annotator.releases.tables import Tables
from annotator.schemas import Question, Type
from counterscope.core.formats import counted, joined, language

Summary = Mapping[str, Any]
WARNING = (
    "Content warning: this data set was made to study online hate. Its texts may be offensive and "
    "distressing. Do not use it to produce or spread hate."
)
WHO = {
    "person": ("person,people", "who labelled in Counterscope"),
    "imported": (
        "imported rater",
        "whose answers came from a file, so who or what they were is not on record",
    ),
    "simulated": ("simulated rater", "whose answers a program made up"),
}
FILES = {
    "`data/gold/`, `data/votes/`": "The two tables in Parquet, a file for each split",
    "`gold.csv`, `votes.csv`": "The same in CSV, with several values joined by `\\|`. Read it as text.",
    "`schema.yaml`, `guidelines/`": "The questions, and the guidelines by version and language",
    "`agreement/`": "The whole agreement report",
    "`croissant.json`, `release.json`": "Croissant metadata, and this card's numbers",
    "`SHA256SUMS`": "Checksums: `sha256sum -c SHA256SUMS`",
}


def _plain(text: object) -> str:
    """A user's text, so that Markdown shows it as typed."""
    return re.sub(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(str(text).split()))


def _table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Sequence[object]) -> str:
        return "| " + " | ".join(f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in cells) + " |"

    return "\n".join([line(columns), "|" + "---|" * len(columns), *map(line, rows)])


def who_labelled(summary: Summary) -> str:
    parts = [
        f"{counted(one['answers'], 'answer')} from {counted(one['raters'], WHO[one['kind']][0])}, "
        + WHO[one["kind"]][1]
        for one in summary["raters"]
    ]
    return f"The labels rest on {joined(parts, '; ')}."


def text(
    summary: Summary, report: layout.Report, tables: Tables, paths: Mapping[str, Mapping[str, str]]
) -> str:
    simulated = sum(one["answers"] for one in summary["raters"] if one["kind"] == "simulated")
    how_many = "All" if simulated == summary["answers"] else f"{simulated:,} of the {summary['answers']:,}"
    folder = summary["folder"]
    parts = [
        f"---\n{_header(summary, paths)}---",
        f"# {_plain(summary['title'])}, {_plain(summary['name'])}",
        f"> {WARNING}",
        *[f"> **{how_many} answers are simulated.** No person gave them."] * bool(simulated),
        summary["description"],
        f"It holds {counted(summary['items'], 'item')} in {joined(map(language, summary['languages']))}, "
        f"with their gold labels and the {counted(summary['answers'], 'answer')} behind them, as of "
        f"{summary['made_at'][:10]}.",
        f'```python\nfrom datasets import load_dataset\n\ngold = load_dataset("{folder}")\n'
        f'votes = load_dataset("{folder}", "votes")\n```',
        *("## Licence", _plain(summary["licence"])),
        *[f"Made by {_plain(summary['creator'])}"] * bool(summary["creator"]),
        *("## Splits", *_splits(summary)),
        *("## How it was labelled", *_labelling(summary, tables)),
        *("## Labels", *(part for question in tables.questions for part in _question(question, tables))),
        *("## Agreement", *_agreement(summary, report)),
        *("## Limits", "\n".join(f"- {limit}" for limit in _limits(summary, report))),
        *("## Privacy", _privacy(summary, tables)),
        *("## Files", _table(["File", "Holds"], FILES.items())),
    ]
    for table, columns in tables.columns.items():
        parts.append(_table([f"Column of `{table}`", "Holds"], ([_plain(c.name), c.about] for c in columns)))
    return "\n\n".join([*parts, f"Made with {summary['made_with']}."]) + "\n"


def _header(summary: Summary, paths: Mapping[str, Mapping[str, str]]) -> str:
    simulated = any(one["kind"] == "simulated" for one in summary["raters"])
    header = {
        "pretty_name": " ".join(f"{summary['title']}, {summary['name']}".split()),
        "license": licences.identifier(summary["licence"]),
        "language": summary["languages"],
        "task_categories": ["text-classification"],
        "tags": ["hate-speech", "not-for-all-audiences", *["synthetic"] * simulated],
        "configs": [
            {"config_name": table}
            | ({"default": True} if table == "gold" else {})
            | {"data_files": [{"split": split, "path": path} for split, path in files.items()]}
            for table, files in paths.items()
        ],
    }
    return yaml.safe_dump(header, sort_keys=False)


def _splits(summary: Summary) -> Iterator[str]:
    codes, facts = summary["languages"], summary["splitting"]
    rows = (
        [_plain(one["name"]), one["items"], *map(one["languages"].get, codes)] for one in summary["splits"]
    )
    yield _table(["Split", "Items", *map(language, codes)], rows)
    by_id = " (or, without one, an id)" * (facts["method"] == "seeded")
    said = [
        f"Items that share a `parallel_id`{by_id}, a thread, or a text apart from case, "
        "spacing and final punctuation, are in one split, as are any that a chain of such links joins. "
        f"That makes {counted(facts['groups'], 'group')}."
    ]
    if facts["method"] == "seeded":
        shares = joined(f"{share:g}% for {_plain(name)}" for name, share in facts["shares"])
        said.append(f"They were dealt out at random with the seed {facts['seed']}, aiming at {shares}.")
        if facts["had_own"]:
            said.append(
                "**This replaces the splits that the items came with**, which are in `original_split`."
            )
    else:
        said.append("The splits are those that the items came with.")
        if facts["moved"]:
            said.append(
                f"**Moved to a larger split, to be with the rest of their group: "
                f"{counted(facts['moved'], 'item')}.** `original_split` says where each was."
            )
        if without := summary["items"] - facts["had_own"]:
            said.append(
                f"With no split of their own, and put with their group or else in {FOR_THE_REST}: "
                f"{counted(without, 'item')}."
            )
    yield " ".join(said)


def _labelling(summary: Summary, tables: Tables) -> Iterator[str]:
    tally, schema = tables.tally, summary["schema"]
    each = joined(f"{len(tally.raters[code]):,} in {language(code)}" for code in summary["languages"])
    yield who_labelled(summary) + f" The raters number {each}." * (len(summary["languages"]) > 1)
    versions = joined(
        f"version {n} ({counted(tally.guidelines[n], 'answer')})" for n in summary["guidelines"]
    )
    imported = tables.plan.round.imported
    how = "was imported from a file, and counts on" if imported else "asked for"
    said = (
        f"The round “{_plain(summary['round'])}” {how} {counted(summary['overlap'], 'answer')} to each item, "
        f"on the schema {_plain(schema['name'])}, version {schema['version']}. "
    )
    if written := {PurePosixPath(path).stem for path in tables.plan.texts if path.endswith(".md")}:
        said += f"The project's guidelines were at {versions}."
        if imported or any(one["kind"] == "imported" for one in summary["raters"]):
            said += " Imported answers may have been given under others."
        if lacking := [language(code) for code in summary["languages"] if code not in written]:
            said += f" They were not written in {joined(lacking)}."
    else:
        said += "The project has no written guidelines."
    yield said
    fitted = [summary["gold_rule"]] if summary["gold_rule"] in estimates.MODELS else []
    if fitted:
        yield estimates.rule_sentences(tables.plan.round)[0]
    elif summary["overlap"] == 1 and not tally.with_several:
        yield "An item's one answer is its gold, which its source calls unanimous."
    else:
        yield (
            "A label is gold if more than half of the raters who were asked chose it, and at least two. "
            "Where that settles nothing, it is pending until an adjudicator decides."
        )
        if summary["overlap"] == 1:
            yield (
                f"That is for the {counted(tally.with_several, 'item')} with several answers. Elsewhere an "
                "item's one answer is its gold, which its source calls unanimous."
            )
    sources = ("unanimous", "majority", *fitted, "adjudicated", "pending", "")
    rows = ([q.name, *(tally.sources[q.name][one] for one in sources)] for q in tables.questions)
    yield _table(["Question", *(one.capitalize() or "Does not apply" for one in sources)], rows)


def _question(question: Question, tables: Tables) -> Iterator[str]:
    def worded(text: str) -> str:
        return _plain(tables.plan.screen(text, "the schema"))

    kind = {Type.CHOICE: "One choice", Type.MULTI: "Several choices"}.get(question.type, "A text")
    if question.type == Type.SCALE:
        centre = "mean" if question.gold == "mean" else "median"
        kind = f"A scale from {question.points[0]} to {question.points[-1]}, whose gold is the {centre}"
    if question.parent:
        kind += f", asked when `{question.parent}` is {' or '.join(map(_plain, question.parent_values))}"
    yield f"**`{question.name}`**: {worded(question.label['en'])} ({kind[0].lower()}{kind[1:]})"
    if question.options:
        counts = tables.tally.labels[question.name]
        rows = ([_plain(one.value), worded(one.label["en"]), counts[one.value]] for one in question.options)
        yield _table(["Value", "Wording", "Items"], rows)


def _agreement(summary: Summary, report: layout.Report) -> Iterator[str]:
    grid = layout.alpha_grid("agreement", "", report["results"])
    if not grid.lines:
        yield "The schema has only free texts, on which agreement is not measured."
        return
    whole = " It is of the whole round, with the items that are left out here." * bool(
        summary["pending_left_out"]
    )
    yield layout.METHOD + whole
    yield _table([*grid.columns, "Reading"], ([*map(_plain, line.cells), line.tag] for line in grid.lines))
    yield from map(_plain, grid.notes)


def _limits(summary: Summary, report: layout.Report) -> Iterator[str]:
    findings = {
        "pending_kept": "With a label still pending, which is empty and has the source `pending`: {}.",
        "pending_left_out": (
            "Left out because a label was still pending: {}. Raters disagreed on such items, or had not "
            "finished them, so the rest may be easier than the whole."
        ),
        "outside_round": "In the project but not in this round, and so not here: {}.",
        "stale": "With a label that was settled before its text or votes changed (see `stale`): {}.",
        "rewritten": "With a text that was rewritten in validation: {}.",
        "without_text": (
            "With a placeholder for a text, as only their answers were imported: {}. Duplicates among them "
            "could not be found, and may be in different splits."
        ),
    }
    yield from (said.format(counted(summary[key], "item")) for key, said in findings.items() if summary[key])
    if summary["round_status"] != "closed":
        yield "The round had not been closed, so a later release may differ."
    if weak := [one for one in report["results"] if one["reading"] == "unreliable"]:
        where = ", ".join(f"`{one['question']}` in {language(one['language'])}" for one in weak)
        yield f"Agreement is too low to rely on (α under 0.667) for {where}."
    yield from (f"In the whole round: {note[0].lower()}{note[1:]}" for note in report["notes"])
    yield "Other raters might label otherwise. The votes show where these ones differed."


def _privacy(summary: Summary, tables: Tables) -> str:
    remarks = [
        f"`{one.name}`" for one in tables.plan.round.schema.parsed.questions if one not in tables.questions
    ]
    return (
        "Raters appear under random pseudonyms. Their comments, flags and times are not published, nor who "
        "adjudicated and why."
        + f" Neither are the answers to {joined(remarks)}." * bool(remarks)
        + f" Names of the team in its own texts are replaced by {MASK}." * summary["names_masked"]
        + " The messages are as the project holds them, and may name or quote real people."
    )

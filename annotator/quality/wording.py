"""The sentence at the top of each page, which says what needs attention."""

from collections.abc import Sequence
from typing import Any

from annotator.models import QualityReport, RaterQuality, Round
from annotator.quality import stored
from annotator.schemas import Schema
from counterscope.core.formats import counted, figure, joined
from counterscope.measures import suspects
from counterscope.measures.result import TENTATIVE, reading_of

Data = dict[str, Any]
MOST_NAMED = 4
NO_TIMES = "Imported answers have no times, so neither time for an item nor drift can be shown for them."
TOO_LITTLE = (
    f"That takes {suspects.FEWEST_ANSWERS} shared items, and two colleagues who are not flagged: between two "
    "people, nothing shows whose the difference is."
)


def concern(flags: Sequence[Data], schema: Schema) -> str:
    """Completes a sentence that begins with the rater's name; empty without flags."""

    def questions(kind: str) -> list[str]:
        return [
            name for name in schema.names if any((f["kind"], f["question"]) == (kind, name) for f in flags)
        ]

    said = []
    if names := questions(suspects.DISAGREES):
        said.append(f"disagrees with the others far more than they do among themselves (on {joined(names)})")
    for flag in (flag for flag in flags if flag["kind"] == suspects.LEANS):
        name, size, up = flag["question"], abs(flag["effect"]), flag["effect"] > 0
        if flag["label"] is None:
            said.append(f"rates {name} {size:.1f} points {'higher' if up else 'lower'} than the others")
        else:
            label = schema[name].wording_of(flag["label"])
            said.append(
                f"chooses “{label}” {'more' if up else 'less'} often than the others "
                f"(on {name}, by {100 * size:.0f} percentage points)"
            )
    if names := questions(suspects.DRIFTS):
        said.append(f"agrees less in the later half of their work (on {joined(names)})")
    return joined(said) if said else ""


def of_raters(report: QualityReport, schema: Schema) -> str:
    raters, tested, flagged = (report.content[key] for key in ("raters", "tested", "flagged"))
    if not raters:
        return "Nobody has answered yet."
    if not tested:
        return f"No rater can be judged yet. {TOO_LITTLE}"
    untested = f" {counted(raters - tested, 'rater')} could not be judged yet." * (tested < raters)
    if not flagged:
        return (
            f"None of the {counted(tested, 'rater')} stands out from the others on the same items.{untested}"
        )
    named = stored.raters_of(report).filter(flagged=True)[:MOST_NAMED]
    each = "".join(f"\n{row.rater.name} {concern(row.summary['flags'], schema)}." for row in named)
    more = f"\nThe table has {flagged - MOST_NAMED:,} more." * (flagged > MOST_NAMED)
    need = "needs" if flagged == 1 else "need"
    return f"{flagged:,} of {counted(raters, 'rater')} {need} attention.{untested}{each}{more}"


def of_rater(row: RaterQuality, schema: Schema) -> str:
    if row.flagged:
        return f"{row.rater.name} {concern(row.summary['flags'], schema)}."
    if row.summary["tested"]:
        return f"{row.rater.name} does not stand out from the others on the same items."
    return f"{row.rater.name} cannot be judged yet. {TOO_LITTLE}"


def most_confused(question: Data, schema: Schema) -> str:
    labels, pairs = question["confusion"]["labels"], question["confusion"]["pairs"]
    cells = [(pairs[a][b], a, b) for a in range(len(labels)) for b in range(a + 1, len(labels))]
    times, a, b = max(cells, default=(0, 0, 0))
    worded = schema[question["question"]].wording_of
    return f"“{worded(labels[a])}” and “{worded(labels[b])}”" if times else ""


def weak_questions(report: QualityReport) -> list[Data]:
    known = [one for one in report.content["questions"] if one["alpha"] is not None]
    return sorted(
        (one for one in known if reading_of(one["alpha"]) == "unreliable"), key=lambda one: one["alpha"]
    )


def of_questions(report: QualityReport, schema: Schema) -> str:
    if all(one["alpha"] is None for one in report.content["questions"]):
        return "Agreement is undefined on every question so far. Each says why below."
    if not (weak := weak_questions(report)):
        return f"No question needs attention: α is at least {TENTATIVE} wherever it is defined."
    names = joined(f"{one['question']} ({figure(one['alpha'], 2)})" for one in weak)
    confused = most_confused(weak[0], schema)
    advice = f" On {weak[0]['question']}, raters split most often between {confused}." * bool(confused)
    return f"α is below {TENTATIVE} on {names}.{advice}"


def of_aggregators(report: QualityReport) -> str:
    said = []
    for method in (Round.Rule.DAWID_SKENE, Round.Rule.MACE):
        rows = [one for one in report.content["aggregators"] if one["method"] == method and not one["note"]]
        differs, settles, items = (sum(one[key] for one in rows) for key in ("differs", "settles", "items"))
        if rows:
            said.append(
                f"{method.label} differs from the majority on {differs:,} of {counted(items, 'question')} "
                f"asked, and settles {settles:,} with no majority."
            )
    notes = [one["note"] for one in report.content["aggregators"]]
    return " ".join(said or notes[:1]) or "Dawid–Skene and MACE need a question with choices about the item."


def of_translations(report: QualityReport, round: Round) -> str:
    rows = report.content["translations"]
    if not round.makes_gold:
        return f"A {round.kind} round has no gold to compare."
    if not any(one["compared"] for one in rows):
        return "Nothing to compare: no items that share a parallel_id have gold in two languages here."
    differing = [
        f"{one['differ']:,} of {one['compared']:,} on {one['question']}" for one in rows if one["differ"]
    ]
    if not differing:
        return "All translations with settled gold have the same in every language."
    return f"Messages whose gold differs between languages: {joined(differing)}. Check the translation first."

"""Classifiers' figures as tables and sentences, for pages, commands and the report alike."""

from collections.abc import Iterator, Sequence

from annotator.classifiers import frozen, labelled
from annotator.classifiers.results import Row
from annotator.models.classifiers import Classifier
from counterscope.core.charts import interval_chart
from counterscope.core.formats import counted, figure, interval, joined, language, p_value, percent
from counterscope.core.grids import Grid, Line, footnoted, footnotes
from counterscope.tables.table import listed

# Under so many test items, a label's F1 says little.
FEW = 10
LEVEL = 0.05
LEFT_OUT = {
    labelled.PENDING: "pending",
    labelled.STALE: "with stale gold",
    frozen.OTHER_LABEL: "with another label",
    frozen.RETIRED: "with a label that the question no longer has",
}
CONTEXTS = {"before": "the turns before it", "root": "the thread’s root"}


def reads(classifier: Classifier) -> str:
    more = [CONTEXTS.get(classifier.context), classifier.given and f"the gold of {classifier.given}"]
    return joined(["the message", *filter(None, more)])


def tested_by(classifier: Classifier) -> str:
    return f"{classifier.folds}-fold cross-validation" if classifier.folds else "a 70/10/20 split"


def facts(classifier: Classifier) -> dict[str, str]:
    """By heading. Until its gold is frozen there are few."""
    known, labels = classifier.facts, classifier.labels
    found = {
        "Model": classifier.how.title,
        "Reads": reads(classifier).capitalize(),
        "Language": language(classifier.language),
        "Tested by": f"{tested_by(classifier).capitalize()}, with seed {classifier.how.seed}",
    }
    if not known:
        return found
    shares = ", ".join(f"{label} {known['counts'][label]:,}" for label in labels)
    found["Gold"] = f"{counted(known['examples'], 'item')}: {shares}"
    found["Rounds"] = listed(known["rounds"])
    if left_out := [f"{number:,} {LEFT_OUT[reason]}" for reason, number in known["left_out"].items()]:
        found["Left out"] = joined(left_out)
    if classifier.folds:
        found["Tested by"] += ". Each item is tested once; the model that is kept is trained on all the gold."
    else:
        found["Tested by"] += ": {train:,} to train, {dev:,} to tune and {test:,} to test".format(
            **known["sizes"]
        )
    if known["groups"] < known["examples"]:
        found["Kept together"] = (
            f"{counted(known['groups'], 'group')} of threads, translations or duplicates; the largest has "
            f"{counted(known['largest_group'], 'item')}"
        )
    if classifier.context in CONTEXTS:
        found["Reads"] += f"; {known['with_context']:,} of the items have a context"
    if classifier.given:
        found["Reads"] += f"; {known['with_given']:,} of the items have that gold"
    return found


def cautions(classifier: Classifier) -> Iterator[str]:
    """What a reader of a ready classifier's scores must know."""
    known, scores = classifier.facts, classifier.scores
    if known["simulated"]:
        yield "Some of its gold comes from simulated answers."
    if scores["macro_f1"] <= scores["baseline_macro_f1"]:
        yield "It does no better than the majority baseline. It needs more gold, or another model."
    if few := [one["label"] for one in scores["classes"] if one["support"] < FEW]:
        advice = "" if classifier.folds else " Cross-validation would test every item."
        yield f"Fewer than {FEW} test items have {joined(few)}, so F1 is rough there.{advice}"
    if known["largest_group"] > max(FEW, known["examples"] / 5):
        yield (
            f"One group of threads and duplicates holds {known['largest_group']:,} of the "
            f"{known['examples']:,} items, so the test items may be unlike the rest."
        )
    if known["suggested"]:
        yield (
            f"Annotators could see a model’s suggestions in {listed(known['suggested'])}. That can pull gold "
            "toward a model’s labels, and flatter its scores."
        )
    if classifier.given:
        yield (
            f"It was tested with the gold of {classifier.given} as input. Without that, as on unlabelled "
            f"items, its macro F1 is {figure(scores['unaided_macro_f1'])}."
        )
    yield from known["model"].get("notes", ())


def gold_change(today: Row | None) -> str:
    if not today or not today["changed"]:
        return ""
    if today["then"] == today["now"]:
        return "Some labels or texts have changed since it was trained."
    return (
        f"Its question had gold on {counted(today['then'], 'item')} then, and has it on {today['now']:,} now."
    )


def classes_grid(scores: Row) -> Grid:
    lines = [
        Line(
            [
                one["label"],
                *(figure(one[name]) for name in ("f1", "baseline_f1", "precision", "recall")),
                f"{one['support']:,}",
            ]
        )
        for one in scores["classes"]
    ]
    means = figure(scores["macro_f1"]), figure(scores["baseline_macro_f1"])
    lines.append(Line(["Macro average", *means, "", "", f"{scores['n']:,}"]))
    columns = ["Label", "F1", "Baseline F1", "Precision", "Recall", "Test items"]
    about = f"The baseline always says {scores['majority']}, the commonest label in training."
    notes = [scores["note"]] if scores["note"] else []
    return Grid("classes", "Each label", columns, 1, lines, about, notes, grouped=0)


def confusion_grid(key: str, title: str, scores: Row) -> Grid:
    lines = [
        Line([label, *(f"{number:,}" for number in row)])
        for label, row in zip(scores["labels"], scores["confusion"], strict=True)
    ]
    about = "A row for each gold label, and a column for each predicted one."
    return Grid(key, title, ["Gold", *scores["labels"]], 1, lines, about, grouped=0, detail=True)


def about_errors(gold: str | None) -> str:
    only = f"Only the items whose gold is {gold}. " if gold else ""
    return f"{only}The intervals take items to be independent, so they run narrow where many share a thread."


def errors_grid(key: str, title: str, errors: Row, *, drawn: bool = False) -> Grid:
    groups = errors["groups"]
    scored = any(one["macro_f1"] is not None for one in groups)
    lines = [
        Line(
            [
                one["value"],
                *(f"{one[name]:,}" for name in ("n", "errors")),
                percent(one["rate"]),
                " to ".join(map(percent, one["ci"])),
                *[figure(one["macro_f1"])] * scored,
            ],
            interval_chart(one["rate"], one["ci"], (0, 1)) if drawn else "",
        )
        for one in groups
    ]
    columns = [
        errors["heading"],
        "Test items",
        "Errors",
        "Error rate",
        "95% interval",
        *["Macro F1"] * scored,
    ]
    about = [about_errors(errors["gold"]), errors["note"]]
    pictures = ("0 to 100%",) if drawn else ()
    return Grid(key, title, columns, 1, lines, " ".join(filter(None, about)), grouped=0, drawn=pictures)


def verdict(test: Row) -> str:
    """By the p that allows for groups, which is McNemar's own where there are none."""
    p = p_value(test["grouped_p"])
    p = f"p < {p[1:]}" if p.startswith("<") else f"p = {p}"
    if test["grouped_p"] >= LEVEL:
        return f"These test items do not show that either is right more often ({p})."
    better, worse = ("first", "second") if test["only_first"] > test["only_second"] else ("second", "first")
    return f"“{test[better]}” is right more often than “{test[worse]}” ({p})."


def pair_grid(test: Row) -> Grid:
    lines = [
        Line(
            [
                test[side],
                figure(test[f"{side}_macro_f1"]),
                percent(test[f"{side}_accuracy"]),
                f"{test[f'only_{side}']:,}",
            ]
        )
        for side in ("first", "second")
    ]
    notes = [
        f"Both are right on {test['both']:,}, and both wrong on {test['neither']:,}. McNemar’s exact test "
        "weighs only the items on which one alone is right. It compares accuracy, not macro F1."
    ]
    if test["groups"] < test["n"]:
        notes.append(
            f"The items fall in {counted(test['groups'], 'group')} of threads, translations or duplicates, "
            f"and the p above allows for that. With items taken as independent, p is {p_value(test['p'])}."
        )
    title, columns = (
        f"On {counted(test['n'], 'test item')}",
        ["Classifier", "Macro F1", "Accuracy", "Only it is right"],
    )
    return Grid("pair", title, columns, 1, lines, notes=notes, grouped=0)


def pairs_grid(key: str, tests: Sequence[Row]) -> Grid:
    notes: dict[str, int] = {}
    ps = {"p": "p"} | ({"grouped_p": "p by group"} if any(one["groups"] < one["n"] for one in tests) else {})
    ps |= {"p_holm": "Holm’s p"} if len(tests) > 1 else {}
    lines = [
        Line(
            [
                one["first"],
                one["second"] + footnoted(notes, one["note"]),
                *(f"{one[name]:,}" for name in ("n", "only_first", "only_second")),
                *(p_value(one[name]) for name in ps),
            ]
        )
        for one in tests
    ]
    columns = ["First", "Second", "Items", "Only first right", "Only second right", *ps.values()]
    about = "McNemar’s exact test compares accuracy on the same items."
    if "grouped_p" in ps:
        about += " Some items share a thread or a text, so read the p by group."
    if "p_holm" in ps:
        about += " Holm’s correction covers the pairs that tell the same labels apart."
    return Grid(key, "McNemar’s test between classifiers", columns, 2, lines, about, footnotes(notes))


def headline(scores: Row) -> str:
    bounds = f" (95% interval {interval(scores['ci'])})" if scores["ci"] else ""
    return (
        f"Macro F1 is {figure(scores['macro_f1'])}{bounds} on {counted(scores['n'], 'test item')}. "
        f"The majority baseline’s is {figure(scores['baseline_macro_f1'])}."
    )

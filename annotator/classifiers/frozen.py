"""A classifier's examples and their split, as they were when its training began."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from annotator import threads
from annotator.classifiers import applying, files, labelled
from annotator.models import Assignment, Item, Rater
from annotator.models.classifiers import Classifier
from annotator.suggestions.choosing import answers_with_one
from counterscope.core.bulk import batches
from counterscope.core.formats import counted
from counterscope.core.snapshots import snapshot
from counterscope.errors import InputError
from counterscope.inference.classifiers.examples import Example
from counterscope.measures import splits

# The part whose model is kept. The folds are parts too, from 1.
KEPT = 0
DEV_SHARE = 0.1
OTHER_LABEL, RETIRED = "other_label", "retired"


@dataclass(frozen=True)
class Frozen:
    """The first four hold a value for each example. `parts` holds places in them."""

    items: list[int]
    labels: list[str]
    groups: list[int]
    digests: list[str]
    parts: list[splits.Split]


def read(classifier: Classifier) -> Frozen:
    saved = files.read_examples(classifier, files.SPLIT)
    return Frozen(**saved | {"parts": [splits.Split(**part) for part in saved["parts"]]})


def examples(classifier: Classifier) -> list[Example]:
    """They are there only until it is ready."""
    return [Example(*fields) for fields in files.read_examples(classifier, files.TEXTS)]


def learnt_from(classifier: Classifier) -> set[int]:
    """The ids of the items that the kept model was trained or tuned on."""
    frozen = read(classifier)
    return {frozen.items[place] for place in frozen.parts[KEPT].train + frozen.parts[KEPT].dev}


def freeze(classifier: Classifier) -> dict[str, Any]:
    """Store today's gold in its files, and return the fields for the caller to save."""
    project = classifier.project
    with snapshot():
        gold = labelled.settled(project, classifier.question, classifier.option, classifier.language)
        given = labelled.inputs(project, classifier.given)
        label_of = _labels(classifier, gold)
        items = _items(list(label_of))
        contexts: dict[int, str] = {}
        for batch in batches(items):
            contexts |= applying.contexts_of(classifier, batch)
        origin = _origin(classifier)
    labels = [label_of[item.pk] for item in items]
    texts = [(item.text, contexts.get(item.pk, ""), given.get(item.pk, "")) for item in items]
    counts = Counter(labels)
    facts: dict[str, Any] = origin | {
        "examples": len(items),
        "counts": dict(counts),
        "left_out": dict(gold.left_out),
        "with_context": sum(bool(context) for _, context, _ in texts),
        "with_given": sum(bool(value) for _, _, value in texts),
        "gold": labelled.state_of(gold, given),
    }
    _check_enough(classifier, facts)
    groups = groups_of(items)
    parts = _parts(classifier, labels, groups)
    facts |= {
        "groups": len(set(groups)),
        "largest_group": max(Counter(groups).values()),
        "sizes": {name: len(places) for name, places in asdict(parts[KEPT]).items()},
    }
    split = {
        "items": [item.pk for item in items],
        "labels": labels,
        "groups": groups,
        "digests": [item.text_digest for item in items],
        "parts": [vars(part) for part in parts],
    }
    return {
        "frozen": files.save_examples(classifier, split, texts),
        "labels": [label for label in classifier.asked.domain if label in counts],
        "facts": facts,
    }


def _labels(classifier: Classifier, gold: labelled.Settled) -> dict[int, str]:
    """By item id. Those that it does not learn are added to `gold.left_out`."""
    offered, found = classifier.asked.domain, {}
    for item, value in gold.values.items():
        label = classifier.label_for(value)
        if label is None or label not in offered:
            gold.left_out[RETIRED] += 1
        elif classifier.only and label not in classifier.only:
            gold.left_out[OTHER_LABEL] += 1
        else:
            found[item] = label
    return found


def _items(ids: list[int]) -> list[Item]:
    """In an order that neither the database nor the order of imports changes."""
    rows = Item.objects.only("key", "parallel_id", *threads.FIELDS)
    found = [item for batch in batches(ids) for item in rows.filter(pk__in=batch)]
    return sorted(found, key=lambda item: (item.key, item.language))


def _origin(classifier: Classifier) -> dict[str, Any]:
    rounds = labelled.rounds_asking(classifier.project, classifier.question, classifier.option)
    simulated = list(classifier.project.raters.filter(kind=Rater.Kind.SIMULATED))
    return {
        "rounds": [round.name for round in rounds],
        "suggested": [round.name for round in rounds if answers_with_one(round).exists()],
        "simulated": Assignment.objects.filter(round__in=rounds, rater__in=simulated).exists(),
    }


def groups_of(items: Sequence[Item]) -> list[int]:
    """The same number for items of one thread, for translations, and for duplicate texts.

    Items with one `context` count as a thread, with the message that has that text. A context that most
    items of a language share is a description of the data, and joins nothing.
    """
    texts = [splits.text_key(item.text) for item in items]
    contexts = [(item.language, splits.text_key(item.context)) for item in items]
    shared, sizes = Counter(contexts), Counter(item.language for item in items)
    roots = [text if shared[code, text] <= max(1, sizes[code] // 2) else "" for code, text in contexts]
    ties = ([getattr(item, name) for item in items] for name in ("thread", "key", "parallel_id"))
    # Each item is two rows, its text and its context, so that a chain of contexts is one group.
    both = splits.join_groups(texts + roots, [*range(len(items))] * 2, *(tie * 2 for tie in ties))
    return both[: len(items)]


def _check_enough(classifier: Classifier, facts: dict[str, Any]) -> None:
    counts, waiting = facts["counts"], facts["left_out"].get(labelled.PENDING, 0)
    if len(counts) < 2:
        found = f"all its gold is {next(iter(counts))}" if counts else "it has no gold yet"
        advice = f", or adjudicate the {counted(waiting, 'item')} still pending" if waiting else ""
        raise InputError(
            f"A classifier for “{classifier.learns}” needs gold of at least two labels, and {found}. "
            f"Label more items in a main round{advice}.",
            code="too_few_labels",
            field="question",
        )
    if classifier.context != Classifier.Context.NONE and not facts["with_context"]:
        raise InputError(
            "None of the labelled items has a context or an earlier turn. Import them with their threads, "
            "or train on the message alone.",
            field="context",
        )
    if classifier.given and not facts["with_given"]:
        raise InputError(
            f"None of the labelled items has gold for “{classifier.given}”. Label them, or leave it out.",
            field="given",
        )


def _parts(classifier: Classifier, labels: list[str], groups: list[int]) -> list[splits.Split]:
    """The test items depend on the gold, the folds and the seed, and never on the model or its inputs."""
    recipe = classifier.how
    if classifier.folds:
        # A network needs examples to stop on. A linear model calibrates on folds of its own.
        share = 0.0 if recipe.kind == "linear" else DEV_SHARE
        parts = splits.stratified_folds(
            labels, groups, folds=classifier.folds, dev_share=share, seed=recipe.seed
        )
        parts.insert(KEPT, _on_all(labels, groups, share, recipe.seed))
    else:
        parts = [splits.stratified_split(labels, groups, seed=recipe.seed)]
    if any(len({labels[place] for place in part.train}) < 2 for part in parts):
        raise InputError(
            "Once the test items are set aside, only one label is left to learn from. Threads, translations "
            "and duplicates stay together. Label more items of the rarer labels.",
            code="too_few_labels",
            field="question",
        )
    return parts


def _on_all(labels: list[str], groups: list[int], dev_share: float, seed: int) -> splits.Split:
    if dev_share:
        try:
            held = splits.stratified_split(labels, groups, shares=(1 - dev_share, 0, dev_share), seed=seed)
            return splits.Split(held.train, held.test, [])
        except InputError:  # too few groups to spare one
            pass
    return splits.Split(list(range(len(labels))), [], [])

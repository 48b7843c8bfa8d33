"""People's labels on people's replies, against a classifier's labels on generated ones."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from annotator import group_tests, grouping, item_fields
from annotator.classifiers import lookup
from annotator.grouping import ALL, Row
from annotator.model_labels import MARK
from annotator.models import Item
from annotator.models.classifiers import Classifier
from annotator.schemas import Question, Type
from counterscope.core.bulk import Tick, batches
from counterscope.core.formats import counted, joined
from counterscope.core.grids import Grid
from counterscope.core.models import Project
from counterscope.core.svg import Drawing
from counterscope.errors import InputError
from counterscope.measures.result import sentences
from evaluation.breakdowns import charts, crosstabs, selection
from evaluation.breakdowns.options import Options
from generation.audits import replies as reply_labels
from generation.fields import setting_of
from generation.outputs import current_outputs, stale_ids

HUMAN = "Human"
CAUTION = (
    "Human replies have people’s gold, and generated ones a classifier’s labels, so a difference may be the "
    "classifier’s error. Audit a sample of its labels before you rely on one."
)
ABOUT_TESTS = f"{crosstabs.ABOUT_TESTS} It runs low where one side has far fewer replies than the other."

# By item id: the field's value and the id of the message that is answered, if that passes the filter.
Answered = dict[int, tuple[str, int | None]]


class Seen(NamedTuple):
    """A reply. `value` is the field's, `item` gives its cluster, and `message` is what it answers."""

    source: str
    label: str
    value: str
    item: int
    message: int | None


def classifier_of(project: Project, question: Question, name: str) -> Classifier:
    """The one that is named, or else the latest to have labelled replies."""
    if question.type != Type.CHOICE:
        raise InputError(f"Classifiers learn single choices, and {question.name} is none.", field="question")
    labellers = reply_labels.labellers(project, question.name)
    found = labellers.filter(pk=lookup.named(project, name).pk).first() if name else labellers.first()
    if found is None:
        who = f"“{name}” has not" if name else "No classifier has"
        raise InputError(
            f"{who} labelled generated replies on {question.name}, so they cannot be compared with human "
            "ones yet. Train one on all its labels, then have it label the replies under Model labels.",
            field="classifier" if name else "question",
        )
    return found


class _Reading:
    def __init__(self, project: Project, options: Options, by: str) -> None:
        self.project, self.by = project, by
        self.messages = selection.Filter(project, options.where)
        self.replies = selection.Filter(project, options.reply_where, "reply_where")
        self.clusters = grouping.Clusters(across_languages=True)
        self.languages: set[str] = set()
        self.unlabelled = self.stale = 0
        # Then an output hangs on the human reply, and answers what that answers.
        self.on_replies = setting_of(project).item == "reply"

    def generated(self, classifier: Classifier) -> list[Seen]:
        seen = []
        for batch in batches(current_outputs(self.project).defer("prompt").order_by("item", "pk")):
            ids = sorted({output.item_id for output in batch})
            items = {item.pk: item for some in selection.read(ids) for item in some}
            answered = (self._answered if self.on_replies else self._kept)(list(items.values()))
            labels, stale = reply_labels.labels_of(classifier, batch), stale_ids(self.project, batch)
            for one in (output for output in batch if output.item_id in answered):
                if one.pk in stale:
                    self.stale += 1
                elif one.pk not in labels:
                    self.unlabelled += 1
                else:
                    source, (value, message) = f"{one.model}, {one.condition} ({MARK})", answered[one.item_id]
                    self.languages.add(items[one.item_id].language)
                    seen.append(Seen(source, labels[one.pk], value, one.item_id, message))
        return seen

    def human(self, golden: selection.Golden, question: Question, tick: Tick) -> list[Seen]:
        """Only those in the languages of the generated ones."""
        seen = []
        for batch in selection.read(golden.ids([question]), tick):
            items = self._replies_among([item for item in batch if item.language in self.languages])
            answered = self._answered(items)
            labels = golden.of([item for item in items if item.pk in answered], question)
            seen += [Seen(HUMAN, label, answered[pk][0], pk, answered[pk][1]) for pk, label in labels.items()]
        return seen

    def _kept(self, messages: Iterable[Item]) -> Answered:
        kept = self.messages.keep(messages)
        for item in kept:
            self.clusters.add(item)
        return {pk: (value, pk) for pk, value in selection.group_values(self.project, kept, self.by).items()}

    def _answered(self, replies: list[Item]) -> Answered:
        parents = item_fields.answered(self.project, replies)
        kept = self._kept(set(parents.values()))
        found = {pk: kept[parent.pk] for pk, parent in parents.items() if parent.pk in kept}
        for item in (item for item in replies if item.pk in found):
            self.clusters.add(item)
        # A reply whose message is not an item speaks for it, in all but its gold.
        if not any(item_fields.GOLD in name for name in self.messages.wanted):
            for pk, (value, _) in self._kept(item for item in replies if item.pk not in parents).items():
                found[pk] = "" if item_fields.GOLD in self.by else value, pk if self.on_replies else None
        return found

    def _replies_among(self, items: list[Item]) -> list[Item]:
        if self.replies:
            return self.replies.keep(items)
        places = item_fields.values_of(self.project, items, "place")
        return [item for item in items if places[item.pk] == "reply"]


def compute(project: Project, options: Options, tick: Tick) -> Row:
    golden, (by, heading) = selection.Golden(project, options.round), selection.field_of(project, options.by)
    question, reading = golden.question(options.question), _Reading(project, options, by)
    classifier = classifier_of(project, question, options.classifier)
    if not (generated := reading.generated(classifier)):
        raise reading.messages.nothing(
            f"“{classifier}” has labelled none of these replies that are in force."
        )
    if not (human := reading.human(golden, question, tick)):
        lacking = f"No human reply in the generated ones’ languages has gold on {question.name} yet."
        raise reading.replies.nothing(lacking)
    shared = {one.message for one in generated} & {one.message for one in human}
    matched, every = sum(one.message in shared for one in human), len(human)
    if options.matched:
        human, generated = ([one for one in side if one.message in shared] for side in (human, generated))
        if not shared:
            raise InputError(
                "No message has both a human and a generated reply with labels.", field="matched"
            )
    seen, models = [*human, *generated], sorted({one.source for one in generated})
    labels = crosstabs.in_order((one.label for one in seen), question.domain)
    groups = grouping.groups_of((one.value for one in seen), item_fields.order_of(project, by))
    parts: dict[str, list[tuple[str, str, Hashable]]] = defaultdict(list)
    for one in seen:
        parts[groups.of[one.value]].append((one.source, one.label, reading.clusters.of(one.item)))
    whole = [(ALL, [one for part in parts.values() for one in part])] * bool(by)
    shares, tests = [], []
    for name, part in [*whole, *((group, parts[group]) for group in groups.shown)]:
        rows = crosstabs.rows_of((one[:2] for one in part), [HUMAN, *models], labels)
        shares += [{"part": name, "source": row.pop("group")} | row for row in rows]
        for model in models if name not in groups.apart else ():
            pair = [one for one in part if one[0] in (HUMAN, model)]
            if len({one[0] for one in pair}) > 1:
                tests.append({"part": name, "source": model} | group_tests.tested(pair))
    unknown = [label for label in labels if label not in classifier.labels]
    notes = [
        f"Generated replies are {MARK}, by “{classifier}”. {CAUTION}",
        f"Human replies whose message also has a generated one: {matched:,} of {every:,}.",
        "Only the messages that have both count." * options.matched,
        f"Left out: {counted(reading.unlabelled, 'reply,replies')} with no label." * bool(reading.unlabelled),
        f"Left out: {counted(reading.stale, 'stale reply,stale replies')}." * bool(reading.stale),
        f"The classifier never gives {joined(unknown)}, as it had no gold of that to learn." * bool(unknown),
        f"The groups are those of the message answered. {groups.note or ''}".strip() * bool(by),
    ]
    filters = reading.messages.said("messages"), reading.replies.said("human replies")
    return {
        "title": options.title
        or f"Human and generated replies: {question.name}" + item_fields.by_words(heading),
        "heading": heading,
        "classifier": str(classifier),
        "about": sentences(golden.said(), *filters, *notes),
        "tables": {"shares": shares, "tests": group_tests.corrected(tests)},
        "methods": [
            f"Human replies’ gold on {question.name} was compared with generated replies that were {MARK} by "
            f"the classifier “{classifier}”, for each model and condition.",
            group_tests.METHOD,
        ],
    }


def blocks(key: str, result: Row) -> list[Grid | Drawing]:
    title, rows = result["title"], result["tables"]["shares"]
    part = {"part": result["heading"]} if result["heading"] else {}
    whole = [row | {"group": row["source"]} for row in rows if row["part"] == ALL]
    asked, names = "Do generated replies differ from human ones?", part | {"source": "Human replies against"}
    return [
        crosstabs.shares_grid(key, title, rows, part | {"source": "Replies"}, result["about"]),
        *charts.shares(f"{key}-chart", title, whole),
        group_tests.tests_grid(f"{key}-tests", asked, result["tables"]["tests"], names, ABOUT_TESTS),
    ]

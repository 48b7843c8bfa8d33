"""What a ready classifier got right and wrong, on items that it had not seen."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from itertools import chain
from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse

from annotator import counts, grouping, item_fields, model_labels
from annotator.classifiers import labelled
from annotator.counts import Counts
from annotator.exports import Export
from annotator.models import Item
from annotator.models.classifiers import WRONG, Classifier, HeldOut
from counterscope.core import audit, downloads
from counterscope.core.bulk import batches
from counterscope.core.models import Project
from counterscope.core.paging import pages_of
from counterscope.errors import Conflict, InputError
from counterscope.measures.classification import classification_scores, errors_by
from counterscope.tables.table import listed, quoted

Row = dict[str, Any]
# With more test items than this, a job breaks the errors down or compares two classifiers.
AT_ONCE = 5000


def require_ready(classifier: Classifier) -> None:
    if not classifier.ready:
        raise Conflict(f"“{classifier}” has not finished training.", code="not_ready")


def state_of(classifier: Classifier) -> str:
    """“ready”, or else its job's state."""
    if classifier.ready:
        return "ready"
    return classifier.job.state if classifier.job else "failed"


def summary(classifier: Classifier) -> Row:
    own = ("name", "version", "question", "option", "only", "labels", "context", "given", "language", "folds")
    return {
        "id": classifier.pk,
        **{name: getattr(classifier, name) for name in own},
        "recipe": classifier.recipe,
        "state": state_of(classifier),
        "job": classifier.job_id,
        "facts": classifier.facts,
        "scores": classifier.scores or None,
    }


def gold_today(classifier: Classifier, figures: Counts | None = None) -> Row | None:
    """Whether the gold has `changed` since it was frozen, and its `items` `then` and `now`.

    None before it is frozen, and while a large project's gold is first counted for a page.
    """
    if not classifier.frozen:
        return None
    asked = (classifier.question, classifier.option, classifier.language, classifier.given)
    if figures is None:
        now = labelled.today.count(classifier.project, *asked)
    else:
        large = labelled.is_large(classifier.project)
        now = figures.read(labelled.today, *asked, large=large, since=classifier.created_at)
    then = classifier.facts["gold"]
    return now and {"changed": now["digest"] != then["digest"], "then": then["items"], "now": now["items"]}


def _check_label(classifier: Classifier, label: str, field: str) -> None:
    if label and label not in classifier.labels:
        known = listed(classifier.labels)
        raise InputError(f"“{classifier}” has no label {quoted(label)}. It has: {known}.", field=field)


def held_out(
    classifier: Classifier, *, wrong: bool = False, gold: str = "", predicted: str = ""
) -> QuerySet[HeldOut]:
    """By item; or the `wrong` ones alone, the most confident first."""
    require_ready(classifier)
    rows = classifier.held_out.select_related("item")
    for field, column, label in (("gold", "gold", gold), ("predicted", "value", predicted)):
        _check_label(classifier, label, field)
        rows = rows.filter(**{column: label}) if label else rows
    return rows.filter(WRONG).order_by("-chance", "item") if wrong else rows.order_by("item")


def errors(classifier: Classifier, by: str, gold: str = "", figures: Counts | None = None) -> Row | None:
    """The mistakes in each group of test items, or of those whose gold is `gold`.

    None while a job first counts them, which happens only for a page's `figures`.
    """
    require_ready(classifier)
    _check_label(classifier, gold, "gold")
    asked = (classifier.pk, item_fields.named(classifier.project, by), gold)
    if figures is None:
        return _errors.count(classifier.project, *asked)
    return figures.read(_errors, *asked, large=classifier.scores["n"] > AT_ONCE)


@counts.figure("classifier_errors", "a classifier’s errors by group")
def _errors(project: Project, pk: int, by: str, gold: str) -> Row:
    tested = HeldOut.objects.filter(classifier=pk, **({"gold": gold} if gold else {}))
    rows: list[Any] = [*tested.values_list("item", "gold", "value", named=True)]
    values: dict[int, str] = {}
    for ids in batches(row.item for row in rows):
        values |= item_fields.values_of(project, Item.objects.filter(pk__in=ids), by)
    groups, members = (
        grouping.groups_of(values.values(), item_fields.order_of(project, by)),
        defaultdict(list),
    )
    for row in rows:
        members[groups.of[values[row.item]]].append(row)
    found = []
    for name in groups.shown:
        truth, said = [row.gold for row in members[name]], [row.value for row in members[name]]
        (rate,) = errors_by(truth, said, [name] * len(truth))
        # Where all have one label, F1 would only restate the error rate, on another scale.
        macro = classification_scores(truth, said, resamples=0).macro_f1 if len(set(truth)) > 1 else None
        found.append(asdict(rate) | {"ci": list(rate.ci), "macro_f1": macro})
    heading = item_fields.heading(project, by)
    return {"by": by, "heading": heading, "gold": gold or None, "groups": found, "note": groups.note}


def table(classifier: Classifier) -> Export:
    """The held-out predictions. `text_changed` marks an item that was rewritten after the model read it."""
    chosen = held_out(classifier)
    columns = ["item", "language", "text", "text_changed", "classifier", "fold", "group", "gold", "predicted"]
    columns += ["predicted_source", "correct", *(f"p_{label}" for label in classifier.labels)]

    def rows() -> Iterator[list[Any]]:
        for row in chain.from_iterable(pages_of(chosen, HeldOut.objects.select_related("item"))):
            item = row.item
            yield [
                *(item.key, item.language, item.text, int(row.text_changed)),
                *(str(classifier), row.fold or None, row.group, row.gold, row.value, model_labels.MARK),
                *(int(row.gold == row.value), *row.chances),
            ]

    return columns, rows()


def download(classifier: Classifier, format: str, for_spreadsheet: bool) -> StreamingHttpResponse:
    said = f"Exported the held-out predictions of “{classifier}” as {format}."
    note = partial(audit.record, classifier.project_id, audit.Topic.EXPORTS, said)
    name = f"{classifier.project.slug}-{classifier}-held-out"
    return downloads.streamed(name, table(classifier), format, for_spreadsheet, note)

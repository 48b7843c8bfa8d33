"""Labelling items or replies with a classifier, as a job."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.db.models import Model
from django.urls import reverse

from annotator import gold, model_labels
from annotator.classifiers import applying
from annotator.gold_rule import Source
from annotator.models import Item
from annotator.models.classifiers import Classifier, Prediction
from counterscope.core.bulk import batches, paced
from counterscope.core.formats import counted
from counterscope.core.jobs import control
from counterscope.core.jobs.kinds import QUEUES
from counterscope.core.jobs.leases import Work
from counterscope.core.models import ACTIVE, Job, User
from counterscope.errors import InputError
from generation.audits import replies, scopes
from generation.audits.scopes import ITEMS, NOUNS, Scope
from generation.models import Output
from generation.models.audits import ReplyLabel

# A kind of job has one queue, and counts one thing.
KINDS = {(of, queue): f"label_{of}_{queue}" for of in scopes.NOUNS for queue in QUEUES}
CHUNK = {"cpu": 2000, "gpu": 500}


def start(
    classifier: Classifier,
    scope: Scope,
    *,
    without_gold: bool = False,
    again: bool = False,
    by: User | None = None,
) -> Job:
    """What has a current label is passed over, unless `again`. The same request twice gives one job.

    A classifier that was trained on one language labels that one, unless another is named.
    """
    project = classifier.project
    scope.check(project)
    scope = replace(scope, language=scope.language or classifier.language)
    if scope.of != ITEMS and without_gold:
        raise InputError("Replies have no gold. Leave this out, or choose items.", field="without_gold")
    if scope.of != ITEMS and classifier.given:
        raise InputError(
            f"“{classifier}” also reads the gold of “{classifier.given}”, which a reply does not have. "
            "Choose a classifier that reads text alone.",
            field="classifier",
        )
    queue = applying.queue_of(classifier)
    kind = KINDS[scope.of, queue]
    params = {"classifier": classifier.pk, "scope": scope.as_json()}
    params |= {"without_gold": without_gold, "again": again}
    for job in project.jobs.filter(kind=kind, state__in=ACTIVE):
        if job.params == params:
            return job
    rows = scope.items(project) if scope.of == ITEMS else scope.outputs(project)
    # A chunk names the ends of a stretch, so that the chunks of a million stay small.
    pieces = [
        control.Piece({"range": [ids[0], ids[-1]]}, len(ids), applying.affinity_of(classifier))
        for ids in batches(rows.order_by("pk").values_list("pk", flat=True).iterator(10_000), CHUNK[queue])
    ]
    if not pieces:
        advice = "Import some" if scope.of == ITEMS else "Generate or import some"
        raise InputError(f"The project has no {scope}. {advice} first.", field="of")
    title = f"Label {scope}{' without gold' * without_gold} with “{classifier}”"
    url = reverse("classifier_labels", args=[project.slug, classifier.pk]) + f"?of={scope.of}"
    return control.submit(kind, title, project=project, by=by, params=params, pieces=pieces, url=url)


def run(work: Work) -> None:
    assert work.job.project
    classifier, scope = (
        scopes.ready(work.job.project, work.params["classifier"]),
        Scope(**work.params["scope"]),
    )
    (_label_items if scope.of == ITEMS else _label_replies)(work, classifier, scope)
    with work.commit() as job:
        job.result["summary"] = f"labelled {counted(job.result.get('labelled', 0), NOUNS[scope.of])}."
        job.save(update_fields=["result"])


def _label_items(work: Work, classifier: Classifier, scope: Scope) -> None:
    items = list(scope.items(classifier.project).filter(pk__range=work.payload["range"]).order_by("pk"))
    if not work.params["again"]:
        done = model_labels.labels_of(classifier, items)
        items = [item for item in items if item.pk not in done]
    if work.params["without_gold"]:
        items = _without_gold(classifier, items)
    if not items:
        return
    # The digest is of the text that was read, so a label is born stale if the text changed meanwhile.
    labels = [
        Prediction(classifier=classifier, item=item, text_digest=item.text_digest, **_best(classifier, row))
        for item, row in zip(items, applying.chances_for_items(classifier, items), strict=True)
    ]
    _store(work, labels, "item", "text_digest")


def _without_gold(classifier: Classifier, items: list[Item]) -> list[Item]:
    found = gold.gold_labels(classifier.project, (item.pk for item in items), classifier.question)
    settled = {pk for pk, label in found.items() if label.source != Source.PENDING and not label.stale}
    return [item for item in items if item.pk not in settled]


def _label_replies(work: Work, classifier: Classifier, scope: Scope) -> None:
    found = scope.outputs(classifier.project).filter(pk__range=work.payload["range"])
    outputs = [one for one in found.select_related("item").defer("prompt").order_by("pk") if one.text.strip()]
    if not work.params["again"]:
        done = replies.labels_of(classifier, outputs)
        outputs = [one for one in outputs if one.pk not in done]
    if not outputs:
        return
    texts, contexts = [one.text for one in outputs], _contexts(classifier, outputs)
    labels = [
        ReplyLabel(classifier=classifier, output=output, **_best(classifier, row))
        for output, row in zip(outputs, applying.chances_for_texts(classifier, texts, contexts), strict=True)
    ]
    _store(work, labels, "output")


def _contexts(classifier: Classifier, outputs: Sequence[Output]) -> list[str]:
    """As if each reply were the next turn of its message's thread."""
    earlier = applying.contexts_of(classifier, list({one.item for one in outputs}))
    turns = [list(filter(None, [earlier.get(one.item_id), one.message])) for one in outputs]
    return ["\n".join(one[:1] if classifier.context == Classifier.Context.ROOT else one) for one in turns]


def _best(classifier: Classifier, chances: Any) -> dict[str, Any]:
    place = int(chances.argmax())
    return {"value": classifier.labels[place], "chance": float(chances[place])}


def _store(work: Work, labels: Sequence[Model], subject: str, *more: str) -> None:
    # Where all are labelled again, an earlier attempt at this chunk has counted the first of them.
    repeated = work.chunk.done if work.params["again"] else 0
    for batch in paced(labels):
        new, repeated = max(0, len(batch) - repeated), max(0, repeated - len(batch))
        with work.commit(done=new) as job:
            job.result["labelled"] = job.result.get("labelled", 0) + new
            job.save(update_fields=["result"])
            type(batch[0])._default_manager.bulk_create(
                batch,
                update_conflicts=True,
                unique_fields=["classifier", subject],
                update_fields=["value", "chance", *more],
            )

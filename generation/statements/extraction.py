"""Filling empty statements with a model, and taking back what a poor one wrote."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.urls import reverse

from annotator.edits import change_item
from annotator.models import Item
from counterscope.core import audit
from counterscope.core.bulk import batches, paced
from counterscope.core.formats import counted
from counterscope.core.jobs import control
from counterscope.core.jobs.leases import Work
from counterscope.core.models import Job, Project, User
from counterscope.errors import Conflict, InputError
from counterscope.inference.seq2seq.bases import refuse_untuned
from counterscope.tables.table import listed
from generation.engines import check_model
from generation.models import Extraction, Extractor
from generation.selection import require_languages
from generation.statements import extractors, validation

EXTRACT = "extract_statements"
CHUNK = 32


def empty_items(project: Project) -> QuerySet[Item]:
    """Those with no statement, except where validators said that there is none."""
    return Item.objects.of(project).filter(~validation.taken(project), implied_statement="")


def start_extraction(
    project: Project, model: str, *, by: User | None = None, language: str = "", limit: int | None = None
) -> Job | None:
    """Queue the job; None if no item needs a statement. `model` may also be an extractor's name."""
    if language:
        require_languages(project, [language], field="language")
    model = model.strip()
    extractor = extractors.named(project, model)
    if extractor is None:
        model = check_model(model, by)
        refuse_untuned(model)
    elif not extractor.ready:
        raise Conflict(f"“{model}” has not finished training.", field="model")
    items = empty_items(project).filter(language=language) if language else empty_items(project)
    # Items that a model has failed on come last, so that runs with a limit keep moving forward.
    items = items.order_by(F("extraction__created_at").asc(nulls_first=True), "pk")
    chosen = list(items.values_list("pk", "language")[:limit])
    if not chosen:
        return None
    affinity = extractor.folder if extractor else model
    return control.submit(
        EXTRACT,
        f"Extract {counted(len(chosen), 'statement')} with {model}",
        project=project,
        by=by,
        params={
            "model": model,
            "extractor": extractor.pk if extractor else None,
            "languages": sorted({code for _, code in chosen}),
        },
        pieces=[
            control.Piece({"items": ids}, len(ids), affinity)
            for ids in batches((pk for pk, _ in chosen), CHUNK)
        ],
        url=reverse("statements", args=[project.slug]),
    )


def warnings_for(job: Job) -> list[str]:
    extractor = Extractor.objects.filter(pk=job.params["extractor"]).first()
    return extractors.language_warnings(extractor, job.params["languages"]) if extractor else []


def extract(work: Work) -> None:
    from generation.statements import writers  # needs the workers' libraries

    project, model = Project.objects.get(jobs=work.job), work.params["model"]
    extractor = Extractor.objects.filter(pk=work.params["extractor"]).first()
    if work.params["extractor"] and extractor is None:
        raise InputError(f"The extractor “{model}” has been deleted.")
    items = empty_items(project).filter(pk__in=work.payload["items"]).exclude(extraction__job=work.job)
    waiting = list(items.order_by("pk"))
    if not waiting:
        return
    for extraction in writers.write(model, extractor, waiting):
        with work.commit(done=1):
            # While the model ran, an import or another job may have filled the item or changed its text.
            for item in _locked([extraction.item_id]):
                if item.text == extraction.item.text and items.filter(pk=item.pk).exists():
                    _record(extraction, item, work.job)


def _locked(ids: Iterable[int]) -> list[Item]:
    return list(Item.objects.filter(pk__in=ids).order_by("pk").select_for_update(no_key=True))


def _record(extraction: Extraction, item: Item, job: Job) -> None:
    Extraction.objects.filter(item=item).delete()
    extraction.job = job
    extraction.save()
    cause = f"Extracted by {extraction.model}, revision {extraction.revision}"
    change_item(item, "implied_statement", extraction.statement, cause)


def discardable(project: Project) -> QuerySet[Extraction]:
    """Statements that are still as a model wrote them, and that validators do not have."""
    untouched = validation.waiting_items(project).filter(
        pk=OuterRef("item"), implied_statement=OuterRef("statement")
    )
    return Extraction.objects.filter(Exists(untouched), item__project=project)


def discard(project: Project, chosen: QuerySet[Extraction]) -> int:
    """Empty these items again, so that another model can try. Their history keeps what was written."""
    discarded = 0
    for ids in paced(list((chosen & discardable(project)).values_list("item", flat=True)), audit.MOST_NAMED):
        with transaction.atomic():
            items = {item.pk: item for item in _locked(ids)}
            found = list(discardable(project).filter(item__in=ids))
            if keys := listed((items[one.item_id].key for one in found), most=len(found)):
                audit.record(project.pk, audit.Topic.EXCLUSIONS, f"Discarded the statements of {keys}.")
            for extraction in found:
                change_item(items[extraction.item_id], "implied_statement", "", "Discarded by a lead")
                extraction.delete()
                discarded += 1
    return discarded

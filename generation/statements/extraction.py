"""Filling empty statements with a model."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Exists, F, OuterRef, QuerySet
from django.urls import reverse

from annotator import counts, gold
from annotator.edits import change_item
from annotator.models import Item, Task
from counterscope.core.bulk import batches
from counterscope.core.formats import counted
from counterscope.core.jobs import control
from counterscope.core.jobs.control import add_chunks
from counterscope.core.jobs.leases import Work
from counterscope.core.models import Job, Project, User
from counterscope.errors import Conflict, InputError
from counterscope.inference.seq2seq.bases import refuse_untuned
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
    params = {"model": model, "extractor": extractor.pk if extractor else None}
    asked: dict[str, Any] = {"language": language, "limit": limit}
    asked["affinity"] = extractor.folder if extractor else model
    if by and counts.project_is_large(project):  # a request cannot read every item, so the first chunk does
        title, pieces = f"Extract statements with {model}", [control.Piece({"plan": asked}, size=0)]
        languages = [language] if language else project.languages
    else:
        title, pieces, languages = _plan(project, model, **asked)
    if not pieces:
        return None
    return control.submit(
        EXTRACT,
        title,
        project=project,
        by=by,
        params=params | {"languages": languages},
        pieces=pieces,
        url=reverse("statements", args=[project.slug]),
    )


def _plan(
    project: Project, model: str, language: str, limit: int | None, affinity: str
) -> tuple[str, list[control.Piece], list[str]]:
    """The job's title, its chunks and their languages."""
    items = empty_items(project).filter(language=language) if language else empty_items(project)
    # Items that a model has failed on come last, so that runs with a limit keep moving forward.
    # Of the others, a main round's go first, as experiments answer the items that have gold.
    rounds = list(gold.main_rounds(project).values_list("pk", flat=True))
    in_a_round = Exists(Task.objects.filter(item=OuterRef("pk"), round__in=rounds))
    first = [in_a_round.desc()] if rounds else []
    items = items.order_by(F("extraction__created_at").asc(nulls_first=True), *first, "pk")
    chosen = list(items.values_list("pk", "language")[:limit])
    pieces = [
        control.Piece({"items": ids}, len(ids), affinity) for ids in batches((pk for pk, _ in chosen), CHUNK)
    ]
    title = f"Extract {counted(len(chosen), 'statement')} with {model}"
    return title, pieces, sorted({code for _, code in chosen})


def _run_planning(work: Work, project: Project) -> None:
    if work.job.chunks.count() == 1:  # or an earlier attempt got this far
        title, pieces, _ = _plan(project, work.params["model"], **work.payload["plan"])
        with work.commit() as job:
            add_chunks(job, pieces)
            job.title = title[:300]
            job.save(update_fields=["title"])


def warnings_for(job: Job) -> list[str]:
    extractor = Extractor.objects.filter(pk=job.params["extractor"]).first()
    return extractors.language_warnings(extractor, job.params["languages"]) if extractor else []


def extract(work: Work) -> None:
    from generation.statements import writers  # needs the workers' libraries

    project, model = Project.objects.get(jobs=work.job), work.params["model"]
    if "plan" in work.payload:
        _run_planning(work, project)
        return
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
            for item in locked([extraction.item_id]):
                if item.text == extraction.item.text and items.filter(pk=item.pk).exists():
                    _record(extraction, item, work.job)


def locked(ids: Iterable[int]) -> list[Item]:
    return list(Item.objects.filter(pk__in=ids).order_by("pk").select_for_update(no_key=True))


def _record(extraction: Extraction, item: Item, job: Job) -> None:
    Extraction.objects.filter(item=item).delete()
    extraction.job = job
    extraction.save()
    cause = f"Extracted by {extraction.model}, revision {extraction.revision}"
    change_item(item, "implied_statement", extraction.statement, cause)

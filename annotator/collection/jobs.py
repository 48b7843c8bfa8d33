"""The ranking job. Its first chunk retrains and cuts the pool into stretches, and each other ranks one.

Only the best items so far are stored, so neither memory nor the database grows with the pool.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict

import numpy as np
from django.db.models import F
from django.utils import timezone

from annotator import item_fields, threads
from annotator.classifiers import applying, labelled, lookup, training
from annotator.collection import batches, plans, pool, rankings, scoring, yields
from annotator.collection.plans import Plan
from annotator.models.classifiers import Classifier
from annotator.models.collection import Ranked, Ranking
from counterscope.core import bulk
from counterscope.core.digests import seeded
from counterscope.core.formats import joined
from counterscope.core.jobs.control import Piece, add_chunks
from counterscope.core.jobs.kinds import job_kind
from counterscope.core.jobs.leases import Work
from counterscope.core.jobs.runner import run_to_end
from counterscope.core.models import Job
from counterscope.errors import InputError

__all__ = ["yields"]  # importing it registers its figure

# Items in a chunk, by queue: a few seconds' work for a linear model, and about a minute's for a neural one.
STRETCH = {"cpu": 4000, "gpu": 1000}
STORED = ("ranking", "item", "score", "lot", "chances")


def run(work: Work) -> None:
    """A chunk's results commit together with its progress, which tells a later attempt to add nothing."""
    if work.chunk.done < work.chunk.size:
        ranking = Ranking.objects.select_related("project").get(pk=work.params["ranking"])
        (_rank if work.payload else _prepare)(work, ranking)


for queue, kind in rankings.KINDS.items():
    job_kind(kind, queue=queue, unit="item")(run)


def _prepare(work: Work, ranking: Ranking) -> None:
    pool.require_settled(ranking.project)
    steps, kept = Plan.of(ranking).steps, []
    if work.params["retrain"]:
        before = {step.name: step.classifier for step in steps}
        fresh = {name: _up_to_date(work, ranking, name) for name in before}
        steps = [step.pinned(fresh[step.name]) for step in steps]
        kept = [name for name in dict.fromkeys(step.classifier for step in steps) if name in before.values()]
    chain = plans.chain_of(ranking.project, steps)
    affinity = next((applying.affinity_of(one) for _, one in chain if one.how.needs_torch), "")
    pieces = list(_stretches(ranking, STRETCH[work.job.queue], affinity))
    if not pieces:
        raise pool.is_empty(ranking.project, ranking.language)
    with work.commit() as job:
        Ranking.objects.filter(pk=ranking.pk).update(steps=list(map(asdict, steps)))
        job.chunks.filter(pk=work.chunk.pk).update(size=0)
        add_chunks(job, pieces)
        note = f"Not retrained, as no gold has changed: {joined(kept)}." if kept else ""
        job.result = {"ranking": ranking.pk, "note": note}
        job.save(update_fields=["result"])


def _up_to_date(work: Work, ranking: Ranking, name: str) -> Classifier:
    """The training runs here, since a lone worker that only waited for it would wait for ever."""
    project = ranking.project
    for begun in Classifier.objects.of(project).filter(name=name, finished_at=None):
        if begun.job and begun.job.active:  # by a lead, or by an attempt that died
            with suppress(InputError):
                run_to_end(begun.job)
    latest = lookup.named(project, name)
    today = labelled.today.count(project, latest.question, latest.option, latest.language, latest.given)
    if today == latest.facts["gold"]:
        return latest
    work.check()
    newer = training.retrain(latest, work.job.created_by)
    assert newer.job
    try:
        run_to_end(newer.job)
    except InputError as error:
        raise InputError(f"“{newer}” was not trained: {error}") from error
    return newer


def _stretches(ranking: Ranking, size: int, affinity: str) -> Iterator[Piece]:
    ids, last = pool.items(ranking.project, ranking.language).values_list("pk", flat=True), 0
    while some := list(ids.filter(pk__gt=last)[:size]):
        last = some[-1]
        yield Piece({"first": some[0], "last": last}, len(some), affinity)


def _rank(work: Work, ranking: Ranking) -> None:
    project, stretch = ranking.project, (work.payload["first"], work.payload["last"])
    chain = plans.chain_of(project, Plan.of(ranking).steps)
    read = [
        "key",
        "language",
        *(threads.FIELDS if chain else ()),
        *(item_fields.READ if ranking.where else ()),
    ]
    found = pool.items(project, ranking.language).filter(pk__range=stretch).only(*read)
    items = pool.narrowed(project, list(found), ranking.where)
    scored = scoring.score(ranking.order, chain, items)
    # Other workers can only raise it, so nothing that belongs at the top is lost.
    floor, rows = _last_kept(ranking), []
    for place in np.flatnonzero(scored.scores >= (floor.score if floor else 0)):
        item, score = items[place], float(scored.scores[place])
        # Drawn anew after each batch: the items that lost a tie would otherwise lose a random draw too.
        lot = seeded(ranking.seed, ranking.after, item.language, item.key)
        if floor is None or score > floor.score or lot <= floor.lot:
            rows.append((ranking.pk, item.pk, score, lot, json.dumps(scored.chances[:, place].tolist())))
    with work.commit(work.chunk.size) as job:
        if rows:
            bulk.load(Ranked, STORED, rows)
            beyond = ranking.top.order_by(*Ranked.BEST_FIRST).values("pk")[batches.MOST :]
            Ranked.objects.filter(pk__in=beyond).delete()
        _count(job, len(items), scored)


def _last_kept(ranking: Ranking) -> Ranked | None:
    return next(iter(ranking.top.order_by(*Ranked.BEST_FIRST)[batches.MOST - 1 : batches.MOST]), None)


def _count(job: Job, read: int, scored: scoring.Scored) -> None:
    """The job's lock keeps other workers from its ranking."""
    ranking = Ranking.objects.get(job=job)
    ranking.pool += read
    ranking.passed = [a + b for a, b in zip(ranking.passed, scored.passed, strict=True)]
    ranking.unread = [a + b for a, b in zip(ranking.unread, scored.unread, strict=True)]
    if not job.chunks.filter(done__lt=F("size")).exists():
        ranking.finished_at = timezone.now()
        job.result["summary"] = rankings.summary(ranking)
        job.save(update_fields=["result"])
    ranking.save(update_fields=["pool", "passed", "unread", "finished_at"])

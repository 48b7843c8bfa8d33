"""Starting, finding and deleting extractors."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, astuple, replace
from functools import partial

from django.core.exceptions import PermissionDenied
from django.db import IntegrityError, transaction
from django.db.models import F
from django.urls import reverse

from counterscope.core import audit
from counterscope.core.digests import fingerprint
from counterscope.core.jobs import control
from counterscope.core.models import ACTIVE, Job, Project, State, User
from counterscope.errors import Conflict, InputError
from counterscope.inference.seq2seq.pairs import split_pairs
from counterscope.inference.seq2seq.recipe import Recipe, count_steps
from counterscope.tables.languages import language_name
from generation.models import Extractor
from generation.statements import files, model_names
from generation.statements.pair_sources import PairSet

TRAIN = "train_extractor"
# No slash, so that it is never mistaken for a hub name or a folder.
NAME = re.compile(r"[^\W_][\w.-]{0,59}")


def named(project: Project, name: str) -> Extractor | None:
    """The project's own comes before one that a command later gave the same name."""
    return Extractor.objects.of(project).filter(name=name).order_by(F("project").asc(nulls_last=True)).first()


def start_training(
    project: Project | None, name: str, given: PairSet, recipe: Recipe, *, by: User | None = None
) -> Extractor:
    """Queue the training. Asked again with the same pairs and recipe, it takes up the same run."""
    name = _checked_name(name)
    recipe = replace(recipe, base=model_names.checked_base(recipe.base, by))
    train, held_out = split_pairs(given.pairs, seed=recipe.seed)
    inputs = fingerprint(asdict(recipe), [astuple(pair) for pair in given.pairs])
    earlier = named(project, name) if project else Extractor.objects.filter(project=None, name=name).first()
    if earlier and earlier.project == project and earlier.inputs == inputs and earlier.job:
        if not earlier.ready and not earlier.job.active:
            control.resume(earlier.job)
        return earlier
    if earlier and not (earlier.project == project and _came_to_nothing(earlier)):
        raise _taken(name)

    extractor = Extractor(
        project=project,
        name=name,
        source=given.source[:300],
        notes=given.notes,
        inputs=inputs,
        recipe=asdict(recipe),
        pairs=dict(sorted(Counter(pair.language for pair in train).items())),
        steps=count_steps(recipe, len(train)),
    )
    try:
        files.save_pairs(extractor, train, held_out)
        _submit(extractor, by, replacing=earlier)
    except BaseException:
        files.remove_all(extractor)
        raise
    return extractor


@transaction.atomic
def _submit(extractor: Extractor, by: User | None, replacing: Extractor | None) -> None:
    if replacing:
        delete(replacing)
    try:
        extractor.save()
    except IntegrityError:
        raise _taken(extractor.name) from None
    project = extractor.project
    extractor.job = control.submit(
        TRAIN,
        f"Train the extractor “{extractor.name}”",
        project=project,
        by=by,
        params={"extractor": extractor.pk},
        pieces=[control.Piece(size=extractor.steps)],
        url=reverse("extractor", args=[project.slug, extractor.pk]) if project else "",
    )
    extractor.save(update_fields=["job"])


def _checked_name(name: str) -> str:
    name = name.strip()
    if not NAME.fullmatch(name):
        raise InputError(
            "An extractor's name has up to 60 letters, digits and . - _, and begins with a letter or digit.",
            field="name",
        )
    if model_names.is_endpoint(name):
        raise Conflict(f"“{name}” is the name of an endpoint. Choose another.", field="name")
    return name


def _taken(name: str) -> Conflict:
    return Conflict(f"There is already an extractor named “{name}”. Choose another name.", field="name")


def _came_to_nothing(extractor: Extractor) -> bool:
    """As after a misspelt base: the name is free for another try, and no work is lost."""
    failed = extractor.job is not None and extractor.job.state == State.FAILED
    return failed and not extractor.checkpoint and not extractor.ready


def may_change(extractor: Extractor, user: User) -> bool:
    """For a lead who can see it. One made by command serves every project."""
    return extractor.project_id is not None or user.is_superuser


def delete_as(user: User, extractor: Extractor) -> None:
    if not may_change(extractor, user):
        raise PermissionDenied("This extractor serves every project, so only an administrator may delete it.")
    delete(extractor)


@transaction.atomic
def delete(extractor: Extractor) -> None:
    """This stops its training. The statements that it wrote stay, with its name and revision."""
    running = Job.objects.filter(state__in=ACTIVE, params__extractor=extractor.pk)
    if running.exclude(kind=TRAIN).exists():
        raise Conflict(f"“{extractor.name}” is extracting. Cancel that job, or wait for it to end.")
    for job in running.filter(kind=TRAIN):
        control.cancel(job)
    Job.objects.filter(kind=TRAIN, params__extractor=extractor.pk).update(url="")
    Extractor.objects.filter(pk=extractor.pk).delete()
    audit.record(extractor.project_id, audit.Topic.DELETIONS, f"Deleted the extractor “{extractor}”.")
    transaction.on_commit(partial(files.remove_all, extractor))


def language_warnings(extractor: Extractor, languages: Iterable[str]) -> list[str]:
    untrained = " or ".join(map(language_name, sorted(set(languages) - set(extractor.pairs))))
    if not untrained:
        return []
    return [
        f"“{extractor.name}” had no training pairs in {untrained}, so it may answer those messages in "
        "another language. Train with such pairs, or extract them few-shot with a chat model."
    ]


def warnings_in(project: Project, extractor: Extractor) -> list[str]:
    return language_warnings(extractor, project.languages) + extractor.scores.get("warnings", [])

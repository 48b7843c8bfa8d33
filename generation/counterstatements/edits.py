"""What a lead changes. Each withdraws the replies that it touches, and returns the job that rewrites them."""

from collections.abc import Collection, Iterable

from django.db import transaction

from counterscope.core import audit
from counterscope.core.digests import folded
from counterscope.core.models import Job, Project, User
from counterscope.errors import InputError
from counterscope.tables.table import listed, quoted
from generation.counterstatements import dominant, sentences, stored, writing
from generation.counterstatements.sentences import DOMINANT, KINDS, PROPOSED
from generation.models.counterstatements import Listing, Stereotype


@transaction.atomic
def correct(stereotype: Stereotype, group: str, relation: str, quality: str, by: User | None) -> Job | None:
    """Truth scores were for the former parts, so the names come back only when the model runs again."""
    parts = sentences.checked(group, relation, quality)
    stored.locked_rules(stereotype.project)
    stereotype.refresh_from_db()
    if parts != stored.parts_of(stereotype):
        stereotype.group, stereotype.relation, stereotype.quality = parts.group, parts.relation, parts.quality
        stereotype.corrected = True
        stereotype.rankings.all().delete()
    elif not stereotype.problem:
        return None
    if stereotype.problem == stored.SET_ASIDE:
        audit.record(
            stereotype.project_id, audit.Topic.EXCLUSIONS, f"Put back the stereotype “{stereotype}”."
        )
    stereotype.problem = ""
    stereotype.save()
    return writing.rewrite(stereotype.project, [stereotype.pk], KINDS, by)


@transaction.atomic
def set_aside(stereotype: Stereotype) -> None:
    """It gets no replies until its parts are saved again."""
    stored.locked_rules(stereotype.project)
    stereotype.problem = stored.SET_ASIDE
    stereotype.save(update_fields=["problem"])
    stored.withdraw(stereotype.project, [stereotype.pk])
    audit.record(stereotype.project_id, audit.Topic.EXCLUSIONS, f"Set aside the stereotype “{stereotype}”.")


def _restruck(
    project: Project, before: Iterable[str], offered: Iterable[str], names: Collection[str], where: str
) -> list[str]:
    """`names` are those of `offered` that are struck from now on. Any others stay as they were."""
    spelt, old = {folded(name): name for name in offered}, set(before)
    if unknown := [name for name in names if folded(name) not in spelt]:
        raise InputError(f"{quoted(unknown[0])} is not among the proposals here.", field="struck")
    new = (old - spelt.keys()) | set(map(folded, names))
    for verb, changed in (("Struck", new - old), ("Restored", old - new)):
        if changed:
            said = listed([spelt[name] for name in sorted(changed)], most=len(changed))
            audit.record(project.pk, audit.Topic.EXCLUSIONS, f"{verb} {said} {where}.")
    return sorted(new)


@transaction.atomic
def strike(stereotype: Stereotype, names: Collection[str], by: User | None) -> Job | None:
    """For names that belong to the group, but are no exception to this stereotype."""
    project = stereotype.project
    stored.locked_rules(project)
    stereotype.refresh_from_db()
    offered = [name for ranking in stereotype.rankings.all() for name, _ in ranking.scores]
    struck = _restruck(project, stereotype.struck, offered, names, f"for the stereotype “{stereotype}”")
    if struck == stereotype.struck:
        return None
    stereotype.struck = struck
    stereotype.save(update_fields=["struck"])
    return writing.rewrite(project, [stereotype.pk], PROPOSED, by)


@transaction.atomic
def strike_in_group(listing: Listing, names: Collection[str], by: User | None) -> Job | None:
    """For every stereotype of the group and every model, now and in later runs."""
    project, group = listing.project, folded(listing.group)
    rules = stored.locked_rules(project)
    before = rules.struck.get(group, [])
    rules.struck[group] = _restruck(project, before, listing.names, names, f"for the group “{listing.group}”")
    if rules.struck[group] == before:
        return None
    rules.save(update_fields=["struck"])
    spellings = [one for one in _groups(project) if folded(one) == group]
    return writing.rewrite(project, _of_groups(project, spellings), PROPOSED, by)


@transaction.atomic
def set_table(project: Project, source: str, by: User | None) -> Job | None:
    source = source.replace("\r\n", "\n")
    new, rules = dominant.parse(source), stored.locked_rules(project)
    old, rules.dominant = dominant.parse(rules.dominant), source
    rules.save(update_fields=["dominant"])
    changed = [group for group in _groups(project) if old.over(group) != new.over(group)]
    return writing.rewrite(project, _of_groups(project, changed), [DOMINANT], by)


def _groups(project: Project) -> list[str]:
    return list(Stereotype.objects.filter(project=project).values_list("group", flat=True).distinct())


def _of_groups(project: Project, groups: list[str]) -> list[int]:
    return list(Stereotype.objects.filter(project=project, group__in=groups).values_list("pk", flat=True))

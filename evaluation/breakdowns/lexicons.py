"""The lexicon that says which verbs give power to their subject, and which to their object."""

import re
from collections.abc import Mapping
from typing import BinaryIO, cast

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils import timezone

from counterscope.core import audit
from counterscope.core.digests import folded
from counterscope.core.models import Project
from counterscope.errors import FileFaults, InputError
from counterscope.tables import limits
from counterscope.tables.columns import match_columns, normal
from counterscope.tables.reading import read_table
from counterscope.tables.table import Table, listed, quoted, refuse
from evaluation.models.breakdowns import Lexicon

# What the subject gets. The object gets the opposite.
POWERS = {"agent": 1, "theme": -1, "equal": 0}
MOST_VERBS, LONGEST_VERB, MOST_BYTES = 50_000, 60, 2_000_000
LACKING = (
    "Power scores need a lexicon of verbs, such as agency_power.csv by Sap et al. (2017), whose licence does "
    "not let us ship it. Upload yours under Breakdowns."
)


def read(table: Table) -> dict[str, int]:
    """Each verb that has a power label, with what its subject gets."""
    if not {"verb", "power"} <= set(map(normal, table.columns)):
        cause = f"a lexicon needs the columns “verb” and “power”, and it has {listed(table.columns)}."
        raise refuse(table.name, cause)
    columns = match_columns(table, {"verb": (), "power": ()})
    verbs: dict[str, int] = {}
    faults: list[str] = []
    for number, row in table.rows():
        verb, given = folded(row[columns["verb"]]), row[columns["power"]].strip()
        power, place = POWERS.get(normal(given).removeprefix("power_")), table.place(number)
        if not given:
            continue
        if power is None:
            allowed = "power_agent, power_theme, power_equal or nothing"
            faults.append(f"{table.place(number, columns['power'])}: {quoted(given)} is not {allowed}.")
        elif not 0 < len(verb) <= LONGEST_VERB:
            faults.append(f"{place}: it needs a verb, of at most {LONGEST_VERB} letters.")
        elif verbs.setdefault(verb, power) != power:
            faults.append(f"{place}: {quoted(verb)} has another power in an earlier row. Keep one.")
        if len(verbs) > MOST_VERBS:
            raise refuse(table.name, f"there are more than {MOST_VERBS:,} verbs.")
        if len(faults) >= limits.FAULTS:
            break
    if faults:
        raise FileFaults(faults)
    if not verbs:
        raise refuse(table.name, "no verb has a power label.")
    return verbs


def keep(project: Project, table: Table) -> Lexicon:
    """It takes the place of the project's earlier one."""
    fields = {"file": table.name[-200:], "verbs": read(table), "uploaded_at": timezone.now()}
    with transaction.atomic():
        lexicon, is_first = Lexicon.objects.update_or_create(project=project, defaults=fields)
        if not is_first:
            audit.record(project.pk, audit.Topic.DELETIONS, f"Replaced the lexicon of verbs with {lexicon}.")
    return lexicon


def keep_upload(project: Project, file: UploadedFile) -> Lexicon:
    """It is read in the request, so it must be small."""
    if (file.size or 0) > MOST_BYTES:
        raise InputError(f"{file.name} is over 2 MB, which is too large for a lexicon.", field="file")
    return keep(project, read_table(cast(BinaryIO, file.file), file.name))


def of(project: Project) -> Lexicon | None:
    return Lexicon.objects.filter(project=project).first()


def required(project: Project) -> Lexicon:
    if lexicon := of(project):
        return lexicon
    raise InputError(LACKING, code="no_lexicon")


@transaction.atomic
def remove(project: Project) -> None:
    if Lexicon.objects.filter(project=project).delete()[0]:
        audit.record(project.pk, audit.Topic.DELETIONS, "Removed the lexicon of verbs.")


def power_of(verbs: Mapping[str, int], lemma: str, particle: str = "") -> int | None:
    """A lexicon may have “apply to” or, as the published one does, “applies to”."""
    forms = [lemma, {"have": "has", "be": "is"}.get(lemma, lemma + "s")]
    if re.search("(s|x|z|ch|sh|o)$", lemma):
        forms.insert(1, lemma + "es")
    elif re.search("[^aeiou]y$", lemma):
        forms.insert(1, lemma[:-1] + "ies")
    return next((verbs[key] for form in forms if (key := f"{form} {particle}".strip()) in verbs), None)

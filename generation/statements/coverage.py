"""How many items have a statement and from where, and what went wrong with the extracted ones."""

from collections import Counter
from dataclasses import dataclass, field

from django.db.models import Count, F, Q, QuerySet

from annotator.models import Item
from counterscope.core.models import Project
from generation.models import Extraction
from generation.statements import validation
from generation.statements.validation import per_language

FLAGS = {
    "copy": "Copies the message",
    "loop": "Repeats itself",
    "wrong_language": "Wrong language",
    "untrained_language": "Language not trained on",
    "cut_off": "Cut off",
    "example": "Copies an example in the prompt",
    "empty": "Empty",
    "refusal": "Refused",
    "unsupported_language": "Language unknown to the model",
}


@dataclass(frozen=True)
class Coverage:
    """The last five add up to `items`."""

    language: str
    items: int
    imported: int
    extracted: int
    corrected: int
    cleared: int
    missing: int

    @property
    def stated(self) -> int:
        return self.imported + self.extracted + self.corrected


def by_language(project: Project) -> list[Coverage]:
    items, reworded = Item.objects.of(project), validation.taken(project, validation.REWORDED)
    empty, stated = items.filter(implied_statement=""), items.exclude(implied_statement="")
    total, unstated = per_language(items), per_language(empty)
    cleared, corrected = per_language(empty.filter(reworded)), per_language(stated.filter(reworded))
    extracted = per_language(stated.filter(~reworded, extraction__statement=F("implied_statement")))
    return [
        Coverage(
            language=code,
            items=total[code],
            imported=total[code] - unstated[code] - corrected[code] - extracted[code],
            extracted=extracted[code],
            corrected=corrected[code],
            cleared=cleared[code],
            missing=unstated[code] - cleared[code],
        )
        for code in sorted(total)
    ]


def extractions(
    project: Project, *, model: str = "", language: str = "", flag: str = ""
) -> QuerySet[Extraction]:
    """`flag` is one of FLAGS, or "any"."""
    found = Extraction.objects.filter(item__project=project)
    if model:
        found = found.filter(model=model)
    if language:
        found = found.filter(item__language=language)
    if flag:
        # As text, since SQLite cannot look inside a JSON list.
        found = found.filter(flags__icontains='"' if flag == "any" else f'"{flag}"')
    return found


@dataclass
class Yield:
    """What one revision of a model wrote."""

    model: str
    revision: str
    filled: int = 0
    left_empty: int = 0
    flagged: int = 0
    flags: Counter[str] = field(default_factory=Counter)

    @property
    def named_flags(self) -> list[tuple[str, str, int]]:
        return [(flag, name, self.flags[flag]) for flag, name in FLAGS.items() if self.flags[flag]]


def by_model(written: QuerySet[Extraction]) -> list[Yield]:
    found: dict[tuple[str, str], Yield] = {}
    rows = written.values_list("model", "revision", "flags").annotate(
        count=Count("pk"), empty=Count("pk", filter=Q(statement=""))
    )
    for model, revision, flags, count, empty in rows.order_by("model", "revision"):
        one = found.setdefault((model, revision), Yield(model, revision))
        one.filled += count - empty
        one.left_empty += empty
        one.flagged += count if flags else 0
        one.flags.update(dict.fromkeys(flags, count))
    return list(found.values())

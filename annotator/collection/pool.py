"""The pool: a project's items that are in no pilot and no main round, and so have no gold."""

from collections.abc import Iterable, Mapping, Sequence

from django.db.models import Exists, OuterRef, QuerySet

from annotator import item_fields, rounds, threads
from annotator.models import Item, Round, Task
from counterscope.core.digests import folded
from counterscope.core.formats import joined
from counterscope.core.models import Project
from counterscope.errors import InputError
from counterscope.tables.languages import language_name

Where = Mapping[str, Sequence[str]]
LABELLING = Round.Kind.PILOT, Round.Kind.MAIN
PLACE = "place"
PLACES = {"reply": "replies", "post": "posts"}


def in_a_round(project: Project, item: str = "pk") -> Exists:
    """For a query whose column `item` is an item. A round that is still being made counts too."""
    labelling = Round.objects.filter(project=project, kind__in=LABELLING)
    return Exists(Task.objects.filter(item=OuterRef(item), round__in=labelling))


def require_settled(project: Project) -> None:
    """Before a ranking or a batch, which would pass over the items of a half-made round that then fails."""
    rounds.require_settled(project, *LABELLING)


def items(project: Project, language: str = "") -> QuerySet[Item]:
    found = Item.objects.of(project).filter(~in_a_round(project))
    return (found.filter(language=language) if language else found).order_by("pk")


def narrowed(project: Project, found: list[Item], where: Where) -> list[Item]:
    """Those that have, in every field named, one of its values. Case and spacing do not matter."""
    for name, wanted in where.items():
        allowed, values = set(map(folded, wanted)), item_fields.values_of(project, found, name)
        found = [item for item in found if item_fields.is_among(name, values[item.pk], allowed)]
    return found


def parents(items: Iterable[Item]) -> dict[int, threads.Turn]:
    """By item id: the turn that it answers, or else the one before it, or else its `context`."""
    return {pk: turns[-2] for pk, turns in threads.turns_for(items, "before").items() if turns}


def is_empty(project: Project, language: str) -> InputError:
    if not Item.objects.of(project).exists():
        return InputError("The project has no items yet. Import some first.", code="empty_pool")
    which = f"{language_name(language)} item" if language else "item"
    taking = (
        Round.objects.of(project).filter(takes_new_items=True).exclude(status=Round.Status.CLOSED).first()
    )
    advice = f"Close “{taking}”, which takes every new item, then import more." if taking else "Import more."
    return InputError(f"The pool is empty: every {which} is in a round already. {advice}", code="empty_pool")


def described(project: Project, language: str, where: Where) -> str:
    """Such as “English replies whose Target is WOMEN or JEWS”."""
    places = [PLACES[place] for place in where.get(PLACE, ())]
    what = " ".join([language_name(language) if language else "all", joined(places or ["items"])])
    fields = [
        f"{item_fields.heading(project, name)} is {' or '.join(f'“{value}”' for value in values)}"
        for name, values in sorted(where.items())
        if name != PLACE
    ]
    return f"{what} whose {joined(fields)}" if fields else what

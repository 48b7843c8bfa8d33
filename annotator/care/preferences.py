"""What each person would rather not see."""

from collections.abc import Collection

from annotator import slots
from annotator.models import Assignment, Item, Preferences, Rater, Task
from counterscope.core.models import Project, User
from counterscope.errors import InputError

MOST_TARGETS = 500


def of(rater: Rater) -> Preferences:
    """Unsaved, for someone who has chosen nothing."""
    return getattr(rater, "preferences", None) or Preferences(rater_id=rater.pk)


def of_user(project: Project, user: User) -> Preferences:
    return Preferences.objects.filter(rater__project=project, rater__user=user).first() or Preferences()


def veils(own: Preferences, task: Task) -> bool:
    """What they answered before opting out of its group is blurred too."""
    return own.blur or task.shown("target") in own.avoided


def targets(project: Project) -> list[str]:
    """The groups that the items name. Each is one step along an index, however many items it has."""
    named = Item.objects.of(project).order_by("target").values_list("target", flat=True)
    found = [""]
    while len(found) <= MOST_TARGETS and (following := named.filter(target__gt=found[-1]).first()):
        found.append(following)
    return sorted(found[1:], key=str.casefold)


def save(rater: Rater, *, blur: bool, avoided: Collection[str]) -> Preferences:
    """A task that they hold about a group which they now opt out of goes back to the pool."""
    new = set(avoided) - set(of(rater).avoided)
    items = Item.objects.of(rater.project)
    for target in sorted(new):
        if not target or not items.filter(target=target).exists():
            raise InputError(f"avoided: no item has the target “{target}”.", field="avoided")
    chosen = {"blur": blur, "avoided": sorted(set(avoided))}
    rater.preferences = Preferences.objects.update_or_create(rater=rater, defaults=chosen)[0]
    held = rater.assignments.filter(state=Assignment.State.OPEN).select_related("task__item")
    slots.release(held.filter(pk__in=[one.pk for one in held if one.task.shown("target") in new]))
    return rater.preferences

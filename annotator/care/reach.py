"""Who can be given which of a round's tasks, once their opt-outs are heeded."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Q

from annotator import adjudication, team
from annotator.models import Preferences
from counterscope.core.models import Project, Role


@dataclass(frozen=True)
class Crew:
    """The ids of the users who will take these `tasks`. `targets` is empty for those that nobody avoids."""

    people: list[int]
    tasks: Q
    targets: list[str]


def crews(project_id: int, people: list[int]) -> list[Crew]:
    """Each task is in exactly one. The first has all the people."""
    chosen = Preferences.objects.filter(rater__project=project_id, rater__user__in=people)
    avoiders, targets = defaultdict(set), defaultdict(list)
    for user, avoided in chosen.values_list("rater__user", "avoided"):
        for target in avoided:
            avoiders[target].add(user)
    for target in sorted(avoiders):
        targets[frozenset(avoiders[target])].append(target)
    fewer = [
        Crew([user for user in people if user not in without], Q(item__target__in=some), some)
        for without, some in targets.items()
    ]
    return [Crew(people, ~Q(item__target__in=list(avoiders)) if avoiders else Q(), []), *fewer]


def without_adjudicator(project: Project, languages: list[str]) -> list[tuple[str, list[str]]]:
    """Each language in which questions wait about groups that all its adjudicators have opted out of."""
    found = []
    for code in languages:
        people = [user.pk for user in team.members_for(project.pk, Role.ADJUDICATOR, code)]
        waiting = adjudication.queue(project, [code])
        shunned = [target for crew in crews(project.pk, people) if not crew.people for target in crew.targets]
        if stuck := [target for target in shunned if waiting.filter(task__item__target=target).exists()]:
            found.append((code, stuck))
    return found

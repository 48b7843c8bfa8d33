"""Who answers: members, and the names in imported files."""

from django.db.models import Q, QuerySet, Value
from django.db.models.functions import Upper
from django.db.models.lookups import Exact

from annotator.models import Rater
from counterscope.core.models import Project, User
from counterscope.core.prepared import prepared


def rater_for(project: Project, user: User) -> Rater:
    defaults = {"kind": Rater.Kind.PERSON, "name": user.username}
    return Rater.objects.get_or_create(project=project, user=user, defaults=defaults)[0]


def humans(project: Project, named: str = "") -> QuerySet[Rater]:
    """All but the models; with `named`, those whose name or pseudonym holds it."""
    found = project.raters.exclude(kind=Rater.Kind.MODEL)
    return found.filter(Q(name__icontains=named) | Q(pseudonym__icontains=named)) if named else found


@prepared
def namesakes(project_id: int, name: str) -> QuerySet[Rater, int]:
    """The ids of the raters without an account who have this name.

    Someone who joins after their answers were imported is a second rater. Anyone can choose a username,
    so they get no access to those answers, but they are not asked about the same items again.
    """
    raters = Rater.objects.filter(Exact(Upper("name"), Upper(Value(name))), project=project_id)
    return raters.filter(kind__in=(Rater.Kind.IMPORTED, Rater.Kind.SIMULATED)).values_list("pk", flat=True)


def raters_by_name(project: Project) -> dict[str, Rater]:
    """Those whom a file may name, in folded case: by pseudonym, an imported name or a member's username.

    A member who has not answered yet is an unsaved rater.
    """
    members = User.objects.filter(memberships__project=project)
    known = {
        user.username.casefold(): Rater(
            project=project, user=user, kind=Rater.Kind.PERSON, name=user.username
        )
        for user in members
    }
    raters = list(project.raters.exclude(kind=Rater.Kind.MODEL).order_by("-pk"))
    return (
        known
        | {rater.name.casefold(): rater for rater in raters}
        | {rater.pseudonym: rater for rater in raters}
    )

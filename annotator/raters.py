"""Who answers: members, and the names in imported files."""

from annotator.models import Rater
from counterscope.core.models import Project, User


def rater_for(project: Project, user: User) -> Rater:
    defaults = {"kind": Rater.Kind.PERSON, "name": user.username}
    return Rater.objects.get_or_create(project=project, user=user, defaults=defaults)[0]


def raters_by_name(project: Project) -> dict[str, Rater]:
    """Those whom a file may name: by pseudonym, by an imported name, or by a member's username.

    A member who has not answered yet is an unsaved rater.
    """
    members = User.objects.filter(memberships__project=project)
    known = {
        user.username: Rater(project=project, user=user, kind=Rater.Kind.PERSON, name=user.username)
        for user in members
    }
    raters = list(project.raters.exclude(kind=Rater.Kind.MODEL).order_by("-pk"))
    return known | {rater.name: rater for rater in raters} | {rater.pseudonym: rater for rater in raters}

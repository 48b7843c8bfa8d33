"""A project's members, and what their coming and going does to their tasks."""

from django.db import transaction
from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, When
from django.db.models.functions import Lower

from annotator import slots
from annotator.models import Assignment, Rater, Round, Trainee
from counterscope.core import accounts
from counterscope.core.models import Link, Membership, Project, Role, User
from counterscope.errors import Conflict


def members(project: Project) -> QuerySet[User]:
    return User.objects.filter(pk__in=project.memberships.values("user"))


def invitations(project: Project) -> QuerySet[Link]:
    """With `works`, which is false while its maker is no lead."""
    links = accounts.live_links().filter(project=project, purpose=Link.Purpose.JOIN)
    leads = project.memberships.filter(role=Role.LEAD, user=OuterRef("created_by"))
    by_lead = Q(created_by=None) | Q(created_by__is_superuser=True) | Exists(leads)
    works = Case(When(by_lead, then=True), default=False)
    return links.select_related("created_by").annotate(works=works).order_by("pk")


def members_for(project_id: int, role: str, language: str) -> list[User]:
    members = Membership.objects.filter(project=project_id, role=role, user__is_active=True)
    return [member.user for member in members.select_related("user") if member.covers(language)]


def people_for(round: Round, language: str) -> list[int]:
    """The ids of the users to whom the round's tasks in this language are open."""
    members = Membership.objects.filter(project=round.project_id, role=round.role, user__is_active=True)
    left_out = round.seats.exclude(left_out="").filter(rater__user__isnull=False)
    members = members.exclude(user__in=left_out.values("rater__user"))
    if round.gate_id:
        shut = Trainee.objects.filter(round=round.gate_id, finished=True, passed=False, let_in=False)
        failed = shut.filter(attempt__gte=F("round__training__tries"), rater__user__isnull=False)
        members = members.exclude(user__in=failed.values("rater__user"))
    return [
        user for user, codes in members.values_list("user", "languages") if not codes or language in codes
    ]


def given_by(people: list[int]) -> Q:
    """For a query on tasks: their assignments that are these users', or their imported namesakes'."""
    names = User.objects.filter(pk__in=people).values(folded=Lower("username"))
    return Q(assignments__rater__in=Rater.objects.alias(folded=Lower("name")).filter(folded__in=names))


def set_roles(project: Project, user: User, roles: accounts.Roles) -> None:
    """Replace a member's roles; none removes them. Their answers stay, and tasks they may not do return."""
    with transaction.atomic():
        Project.objects.locked(project.pk)
        leads = list(project.memberships.filter(role=Role.LEAD).values_list("user", flat=True))
        if leads == [user.pk] and Role.LEAD not in roles:
            raise Conflict(f"{user.username} is the only lead. Make someone else a lead first.")
        accounts.revoke(project, user, keep=roles)
        accounts.grant(project, user, roles)
        if not roles:
            user.links.filter(project=project, purpose=Link.Purpose.PASSWORD).delete()
    held = Assignment.objects.filter(rater__project=project, rater__user=user)
    for role, languages in roles.items():
        allowed = {"task__language__in": languages} if languages else {}
        held = held.exclude(round__role=role, **allowed)
    slots.release(held)

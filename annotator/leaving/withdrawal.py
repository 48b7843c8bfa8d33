"""A person leaves a project of their own will, and says what they want erased."""

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotator import team
from annotator.models import Assignment, Rater
from annotator.raters import rater_for
from counterscope.core import access, audit
from counterscope.core.models import Project, Role, User

Wish = Rater.Wish
NAMELESS = (Wish.IDENTITY, Wish.EVERYTHING)
ASKED = {
    Wish.NOTHING.value: "that nothing be erased",
    Wish.IDENTITY.value: "that their identity be erased",
    Wish.EVERYTHING.value: "that their identity and their answers be erased",
}


@transaction.atomic
def withdraw(project: Project, user: User, wish: str) -> None:
    """They lose every role at once. A lead does the erasing, as it changes the data and cannot be undone."""
    if Role.LEAD in access.roles_of(user, project.pk):
        raise PermissionDenied("A lead cannot withdraw. Hand the project over under People first.")
    rater = rater_for(project, user)
    team.set_roles(project, user, {})
    rater.withdrawn_at, rater.wish = timezone.now(), wish
    rater.save(update_fields=["withdrawn_at", "wish"])
    audit.record(project.pk, audit.Topic.ACCESS, f"Withdrew from the project, and asked {ASKED[wish]}.")


def waiting(project: Project) -> QuerySet[Rater]:
    """Those who asked for an erasure that has not been done."""
    named = Q(wish__in=NAMELESS, user__isnull=False)
    answered = Q(Exists(Assignment.objects.filter(rater=OuterRef("pk"))), wish=Wish.EVERYTHING)
    return project.raters.filter(named | answered).order_by("withdrawn_at")

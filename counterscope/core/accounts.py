"""Accounts, their roles, API tokens, and the one-time links that stand in for e-mail."""

import hashlib
import secrets
from collections.abc import Mapping, Sequence
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from counterscope.core.access import roles_of
from counterscope.core.models import Link, Membership, Project, Role, Token, User
from counterscope.errors import Conflict, InputError

Roles = Mapping[str, Sequence[str]]
LINK_LIFE = timedelta(days=7)


def digest(secret: str) -> str:
    # The secrets are long and random, so a fast hash is enough.
    return hashlib.sha256(secret.encode()).hexdigest()


def account_named(username: str) -> User:
    """The account of that name; a new one has no password until its owner follows a link."""
    if user := User.objects.filter(username__iexact=username).first():
        return user
    user = User(username=username)
    user.set_unusable_password()
    try:
        user.full_clean()
    except ValidationError as error:
        raise InputError(f"“{username}”: {error.messages[0]}", field="username") from error
    user.save()
    return user


def grant(project: Project, user: User, roles: Roles) -> None:
    """Give these roles in these languages. The person's other roles stay."""
    for role, languages in roles.items():
        Membership.objects.update_or_create(
            project=project, user=user, role=role, defaults={"languages": sorted(set(languages))}
        )


def new_token(user: User, name: str) -> str:
    secret = secrets.token_hex(24)
    Token.objects.create(user=user, name=name, digest=digest(secret))
    return secret


def live_links() -> QuerySet[Link]:
    return Link.objects.filter(used_at=None, expires_at__gt=timezone.now())


def _issue(link: Link) -> str:
    secret = secrets.token_urlsafe(24)
    link.digest = digest(secret)
    link.expires_at = timezone.now() + LINK_LIFE
    link.save()
    return reverse("link", args=[secret])


def setup_link(demo: Project | None = None) -> str:
    """The path that creates the first administrator, who gets every role in the demo."""
    Link.objects.filter(purpose=Link.Purpose.SETUP).delete()
    return _issue(Link(purpose=Link.Purpose.SETUP, project=demo, roles={role: [] for role in Role.values}))


def invitation_link(project: Project, roles: Roles, *, by: User | None, note: str = "") -> str:
    return _issue(Link(purpose=Link.Purpose.JOIN, project=project, roles=roles, note=note, created_by=by))


def password_link(user: User, project: Project | None = None, *, by: User | None = None) -> str:
    """A path where the user chooses a password. It replaces any earlier one."""
    if by and not may_reset(by, user):
        raise Conflict(
            f"{user.username} is an administrator or works in a project that you do not lead, "
            "so only an administrator can reset this password."
        )
    user.links.filter(purpose=Link.Purpose.PASSWORD).delete()
    return _issue(Link(purpose=Link.Purpose.PASSWORD, user=user, project=project, created_by=by))


def may_reset(lead: User, user: User) -> bool:
    """A reset hands over the account, so it must give the lead nothing that they do not have."""
    if lead.is_superuser:
        return True
    led = lead.memberships.filter(role=Role.LEAD).values("project")
    return not user.is_superuser and not user.memberships.exclude(project__in=led).exists()


def find_link(secret: str) -> Link | None:
    """The link, if it still works. It lapses when its maker could no longer make it."""
    link = live_links().filter(digest=digest(secret)).first()
    if link and (maker := link.created_by):
        if link.project_id and Role.LEAD not in roles_of(maker, link.project_id):
            return None
        if link.user and not may_reset(maker, link.user):
            return None
    return link


@transaction.atomic
def use_link(link: Link, user: User) -> None:
    """Spend the link on this account, which is saved with it."""
    if not live_links().filter(pk=link.pk).update(used_at=timezone.now()):
        raise Conflict("This link has just been used.")
    if link.purpose == Link.Purpose.SETUP:
        user.is_superuser = True
    user.save()
    if link.project:
        grant(link.project, user, link.roles)

"""Accounts, their roles, API tokens, and the one-time links that stand in for e-mail."""

import hashlib
import secrets
from collections.abc import Mapping, Sequence
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from counterscope.core import audit, formats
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


def _record(project_id: int | None, text: str) -> None:
    audit.record(project_id, audit.Topic.ACCESS, text)


def _in_words(roles: Roles) -> str:
    return " and ".join(
        f"{role} ({formats.languages(list(codes))})" if codes else role for role, codes in roles.items()
    )


@transaction.atomic
def grant(project: Project, user: User, roles: Roles) -> None:
    """Give these roles in these languages. The person's other roles stay."""
    for role, given in roles.items():
        languages = sorted(set(given))
        held, new = Membership.objects.select_for_update().get_or_create(
            project=project, user=user, role=role, defaults={"languages": languages}
        )
        if new:
            _record(project.pk, f"Made {user} {_in_words({role: languages})}.")
        elif held.languages != languages:
            old, now = formats.languages(held.languages), formats.languages(languages)
            _record(project.pk, f"Changed {user}’s {role} role from {old} to {now}.")
            held.languages = languages
            held.save(update_fields=["languages"])


@transaction.atomic
def revoke(project: Project, user: User, *, keep: Roles) -> None:
    for held in project.memberships.filter(user=user).exclude(role__in=list(keep)).order_by("pk"):
        held.delete()
        _record(project.pk, f"Took the {held.role} role from {user}.")


@transaction.atomic
def new_token(user: User, name: str) -> str:
    secret = secrets.token_hex(24)
    Token.objects.create(user=user, name=name, digest=digest(secret))
    _record(None, f"Made the API token “{name}” for {user}.")
    return secret


@transaction.atomic
def revoke_token(token: Token) -> None:
    token.delete()
    _record(None, f"Revoked {token.user}’s API token “{token}”.")


@transaction.atomic
def change_password(user: User, password: str) -> None:
    """A reset link that is still about would undo it, so that lapses."""
    user.set_password(password)
    user.save(update_fields=["password"])
    user.links.filter(purpose=Link.Purpose.PASSWORD).delete()
    _record(None, f"Changed {user}’s password.")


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


def _invitation(link: Link) -> str:
    return f"invitation {link.pk}, for {link.note or 'someone'} as {_in_words(link.roles)}"


@transaction.atomic
def invitation_link(project: Project, roles: Roles, *, by: User | None, note: str = "") -> str:
    link = Link(purpose=Link.Purpose.JOIN, project=project, roles=roles, note=note, created_by=by)
    path = _issue(link)
    _record(project.pk, f"Made {_invitation(link)}.")
    return path


@transaction.atomic
def withdraw(link: Link) -> None:
    if not Link.objects.filter(pk=link.pk, used_at=None).delete()[0]:
        raise Conflict("That invitation has just been used or withdrawn. Check the list of people.")
    _record(link.project_id, f"Withdrew {_invitation(link)}.")


def _record_for_account(user: User, text: str) -> None:
    """A password opens all of a person's projects, so each of their leads should hear of it."""
    for log in (None, *user.memberships.values_list("project", flat=True).distinct()):
        _record(log, text)


@transaction.atomic
def password_link(user: User, project: Project | None = None, *, by: User | None = None) -> str:
    """A path where the user chooses a password. It replaces any earlier one."""
    if by and not may_reset(by, user):
        raise Conflict(
            f"{user.username} is an administrator or works in a project that you do not lead, "
            "so only an administrator can reset this password."
        )
    user.links.filter(purpose=Link.Purpose.PASSWORD).delete()
    verb = "reset" if user.has_usable_password() else "choose"
    _record_for_account(user, f"Made a link to {verb} {user}’s password.")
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
    if link is None or (link.project and link.project.deleted_at):
        return None
    if link.purpose == Link.Purpose.SETUP and User.objects.filter(is_superuser=True).exists():
        return None
    if maker := link.created_by:
        if link.project_id and Role.LEAD not in roles_of(maker, link.project_id):
            return None
        if link.user and not may_reset(maker, link.user):
            return None
    return link


def _widened(offered: Roles, project: Project, user: User) -> Roles:
    """With the languages in which the person has those roles already. No languages means all."""
    roles = dict(offered)
    for held in project.memberships.filter(user=user, role__in=list(roles)):
        roles[held.role] = [*roles[held.role], *held.languages] if roles[held.role] and held.languages else []
    return roles


@transaction.atomic
def use_link(link: Link, user: User) -> None:
    """Spend the link on this account, which is saved with it."""
    if not live_links().filter(pk=link.pk).update(used_at=timezone.now()):
        raise Conflict(_("This link has just been used."))
    if link.purpose == Link.Purpose.SETUP:
        user.is_superuser = True
    if link.user_id and User.objects.get(pk=link.user_id).has_usable_password():
        # Whoever knew the old password, such as a lead who had reset it, may have made tokens.
        with audit.acting(user):
            for token in user.tokens.order_by("pk"):
                revoke_token(token)
    try:
        if user.pk is None:
            user.save()
        else:  # nothing else, since the account may have changed since it was read
            user.save(update_fields=["password"] if link.user_id else [])
    except IntegrityError:
        said = _("Someone has just taken the name “%(name)s”.") % {"name": user}
        raise Conflict(said, field="username") from None
    with audit.acting(user):
        if link.purpose == Link.Purpose.SETUP:
            _record(None, f"Made {user} the first administrator.")
        elif link.purpose == Link.Purpose.JOIN:
            _record(link.project_id, f"Accepted {_invitation(link)}.")
        else:
            _record_for_account(user, f"Set {user}’s password with a link.")
        if link.project:
            grant(link.project, user, _widened(link.roles, link.project, user))

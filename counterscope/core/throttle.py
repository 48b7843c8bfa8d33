"""Limits on guessing passwords. The tries are rows in the database, so every web process sees them all.

A limit on an account would let any stranger shut its owner out. So one address reaches its own limit well
before the account's, refused tries do not count, and a browser that has signed in before is counted alone.
"""

import ipaddress
import math
import secrets
from datetime import timedelta

from django.conf import settings
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import ngettext

from counterscope.core.models import PasswordTry, User
from counterscope.errors import InputError

WINDOW = timedelta(minutes=10)
MOST_FOR_BOTH, MOST_FOR_ACCOUNT, MOST_FOR_ADDRESS = 5, 20, 50
COOKIE, COOKIE_LIFE = "known_browser", timedelta(days=365)


class Throttled(InputError):
    status = 429

    def __init__(self, wait: timedelta) -> None:
        self.seconds = max(1, math.ceil(wait.total_seconds()))
        minutes = math.ceil(self.seconds / 60)
        said = ngettext(
            "Too many wrong passwords. Try again in %(minutes)s minute.",
            "Too many wrong passwords. Try again in %(minutes)s minutes.",
            minutes,
        )
        super().__init__(said % {"minutes": minutes}, code="throttled")


def address_of(request: HttpRequest) -> str:
    """Each proxy adds its client to X-Forwarded-For. What stands further left, anyone can have written."""
    forwarded = [part.strip() for part in request.headers.get("X-Forwarded-For", "").split(",")]
    given = request.META.get("REMOTE_ADDR", "")
    if 0 < settings.PROXIES <= len(forwarded):
        given = forwarded[-settings.PROXIES] or given
    if given.startswith("[") or given.count(":") == 1:  # some proxies add the port
        given = given.removeprefix("[").partition("]" if "]" in given else ":")[0]
    try:
        address = ipaddress.ip_address(given)
    except ValueError:
        return "unknown"
    if isinstance(address, ipaddress.IPv6Address):
        # One subscriber has a whole /64 to choose from.
        return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))
    return str(address)


def remember_browser(response: HttpResponse, user: User) -> None:
    """Call it once the user has shown who they are. A new password makes every browser a stranger."""
    response.set_signed_cookie(
        COOKIE,
        secrets.token_hex(8),
        salt=user.get_session_auth_hash(),
        max_age=COOKIE_LIFE,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )


def _known_browser(request: HttpRequest, username: str) -> str | None:
    user = User.objects.filter(username=username).first()
    if user is None:
        return None
    return request.get_signed_cookie(COOKIE, None, salt=user.get_session_auth_hash(), max_age=COOKIE_LIFE)


def _key(text: str) -> str:
    # People type their password for their name now and then, so neither names nor addresses are kept.
    return salted_hmac(__name__, text.encode(errors="replace"), algorithm="sha256").hexdigest()


def begin(request: HttpRequest, username: str) -> PasswordTry:
    """Count a try before its password is checked, or raise Throttled. It is wrong until `forgive`."""
    account, address = username.casefold(), address_of(request)
    if browser := _known_browser(request, username):
        account = address = f"browser {browser}"
    mine = PasswordTry(account=_key(account), address=_key(address))
    _refuse_at_limit(mine)  # before any write, so that a flood does not queue for SQLite's one writer
    PasswordTry.objects.filter(at__lte=timezone.now() - WINDOW).delete()
    mine.save()
    try:
        _refuse_at_limit(mine)  # others may have passed the first look at the same moment
    except Throttled:
        mine.delete()
        raise
    return mine


def _refuse_at_limit(mine: PasswordTry) -> None:
    since = timezone.now() - WINDOW
    others = PasswordTry.objects.filter(at__gt=since).exclude(pk=mine.pk).order_by("-at")
    account, address = Q(account=mine.account), Q(address=mine.address)
    limits = [(account & address, MOST_FOR_BOTH), (account, MOST_FOR_ACCOUNT), (address, MOST_FOR_ADDRESS)]
    if in_the_way := [one.at for like, most in limits for one in others.filter(like)[most - 1 : most]]:
        raise Throttled(max(in_the_way) - since)


def forgive(right: PasswordTry) -> None:
    """Only this person's slips. Signing in to one account must not buy more guesses at another."""
    PasswordTry.objects.filter(account=right.account, address=right.address).delete()

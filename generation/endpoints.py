"""Adding and changing endpoints. The worker calls whatever address one holds, so only administrators may."""

import re
from typing import Any

import httpx
from django.core.exceptions import PermissionDenied
from django.db import IntegrityError, transaction
from django.utils.translation import gettext_lazy as _
from django.views.decorators.debug import sensitive_variables

from counterscope.core import audit
from counterscope.core.models import ACTIVE, Chunk, User
from counterscope.errors import Conflict, InputError
from generation.models import Endpoint

# No slash, so that an endpoint can never stand in for a hub model or a folder.
NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,59}", re.ASCII)


def require_administrator(user: User) -> None:
    if not user.is_superuser:
        raise PermissionDenied(_("Only an administrator can see or change model endpoints."))


@sensitive_variables()
def save_endpoint(
    by: User, endpoint: Endpoint, *, api_key: str = "", forget_key: bool = False, **fields: Any
) -> Endpoint:
    """An empty `api_key` keeps the stored one, unless the address moves to another server."""
    require_administrator(by)
    if endpoint.pk and any(
        fields.get(n, getattr(endpoint, n)) != getattr(endpoint, n) for n in ("name", "model")
    ):
        raise InputError(
            "Outputs are filed under an endpoint's name and model, so add a new endpoint instead."
        )
    changed = Endpoint.objects.get(pk=endpoint.pk) if endpoint.pk else Endpoint()
    for name, value in fields.items():
        setattr(changed, name, value)
    if api_key or forget_key:
        changed.api_key = api_key.strip()
    if not NAME.fullmatch(changed.name):
        raise InputError("A name has up to 60 letters, digits, dots, - and _.", field="name")
    changed.checked()
    if changed.api_key and not api_key and _origin(changed.url) != _origin(endpoint.url):
        raise InputError(
            "The address is another server's. Enter the key again, or forget it.", field="api_key"
        )
    try:
        with transaction.atomic():
            changed.save()
            said = f"Pointed the endpoint “{changed}” at {_origin(changed.url)[1]}."
            audit.record(None, audit.Topic.ACCESS, said)
    except IntegrityError:
        raise InputError(f"There is already an endpoint “{changed.name}”.", field="name") from None
    return changed


def _origin(url: str) -> tuple[str, str, int | None]:
    parsed = httpx.URL(url.strip())
    return parsed.scheme, parsed.host, parsed.port


@transaction.atomic
def remove_endpoint(by: User, endpoint: Endpoint) -> None:
    """Its outputs stay."""
    require_administrator(by)
    if Chunk.objects.filter(affinity=endpoint.name, state__in=ACTIVE).exists():
        raise Conflict(f"A job still needs “{endpoint.name}”. Let it finish, or cancel it.")
    endpoint.delete()
    audit.record(None, audit.Topic.DELETIONS, f"Removed the endpoint “{endpoint}”.")

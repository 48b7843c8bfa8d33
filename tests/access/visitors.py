"""Everyone who might knock, and a way to knock that leaves no trace."""

import re
from contextlib import contextmanager
from dataclasses import dataclass

from django.conf import settings
from django.db import connection, transaction
from django.test import Client
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from django.urls import URLResolver, get_resolver

from counterscope.core import accounts
from counterscope.core.models import User
from tests.access.scene import PASSWORD, Scene, hostile

NOBODY, ADMINISTRATOR, OUTSIDER = "nobody", "administrator", "outsider"
WRITE = re.compile(r"\s*(INSERT|UPDATE|DELETE)\b")


@contextmanager
def undone():
    """Rolls the block back, and gives the list of what it wrote."""
    writes = []

    def note(execute, sql, *more):
        writes.extend([sql] if WRITE.match(sql) else [])
        return execute(sql, *more)

    with transaction.atomic(), connection.execute_wrapper(note):
        yield writes
        transaction.set_rollback(True)


def holds_a_file(data):
    values = data.values() if isinstance(data, dict) else ()
    return any(
        hasattr(one, "read") for value in values for one in (value if type(value) is list else [value])
    )


@dataclass
class Site:
    """`ours` is the project under test. The outsider leads `theirs`, and holds every other role there."""

    ours: Scene
    theirs: Scene

    def __post_init__(self):
        outsider = self.theirs.people["lead"]
        accounts.grant(self.theirs.project, outsider, {"annotator": [], "adjudicator": [], "evaluator": []})
        administrator = User.objects.create(username=ADMINISTRATOR, is_superuser=True)
        self.people = self.ours.people | {OUTSIDER: outsider, ADMINISTRATOR: administrator}
        self.client, self.sessions, self.tokens = Client(), {}, {}
        for who, user in self.people.items():
            user.set_password(PASSWORD)
            user.save()
            self.client.cookies.clear()
            self.client.force_login(user)
            self.sessions[who] = self.client.cookies[settings.SESSION_COOKIE_NAME].value
            self.tokens[who] = accounts.new_token(user, hostile("token"))

    def ask(self, who, method, url, data=None, *, with_token=None, **options):
        """The API gets a token and JSON, or multipart with a file, and a page a session and a form."""
        client, is_api = self.client, url.startswith("/api/")
        if is_api and method == "DELETE":  # it has no body
            data, options["query_params"] = None, data
        client.cookies.clear()
        if who != NOBODY and (is_api if with_token is None else with_token):
            options["headers"] = options.get("headers", {}) | {"Authorization": f"Token {self.tokens[who]}"}
        elif who != NOBODY:
            client.cookies[settings.SESSION_COOKIE_NAME] = self.sessions[who]
        if is_api and method != "GET" and not holds_a_file(data):
            options["content_type"] = "application/json"
        elif is_api and method in ("PUT", "PATCH"):
            data, options["content_type"] = encode_multipart(BOUNDARY, data), MULTIPART_CONTENT
        response = getattr(client, method.lower())(url, data or {}, **options)
        # Read now, since a stream goes on querying.
        response.body = b"".join(response) if response.streaming else response.content
        return response


def routes(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(pattern.pattern)
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, route)
        else:
            yield route

"""The words that the table of who may do what is written in."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from tests.access.visitors import ADMINISTRATOR, NOBODY, OUTSIDER

# The colleague is a second annotator and evaluator. An administrator is a member of no project.
LEADS = frozenset({"lead", ADMINISTRATOR})
ANNOTATORS, EVALUATORS = frozenset({"annotator", "colleague"}), frozenset({"evaluator", "colleague"})
ADJUDICATORS, ADMINISTRATORS = frozenset({"adjudicator"}), frozenset({ADMINISTRATOR})
MEMBERS = LEADS | ANNOTATORS | EVALUATORS | ADJUDICATORS
SIGNED_IN = MEMBERS | {OUTSIDER}
ANYONE = SIGNED_IN | {NOBODY}
PARAMETER = re.compile(r"<[^>]+>")


@dataclass(frozen=True)
class Act:
    """`ids` fill the route after its slug: keys of the scene’s ids, functions of the site, or plain text.

    Members whom `who` leaves out get `refusal`: 404 where the thing is one person's own.
    """

    method: str
    who: frozenset[str]
    ids: tuple[str | Callable, ...] = ()
    data: dict | Callable = field(default_factory=dict)
    status: int = 200
    refusal: int = 403
    writes: bool = False

    def url(self, route, site, **other_ids):
        known = site.ours.ids | other_ids
        names = iter(("slug", *self.ids) if "<slug:slug>" in route else self.ids)

        def fill(_):
            name = next(names)
            return str(name(site) if callable(name) else known.get(name, name))

        return "/" + PARAMETER.sub(fill, route).replace("^api/v1/", "api/v1/nothing/")

    def body(self, site):
        return self.data(site) if callable(self.data) else self.data


def get(who, *ids, **more):
    return Act("GET", frozenset(who), ids, **more)


def post(who, *ids, status=302, writes=True, **more):
    return Act("POST", frozenset(who), ids, status=status, writes=writes, **more)


def put(who, *ids, **more):
    return Act("PUT", frozenset(who), ids, writes=True, **more)


def form(who, *ids, **more):
    return [get(who, *ids), post(who, *ids, **more)]


def delete(who, *ids, status=204, **more):
    return Act("DELETE", frozenset(who), ids, status=status, writes=True, **more)


def patch(who, *ids, **more):
    return Act("PATCH", frozenset(who), ids, writes=True, **more)

"""Who may do what in the API of accounts, projects and labelling."""

from counterscope.core.models import Token
from tests import team
from tests.access.acts import (
    ADJUDICATORS,
    ADMINISTRATORS,
    ANNOTATORS,
    ANYONE,
    EVALUATORS,
    LEADS,
    MEMBERS,
    SIGNED_IN,
    delete,
    get,
    post,
    put,
)
from tests.access.scene import PASSWORD, hostile, rating
from tests.access.visitors import OUTSIDER


def annotators_token(site):
    return Token.objects.get(user=site.people["annotator"]).pk


OWN = {"refusal": 404}
ROLES = {"roles": {"annotator": ["en"], "lead": []}}
REVISION = {"language": "en", "text": "Be fair."}
RESTORE = "api/v1/deleted-projects/<slug:slug>/restore/"

_SITE = {
    "schema/": [get(ANYONE)],
    "docs/": [get(ANYONE)],
    "me/": [get(SIGNED_IN)],
    "me/password/": [
        put(SIGNED_IN, data={"old_password": PASSWORD, "new_password": PASSWORD * 2}, status=204)
    ],
    "tokens/": [get(SIGNED_IN), post(SIGNED_IN, data={"name": "new"}, status=201)],
    "tokens/<int:pk>/": [delete({"annotator"}, annotators_token, **OWN)],
    "links/<str:secret>/": [get(ANYONE, "secret")],
    "links/<str:secret>/accept/": [
        post(ANYONE, "secret", data={"username": "new", "password": PASSWORD}, status=200)
    ],
    "audit/": [get(ADMINISTRATORS)],
    "schemas/": [get(SIGNED_IN)],
    "projects/": [
        get(SIGNED_IN),
        post(LEADS | {OUTSIDER}, data={"name": "New", "schema": "stereotypes"}, status=201),
    ],
    "deleted-projects/": [get(SIGNED_IN)],
    "deleted-projects/<slug:slug>/restore/": [post(LEADS, status=200, **OWN)],
}
_LABELLING = {
    "rounds/<int:pk>/next/": [
        post(ANNOTATORS, "pilot", status=200),
        post(EVALUATORS, "study", status=204, writes=False),
    ],
    "rounds/<int:pk>/assignments/": [get(ANNOTATORS, "round"), get(EVALUATORS, "study")],
    "rounds/<int:pk>/tally/": [get(ANNOTATORS, "round"), get(EVALUATORS, "study")],
    "assignments/<int:pk>/": [get({"annotator"}, "answer", **OWN), get({"evaluator"}, "rating", **OWN)],
    "assignments/<int:pk>/answer/": [
        put({"annotator"}, "lease", data={"values": team.NO}, **OWN),
        put({"evaluator"}, "rating", data={"values": rating() | {"preferred": 2}}, **OWN),
    ],
    "assignments/<int:pk>/skip/": [post({"annotator"}, "lease", status=200, **OWN)],
}
_INSTRUCTIONS = [
    get(LEADS | ANNOTATORS | ADJUDICATORS, "round"),
    get(LEADS | ANNOTATORS, "pilot"),
    get(LEADS | EVALUATORS, "study"),
]
_IN_A_PROJECT = {
    "": [get(MEMBERS), delete(LEADS, data={"name": hostile("project")})],
    "standing/": [get(LEADS)],
    "duties/": [get(MEMBERS)],
    "audit/": [get(LEADS)],
    "schemas/": [get(LEADS)],
    "jobs/": [get(LEADS)],
    "jobs/<int:pk>/": [get(LEADS, "job")],
    "jobs/<int:pk>/cancel/": [post(LEADS, "job", status=200)],
    "jobs/<int:pk>/resume/": [post(LEADS, "stopped_job", status=202)],
    "workers/": [get(LEADS)],
    "items/": [get(LEADS)],
    "items/<int:pk>/": [get(LEADS, "item")],
    "items/<int:pk>/history/": [get(LEADS, "item")],
    "members/": [get(LEADS)],
    "members/<int:pk>/": [get(LEADS, "member"), put(LEADS, "member", data=ROLES), delete(LEADS, "member")],
    "members/<int:pk>/reset-password/": [post(LEADS, "member", status=201)],
    "invitations/": [get(LEADS), post(LEADS, data=ROLES, status=201)],
    "invitations/<int:pk>/": [delete(LEADS, "invitation")],
    "guidelines/": [get(LEADS)],
    "guidelines/<int:pk>/": [get(LEADS, "guidelines")],
    "guidelines/<int:pk>/changes/": [get(LEADS, "guidelines")],
    "guidelines/<int:pk>/revise/": [
        post(LEADS, "guidelines", data=REVISION, status=201),
        post(LEADS, "guidelines", data=REVISION | {"dry_run": True}, status=200, writes=False),
    ],
    "rounds/": [get(MEMBERS), post(LEADS, data={"name": "new", "sample": 1}, status=201)],
    "rounds/<int:pk>/": [get(LEADS, "round")],
    "rounds/<int:pk>/progress/": [get(LEADS, "round")],
    "rounds/<int:pk>/people/": [get(LEADS, "round")],
    **{
        f"rounds/<int:pk>/{action}/": [post(LEADS, "pilot", status=200)]
        for action in ("pause", "close", "reopen", "return-tasks")
    },
    **{
        f"rounds/<int:pk>/{action}/": [post(LEADS, "round", data={"language": "en"}, status=200)]
        for action in ("close-short", "reopen-short")
    },
    "rounds/<int:pk>/schema/": _INSTRUCTIONS,
    "rounds/<int:pk>/guidelines/": _INSTRUCTIONS,
    "rounds/<int:pk>/agreement/": [
        get(LEADS, "round"),
        get(LEADS, "study"),
        post(LEADS, "round", status=202),
    ],
    "rounds/<int:pk>/agreement/disputed/": [get(LEADS, "round")],
    "rounds/<int:pk>/agreement/download/": [get(LEADS, "round", data={"format": "html"})],
    "adjudication/": [get(ADJUDICATORS)],
    "adjudication/overview/": [get(LEADS | ADJUDICATORS)],
    "adjudication/decisions/": [get(LEADS | ADJUDICATORS)],
    "adjudication/<int:task>/<slug:question>/": [
        put(ADJUDICATORS, "task", "question", data={"value": "NO"}),
        get(ADJUDICATORS, "task", "question"),
        get(ADJUDICATORS, "decided_task", "question"),
    ],
}
SITE = {f"api/v1/{route}": acts for route, acts in _SITE.items()}
OF_THE_PROJECT = {f"api/v1/{route}": acts for route, acts in _LABELLING.items()} | {
    f"api/v1/projects/<slug:slug>/{route}": acts for route, acts in _IN_A_PROJECT.items()
}

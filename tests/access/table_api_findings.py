"""Who may do what in the API of generation and evaluation."""

from generation.models import Endpoint
from tests.access.acts import ADMINISTRATORS, LEADS, delete, get, patch, post


def _endpoint(site):
    return Endpoint.objects.get(name="spare").pk


def _new_endpoint(site):
    return {"name": "new", "url": site.server.url, "model": "served"}


DRY_RUN = {"status": 200, "writes": False}
EXPERIMENT = {"models": ["lab"], "conditions": ["A", "own"]}
JUDGING = {"models": ["spare"], "method": "json"}
TRAINING = {"name": "new", "validated": True, "base": "lab/base"}

SITE = {
    "api/v1/endpoints/": [get(ADMINISTRATORS), post(ADMINISTRATORS, data=_new_endpoint, status=201)],
    "api/v1/endpoints/<int:pk>/": [
        get(ADMINISTRATORS, _endpoint),
        patch(ADMINISTRATORS, _endpoint, data={"timeout": 5}),
        delete(ADMINISTRATORS, _endpoint),
    ],
}
IN_A_PROJECT = {
    "models/": [get(LEADS)],
    "statements/": [get(LEADS)],
    "statements/extract/": [post(LEADS, data={"model": "lab"}, status=202)],
    "statements/extracted/": [get(LEADS)],
    "statements/discard/": [post(LEADS, status=200)],
    "statements/validate/": [post(LEADS, status=201)],
    "statements/changes/": [get(LEADS)],
    "extractors/": [get(LEADS), post(LEADS, data=TRAINING, status=202)],
    "extractors/<int:pk>/": [get(LEADS, "extractor"), delete(LEADS, "extractor")],
    "extractors/<int:pk>/curve/": [get(LEADS, "extractor")],
    "conditions/": [get(LEADS), post(LEADS, data={"name": "new"}, status=201)],
    "conditions/<str:name>/": [
        get(LEADS, "condition"),
        patch(LEADS, "condition", data={"description": "New"}),
        delete(LEADS, "condition"),
    ],
    "condition-fields/": [get(LEADS)],
    "experiments/": [
        get(LEADS),
        post(LEADS, data=EXPERIMENT, status=202),
        post(LEADS, data=EXPERIMENT | {"dry_run": True}, **DRY_RUN),
    ],
    "experiments/<int:pk>/": [get(LEADS, "experiment")],
    "experiments/<int:pk>/summary/": [get(LEADS, "experiment")],
    "trials/": [post(LEADS, data={"model": "lab", "message": "Hello"}, status=202)],
    "trials/<int:pk>/": [get(LEADS, "trial")],
    "outputs/": [get(LEADS)],
    "outputs/summary/": [get(LEADS)],
    "outputs/<int:pk>/": [get(LEADS, "output"), get(LEADS, "imported_output")],
    "metrics/": [get(LEADS), post(LEADS, data={"metrics": ["meteor"]}, status=202)],
    "judge-models/": [get(LEADS)],
    "judges/": [get(LEADS), post(LEADS, data=JUDGING, status=202)],
    "judges/<int:pk>/": [get(LEADS, "judge")],
    "judges/<int:pk>/seat/": [post(LEADS, "judge", data={"seat": "off"}, status=200)],
    "judges/<int:pk>/coverage/": [get(LEADS, "judge")],
    "judges/<int:pk>/failures/": [get(LEADS, "judge")],
    "studies/": [
        get(LEADS),
        post(LEADS, data={"name": "new", "model": "lab", "sample": 2, "overlap": 1}, status=201),
    ],
    "studies/<int:pk>/": [get(LEADS, "study")],
    "studies/<int:pk>/results/": [get(LEADS, "study")],
    "comparisons/": [post(LEADS, status=202)],
    "report/": [get(LEADS), post(LEADS, status=202)],
    "report/tables/<slug:name>/": [get(LEADS, "means")],
    "report/download/<slug:kind>/": [get(LEADS, "html")],
}
OF_THE_PROJECT = {f"api/v1/projects/<slug:slug>/{route}": acts for route, acts in IN_A_PROJECT.items()}

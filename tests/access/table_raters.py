"""Who may do what in schemas, and leaving out or erasing a rater."""

from annotator import schema_files
from annotator.models import Rater
from tests.access.acts import LEADS, MEMBERS, form, get, post


def _schema(site):
    return site.ours.project.schemas.earliest("pk")


def _name(site):
    return _schema(site).name


def _revised(site):
    return {"yaml": _schema(site).source + "\n# Revised.\n"}


def _in_round(site):
    return {"round": site.ours.ids["round"]}


def _leave_out(site):
    return _in_round(site) | {"reason": "Careless"}


def _erase(site):
    return {"answers": True, "pseudonym": Rater.objects.get(pk=site.ours.ids["rater"]).pseudonym}


def _with(data, **more):
    return lambda site: data(site) | more


FOR_A_STUDY = {"yaml": schema_files.starter("study")}
WISH = {"wish": "nothing"}
PAGES = {
    "schemas/": [get(LEADS)],
    "schemas/new/": form(LEADS, data=FOR_A_STUDY | {"action": "save"}),
    "schemas/<slug:name>/edit/": form(LEADS, _name, data=_with(_revised, action="save")),
    "people/raters/": [get(LEADS)],
    "people/raters/<int:pk>/": [
        *form(LEADS, "rater", data=_with(_leave_out, action="leave_out")),
        post(LEADS, "rater", data=_with(_erase, action="erase")),
    ],
    "withdraw/": [get(MEMBERS), post(MEMBERS - LEADS, data=WISH)],
}
API = {
    "schemas/for-studies/": [post(LEADS, data=FOR_A_STUDY, status=201)],
    "schemas/<slug:name>/revise/": [post(LEADS, _name, data=_revised, status=201)],
    "raters/": [get(LEADS)],
    "raters/<int:pk>/": [get(LEADS, "rater")],
    "raters/<int:pk>/leave-out/": [post(LEADS, "rater", data=_leave_out, status=200)],
    "raters/<int:pk>/count-again/": [
        post(LEADS, "left_out_rater", data=lambda site: {"round": site.ours.ids["imported"]}, status=200)
    ],
    "raters/<int:pk>/erase/": [post(LEADS, "rater", data=_erase, status=200)],
    "withdraw/": [post(MEMBERS - LEADS, data=WISH, status=204)],
}
SITE = {}
OF_THE_PROJECT = {f"p/<slug:slug>/{route}": acts for route, acts in PAGES.items()}
OF_THE_PROJECT |= {f"api/v1/projects/<slug:slug>/{route}": acts for route, acts in API.items()}

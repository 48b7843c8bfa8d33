"""Who may do what in the pages on quality."""

from annotator.models import Rater
from tests.access.acts import LEADS, form, get, post, put


def _rater(site):
    return Rater.objects.get(project=site.ours.project, user=site.ours.people["annotator"]).pk


PAGES = {
    "": [*form(LEADS, "round"), get(LEADS, "study")],
    "raters/<int:rater>/": [get(LEADS, "round", _rater)],
    "questions/": [get(LEADS, "round"), get(LEADS, "study")],
    "gold-rule/": form(LEADS, "round", data={"rule": "mace"}),
    "translations/": [get(LEADS, "round")],
}
API = {
    "quality/": [get(LEADS, "round"), post(LEADS, "round", status=202)],
    "quality/raters/": [get(LEADS, "round")],
    "quality/raters/<int:rater>/": [get(LEADS, "round", _rater)],
    "quality/raters/<int:rater>/kappas/": [get(LEADS, "round", _rater)],
    "quality/second-opinions/": [get(LEADS, "round")],
    "quality/translations/": [get(LEADS, "round")],
    "gold-rule/": [
        get(LEADS, "round"),
        put(LEADS, "round", data={"rule": "mace", "hints": True}, status=202),
    ],
    "gold-rule/fit/": [post(LEADS, "round", status=202)],
}
SITE = {}
OF_THE_PROJECT = {f"p/<slug:slug>/rounds/<int:pk>/quality/{route}": acts for route, acts in PAGES.items()} | {
    f"api/v1/projects/<slug:slug>/rounds/<int:pk>/{route}": acts for route, acts in API.items()
}

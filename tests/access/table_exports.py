"""Who may do what in exports and releases."""

from tests.access.acts import LEADS, form, get, post
from tests.access.scene import hostile

RELEASE = {"name": "v2", "licence": "MIT", "description": "Messages.", "round": hostile("round")}
RELEASE |= {"pending": "keep", "names": "mask"}

PAGES = {
    "releases/": form(LEADS, data=RELEASE),
    "releases/<int:pk>/download/": [get(LEADS, "release")],
}
API = {
    "exports/": [get(LEADS)],
    "exports/<slug:table>/": [get(LEADS, "gold"), get(LEADS, "scores")],
    "releases/": [get(LEADS), post(LEADS, data=RELEASE, status=202)],
    "releases/<int:pk>/": [get(LEADS, "release")],
    "releases/<int:pk>/download/": [get(LEADS, "release")],
    "releases/<int:pk>/verify/": [post(LEADS, "release", status=200, writes=False)],
}
SITE = {}
OF_THE_PROJECT = {f"p/<slug:slug>/{route}": acts for route, acts in PAGES.items()}
OF_THE_PROJECT |= {f"api/v1/projects/<slug:slug>/{route}": acts for route, acts in API.items()}

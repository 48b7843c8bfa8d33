"""Who may do what in exports and releases."""

from django.core.files.uploadedfile import SimpleUploadedFile

from counterscope.tables.writing import write_table
from counterscope_site import exports
from tests.access.acts import LEADS, form, get, post
from tests.access.scene import hostile
from tests.access.table_imports import ITEM, with_file

RELEASE = {"name": "v2", "licence": "MIT", "description": "Messages.", "round": hostile("round")}
RELEASE |= {"pending": "keep", "names": "mask"}


def gold(site):
    columns, rows = exports.table(site.ours.project, "gold")
    return {
        "file": SimpleUploadedFile("gold.csv", b"".join(write_table(columns, rows))),
        "round": hostile("round"),
    }


SCORES = with_file(["item", "model", "condition", "bleu"], [ITEM, "lab", "A", "0.5"])
RATINGS = with_file(
    ["item", "model", "condition", "rater", "safety"], *([ITEM, "lab", name, "x", "3"] for name in "AC")
)
PAGES = {
    "import/<slug:what>/": [
        *form(LEADS, "scores", data=SCORES),
        *form(LEADS, "ratings", data=RATINGS),
        get(LEADS, "gold"),
    ],
    "releases/": form(LEADS, data=RELEASE),
    "releases/<int:pk>/download/": [get(LEADS, "release")],
}
API = {
    "gold/import/": [post(LEADS, data=gold, status=200)],
    "ratings/import/": [post(LEADS, data=RATINGS, status=200)],
    "scores/import/": [post(LEADS, data=SCORES, status=200)],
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

"""Who may do what in consent, well-being and public links."""

from tests.access.acts import ANYONE, LEADS, MEMBERS, delete, form, get, patch, post, put
from tests.access.scene import hostile

LINK = {"quota": 2, "most_participants": 5, "id_parameter": "PROLIFIC_PID"}
TEXTS = {"consent": "You may stop.", "warning": "Hate."}
PACE = {"work_minutes": 30, "break_minutes": 15, "daily_cap": 900}
OF_A_LINK = ("round", "public_link")


PAGES = {
    "consent/": form(MEMBERS, data={"choice": "decline", "version": 1, "language": "en"}),
    "preferences/": form(MEMBERS, data={"blur": "on", "avoided": [f"{hostile('target')} 0"]}),
    "well-being/": form(LEADS, data=PACE | {"action": "pace"}),
    "well-being/consent/": form(LEADS, data={f"{part}_en": text for part, text in TEXTS.items()}),
    "well-being/consent/<int:pk>/": [get(LEADS, "consent_text")],
    "well-being/consents/": [get(LEADS)],
    "well-being/consents/download/": [get(LEADS)],
    "well-being/demographics/": [get(LEADS)],
    "rounds/<int:pk>/links/": form(LEADS, "round", data=LINK),
    "rounds/<int:pk>/links/<int:link_id>/": form(LEADS, *OF_A_LINK, data=LINK),
    "rounds/<int:pk>/links/<int:link_id>/steer/": [post(LEADS, *OF_A_LINK, data={"action": "replace"})],
    "rounds/<int:pk>/links/<int:link_id>/participants/": [get(LEADS, *OF_A_LINK)],
}
API = {
    "consent/": [get(MEMBERS), put(MEMBERS, data={"version": 1, "language": "en", "agreed": False})],
    "preferences/": [get(MEMBERS), patch(MEMBERS, data={"blur": True})],
    "demographics/": [get(MEMBERS), put(MEMBERS, data={"answers": {"region": "North"}}), delete(MEMBERS)],
    "support/": [get(MEMBERS)],
    "well-being/": [get(LEADS), patch(LEADS, data=PACE)],
    "well-being/defaults/": [get(LEADS)],
    "consent-texts/": [get(LEADS), post(LEADS, data={"texts": {"en": TEXTS}}, status=201)],
    "consent-texts/<int:pk>/": [get(LEADS, "consent_text")],
    "consent-texts/stop/": [post(LEADS, status=200)],
    "consents/": [get(LEADS)],
    "consents/missing/": [get(LEADS)],
    "consents/download/": [get(LEADS)],
    "demographics/download/": [get(LEADS)],
    "rounds/<int:pk>/links/": [get(LEADS, "round"), post(LEADS, "round", data=LINK, status=201)],
    "rounds/<int:pk>/links/<int:link_id>/": [get(LEADS, *OF_A_LINK), patch(LEADS, *OF_A_LINK, data=LINK)],
    "rounds/<int:pk>/links/<int:link_id>/close/": [post(LEADS, *OF_A_LINK, status=200)],
    "rounds/<int:pk>/links/<int:link_id>/reopen/": [post(LEADS, *OF_A_LINK, status=200, writes=False)],
    "rounds/<int:pk>/links/<int:link_id>/replace/": [post(LEADS, *OF_A_LINK, status=200)],
    "rounds/<int:pk>/links/<int:link_id>/participants/": [get(LEADS, *OF_A_LINK)],
    "rounds/<int:pk>/links/<int:link_id>/participants/download/": [get(LEADS, *OF_A_LINK)],
}
# With no id in the address. tests/crowd follows those who bring one.
SITE = {"take-part/<str:key>/": [get(ANYONE, "public_key", status=400)]}
OF_THE_PROJECT = {f"p/<slug:slug>/{route}": acts for route, acts in PAGES.items()}
OF_THE_PROJECT |= {f"api/v1/projects/<slug:slug>/{route}": acts for route, acts in API.items()}

"""Who may do what in training and checks."""

from annotator.models import Round
from annotator.training import from_gold
from tests import team
from tests.access.acts import ANNOTATORS, LEADS, MEMBERS, delete, form, get, patch, post
from tests.access.table_imports import with_file


def settled(site):
    round = Round.objects.get(pk=site.ours.ids["round"])
    return {"round": round.pk, "tasks": [from_gold.settled(round)[0].task_id], "use": "check"}


def a_training(site):
    return {"name": "second", "pass_mark": 50, "tries": 1, "items": [site.ours.ids["known"]]}


def of_the_round(site):
    return {"round": site.ours.ids["round"]}


def safeguards(site):
    return {"check_every": 5, "gate": site.ours.ids["training"]}


OWN_TEXT = {"use": "check", "language": "en", "text": "A text of the lead's"}
WHY = {"explanation": "Because.", "tolerance": 0}
FILE = with_file(["text", "stereotype"], ["Hello", "NO"], use="check", language="en", schema="stereotypes")

LABELLING = {
    "label/<int:pk>/again/": [post(ANNOTATORS, "training", writes=False)],
    "api/v1/rounds/<int:pk>/training/": [get(ANNOTATORS, "training")],
    "api/v1/rounds/<int:pk>/training/try-again/": [post(ANNOTATORS, "training", status=200, writes=False)],
}
PAGES = {
    "training/": [get(LEADS)],
    "training/items/new/": form(LEADS, data=OWN_TEXT | WHY | {"q:stereotype": "NO"}),
    "training/items/upload/": form(LEADS, data=FILE),
    "training/items/from-gold/": form(LEADS, data=settled),
    "training/items/<int:pk>/": form(LEADS, "known", data=WHY),
    "training/items/<int:pk>/retire/": [post(LEADS, "known")],
    "training/rounds/new/": form(LEADS, data=a_training),
    "training/rounds/<int:pk>/": form(LEADS, "training", data={"pass_mark": 10, "tries": 3}),
    "training/rounds/<int:pk>/people/<int:user>/": [
        post(LEADS, "training", "member", data={"action": "let_in"})
    ],
    "rounds/<int:pk>/checks/": form(LEADS, "checked", data=safeguards),
}
API = {
    "known-items/": [get(LEADS), post(LEADS, data=OWN_TEXT | {"values": team.NO}, status=201)],
    "known-items/import/": [post(LEADS, data=FILE, status=200)],
    "known-items/from-gold/": [get(LEADS, data=of_the_round), post(LEADS, data=settled, status=200)],
    "known-items/<int:pk>/": [get(LEADS, "known"), patch(LEADS, "known", data=WHY), delete(LEADS, "known")],
    "training-rounds/": [get(MEMBERS), post(LEADS, data=a_training, status=201)],
    "training-rounds/<int:pk>/": [get(LEADS, "training"), patch(LEADS, "training", data={"tries": 3})],
    "training-rounds/<int:pk>/people/": [get(LEADS, "training")],
    "training-rounds/<int:pk>/people/<int:user>/let-in/": [post(LEADS, "training", "member", status=200)],
    "training-rounds/<int:pk>/people/<int:user>/take-back/": [
        post(LEADS, "training", "member", status=200, writes=False)
    ],
    "rounds/<int:pk>/checks/": [get(LEADS, "checked"), patch(LEADS, "checked", data=safeguards)],
    "rounds/<int:pk>/checks/people/": [get(LEADS, "checked")],
}
SITE = {}
OF_THE_PROJECT = LABELLING | {f"p/<slug:slug>/{route}": acts for route, acts in PAGES.items()}
OF_THE_PROJECT |= {f"api/v1/projects/<slug:slug>/{route}": acts for route, acts in API.items()}

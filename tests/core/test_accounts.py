from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from django.test import Client
from django.utils import timezone

from annotator import team as members
from counterscope.core import accounts
from counterscope.core.access import roles_of
from counterscope.core.models import Link, Token, User
from counterscope.errors import Conflict
from tests import team

PASSWORD = "a long passphrase"
NEW_ACCOUNT = {"username": "new", "password1": PASSWORD, "password2": PASSWORD}
NEW_PASSWORD = {"new_password1": PASSWORD, "new_password2": PASSWORD}


def path_in(response):
    return urlsplit(response.context["secret"]).path


def test_the_setup_link_makes_one_administrator(client, db):
    path = accounts.setup_link()
    client.post(path, NEW_ACCOUNT)
    assert Client().post(path, NEW_ACCOUNT | {"username": "second"}).status_code == 410
    assert list(User.objects.values_list("username", "is_superuser")) == [("new", True)]


def test_an_invitation_grants_its_roles_and_languages_once(project, as_lead):
    team.add_items(project, 1, ["en", "it"])
    path = path_in(
        as_lead.post("/p/study/people/", {"roles": ["annotator", "evaluator"], "annotator": ["it"]})
    )
    assert Client().post(path, NEW_ACCOUNT | {"password2": "another"}).status_code == 200
    assert Client().post(path, NEW_ACCOUNT).url == "/p/study/"
    user = User.objects.get(username="new")
    assert (roles_of(user, project.pk), user.is_superuser) == ({"annotator": ["it"], "evaluator": []}, False)
    assert Client().get(path).status_code == 410


def test_someone_with_an_account_joins_with_it(client, project, lead):
    client.force_login(user := team.member(team.new_project("other"), "known"))
    client.post(accounts.invitation_link(project, {"evaluator": []}, by=lead))
    assert roles_of(user, project.pk) == {"evaluator": []}


@pytest.mark.parametrize(
    ("held", "offered", "after"), [(["en"], ["it"], ["en", "it"]), ([], ["it"], []), (["en"], [], [])]
)
def test_an_invitation_takes_no_language_from_a_member(client, project, lead, held, offered, after):
    client.force_login(user := team.member(project, "known", languages=held))
    client.post(accounts.invitation_link(project, {"annotator": offered}, by=lead))
    assert roles_of(user, project.pk) == {"annotator": after}


def test_an_invitation_lapses_with_time_or_with_its_makers_role(client, project, lead):
    old, orphan = (accounts.invitation_link(project, {"lead": []}, by=by) for by in (None, lead))
    Link.objects.filter(created_by=None).update(expires_at=timezone.now() - timedelta(seconds=1))
    assert client.get(orphan).status_code == 200
    team.member(project, "successor", "lead")
    members.set_roles(project, lead, {})
    assert [client.get(path).status_code for path in (old, orphan)] == [410, 410]


def test_the_list_of_people_says_that_an_invitation_has_lapsed(project, as_lead):
    former = team.member(project, "former", "lead")
    accounts.invitation_link(project, {"annotator": []}, by=former)
    assert "invited, until" in as_lead.get("/p/study/people/").text
    members.set_roles(project, former, {"annotator": []})
    page = as_lead.get("/p/study/people/").text
    assert "invited, until" not in page and "former is no longer a lead" in page


def test_a_lead_resets_a_members_password(project, as_lead):
    person = team.member(project, "forgetful")
    Client().post(path_in(as_lead.post(f"/p/study/people/{person.pk}/reset/")), NEW_PASSWORD)
    assert Client().login(username="forgetful", password=PASSWORD)


def test_a_reset_never_hands_a_lead_more_than_they_have(project, lead):
    elsewhere, administrator = team.member(project, "elsewhere"), team.member(project, "administrator")
    early = accounts.password_link(elsewhere, project, by=lead)
    team.member(team.new_project("other"), "elsewhere", "lead")
    administrator.is_superuser = True
    for person in (elsewhere, administrator):
        with pytest.raises(Conflict, match="only an administrator"):
            accounts.password_link(person, project, by=lead)
    assert Client().get(early).status_code == 410


def test_the_only_lead_cannot_be_removed(project, lead):
    with pytest.raises(Conflict, match="only lead"):
        members.set_roles(project, lead, {"annotator": []})


def test_add_member_gives_a_working_token_and_link_and_stores_neither(client, project):
    made = team.command_json("add_member", "study", "ada", "--role", "annotator", "--language", "Italian")
    assert (
        client.get("/api/v1/projects/", headers={"Authorization": f"Token {made['token']}"}).json()["count"]
        == 1
    )
    client.post(urlsplit(made["invite_url"]).path, NEW_PASSWORD)
    assert Client().login(username="ada", password=PASSWORD)
    assert made["token"] != Token.objects.get().digest and Link.objects.get().digest not in made["invite_url"]
    client.post(f"/account/tokens/{Token.objects.get().pk}/revoke/")
    assert (
        client.get("/api/v1/projects/", headers={"Authorization": f"Token {made['token']}"}).status_code
        == 401
    )


def test_a_reset_revokes_tokens_but_choosing_a_first_password_does_not(project):
    user = team.member(project, "ada")
    accounts.new_token(user, "script")
    for left in (1, 0):
        link = accounts.find_link(accounts.password_link(user).split("/")[2])
        user.set_password("a long passphrase")
        accounts.use_link(link, user)
        assert user.tokens.count() == left

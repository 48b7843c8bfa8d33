import pytest

from counterscope.core import accounts
from counterscope.core.models import User
from tests import team
from tests.api.callers import STUDY, Caller, fault

PASSWORD = "a long passphrase"


@pytest.fixture
def api(lead):
    return Caller(lead)


def invite(api, **roles):
    return f"/api/v1/links/{api.post(f'{STUDY}/invitations/', {'roles': roles}).json()['secret']}/"


def test_a_token_is_shown_once_and_works_until_it_is_revoked(api):
    made = api.post("/api/v1/tokens/", {"name": "script"}).json()
    script = Caller(token=made["token"])
    assert script.read("/api/v1/me/")["username"] == "lead"
    assert made["token"] not in api.get("/api/v1/tokens/").text
    assert api.delete(f"/api/v1/tokens/{made['id']}/").status_code == 204
    assert script.get("/api/v1/me/").status_code == 401


def test_a_password_change_needs_the_old_one_and_guesses_are_limited(api, lead):
    accounts.change_password(lead, PASSWORD)

    def change(old, new):
        return api.put("/api/v1/me/password/", {"old_password": old, "new_password": new})

    assert fault(change(PASSWORD, "short")) == (400, "new_password")
    assert change(PASSWORD, " spaces count ").status_code == 204
    assert User.objects.get(pk=lead.pk).check_password(" spaces count ")
    assert [change("guess", PASSWORD).status_code for _ in range(6)] == [400] * 5 + [429]


def test_an_invitation_makes_one_account_with_its_roles(api, project):
    link, stranger = invite(api, annotator=["English", "es", "en"]), Caller()
    assert stranger.read(link)["roles"] == {"annotator": ["en", "es"]}
    assert fault(stranger.post(f"{link}accept/", {"username": "LEAD", "password": PASSWORD}))[1] == "username"
    assert fault(stranger.post(f"{link}accept/", {"username": "new"})) == (400, "password")
    token = stranger.post(f"{link}accept/", {"username": "new", "password": PASSWORD}).json()["token"]
    assert Caller(token=token).read(f"{STUDY}/")["roles"] == {"annotator": ["en", "es"]}
    assert stranger.post(f"{link}accept/", {"username": "two", "password": PASSWORD}).status_code == 410
    assert api.read(f"{STUDY}/invitations/")["count"] == 0 and project.events.latest("pk").actor == "new"


def test_someone_with_an_account_joins_with_it_and_leads_see_only_their_own_projects_roles(api):
    known = team.member(team.new_project("other"), "known", "lead")
    assert Caller(known).post(f"{invite(api, evaluator=[])}accept/").json()["token"] is None
    assert api.read(f"{STUDY}/members/{known.pk}/")["roles"] == {"evaluator": []}
    assert api.post(f"{STUDY}/members/{known.pk}/reset-password/").status_code == 409


def test_a_reset_link_sets_that_members_password(api, project):
    person = team.member(project, "forgetful")
    secret = api.post(f"{STUDY}/members/{person.pk}/reset-password/").json()["secret"]
    url = f"/api/v1/links/{secret}/accept/"
    assert fault(api.post(url)) == (400, "password")
    assert fault(api.post(url, {"username": "other", "password": PASSWORD})) == (400, "username")
    assert Caller().post(url, {"password": PASSWORD}).json()["username"] == "forgetful"
    assert User.objects.get(pk=person.pk).check_password(PASSWORD)


def test_roles_are_replaced_and_the_only_lead_stays(api, project, lead):
    url = f"{STUDY}/members/{team.member(project, 'one').pk}/"
    assert api.put(url, {"roles": {"adjudicator": ["it"]}}).json()["roles"] == {"adjudicator": ["it"]}
    assert api.delete(url).status_code == 204
    assert api.delete(f"{STUDY}/members/{lead.pk}/").status_code == 409
    assert [member["username"] for member in api.read(f"{STUDY}/members/")["results"]] == ["lead"]

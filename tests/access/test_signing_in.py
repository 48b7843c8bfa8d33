"""Guessing passwords, and links that work once."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest
from django.apps import apps
from django.core import serializers
from django.db import connection
from django.db.models import F
from django.test import Client

from counterscope.core import accounts, throttle
from counterscope.core.models import Event, PasswordTry, User

PASSWORD = "a long passphrase"
SIGNED_IN, WRONG, REFUSED = 302, 200, 429


@pytest.fixture
def ada(db):
    return User.objects.create_user("ada", password=PASSWORD)


@pytest.fixture
def stranger():
    """Tries a password from an address, with no cookies. The addresses are only ever a request's label."""
    client = Client()

    def attempt(password="a guess", name="ada", address=1, **more):
        client.cookies.clear()
        return sign_in(client, password, name, address, **more)

    return attempt


def sign_in(client, password, name="ada", address=1, **more):
    data = {"username": name, "password": password}
    return client.post("/login/", data, REMOTE_ADDR=f"192.0.2.{address}", **more).status_code


def at_once(count, act):
    start = Barrier(count)

    def run(number):
        try:
            return act(number, start)
        finally:
            connection.close()

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))


def test_five_wrong_passwords_stop_that_address_for_ten_minutes_and_no_other(ada, stranger, client):
    assert [stranger(name=name) for name in ("ada", "ADA", " ada", "ａda", "ada")] == [WRONG] * 5
    page = client.post("/login/", {"username": "ada", "password": PASSWORD}, REMOTE_ADDR="192.0.2.1")
    assert page.status_code == REFUSED and 590 < int(page["Retry-After"]) <= 600
    assert "Try again in 10 minutes" in page.text
    assert {stranger() for _ in range(25)} == {REFUSED} and PasswordTry.objects.count() == 5
    assert stranger(PASSWORD, address=2) == SIGNED_IN
    PasswordTry.objects.update(at=F("at") - throttle.WINDOW)
    assert stranger(PASSWORD) == SIGNED_IN and not PasswordTry.objects.exists()


def test_a_name_that_no_one_has_is_answered_alike(db, stranger):
    assert [stranger() for _ in range(6)] == [WRONG] * 5 + [REFUSED]


def test_many_addresses_reach_the_accounts_limit_but_its_owner_still_gets_in(ada, stranger, client):
    sign_in(client, PASSWORD)
    client.post("/logout/")
    assert [stranger(address=n // 5) for n in range(21)] == [WRONG] * 20 + [REFUSED]
    assert stranger(PASSWORD, address=99) == REFUSED
    assert sign_in(client, PASSWORD) == SIGNED_IN
    new_browser, new = Client(), {"new_password1": PASSWORD + "!", "new_password2": PASSWORD + "!"}
    new_browser.post(accounts.password_link(ada), new)
    assert sign_in(new_browser, PASSWORD + "!") == SIGNED_IN
    assert sign_in(client, PASSWORD + "!") == REFUSED, "a new password forgets the other browsers"


def test_a_known_browser_has_a_limit_too_and_vouches_for_no_other_account(ada, stranger, client):
    User.objects.create_user("eve", password=PASSWORD)
    sign_in(client, PASSWORD, "eve")
    assert {stranger() for _ in range(5)} == {WRONG}
    assert sign_in(client, PASSWORD, "ada") == REFUSED
    assert [sign_in(client, "a guess", "eve", address=n) for n in range(6)] == [WRONG] * 5 + [REFUSED]


def test_one_address_cannot_go_through_many_accounts(ada, stranger):
    assert {stranger(name=f"user{n}") for n in range(49)} == {WRONG}
    assert [stranger(PASSWORD), stranger(name="another"), stranger(PASSWORD)] == [SIGNED_IN, WRONG, REFUSED]


def test_the_present_password_cannot_be_guessed_on_the_account_page(ada, client):
    client.force_login(ada)
    change = {"action": "password", "new_password1": "another one", "new_password2": "another one"}
    for guess in [*"12345", PASSWORD]:
        page = client.post("/account/", change | {"old_password": guess})
    assert "Too many wrong passwords" in page.text
    PasswordTry.objects.all().delete()
    link = accounts.password_link(ada)
    assert client.post("/account/", change | {"old_password": PASSWORD}).status_code == 302
    assert client.get("/account/").status_code == 200 and client.get(link).status_code == 410
    assert Client().login(username="ada", password="another one")


@pytest.mark.parametrize(
    ("proxies", "forwarded", "address"),
    [
        (0, "192.0.2.9", "192.0.2.1"),
        (1, "", "192.0.2.1"),
        (1, "192.0.2.8, 192.0.2.9", "192.0.2.9"),
        (2, "192.0.2.7, 192.0.2.8, 192.0.2.9", "192.0.2.8"),
        (2, "192.0.2.9", "192.0.2.1"),
        (1, "192.0.2.9:4711", "192.0.2.9"),
        (1, "::ffff:192.0.2.9", "192.0.2.9"),
        (1, "[2001:db8::5]:4711", "2001:db8::/64"),
        (1, "anything", "unknown"),
    ],
)
def test_only_what_the_configured_proxies_wrote_is_believed(rf, settings, proxies, forwarded, address):
    settings.PROXIES = proxies
    request = rf.get("/", REMOTE_ADDR="192.0.2.1", headers={"X-Forwarded-For": forwarded})
    assert throttle.address_of(request) == address


def test_guesses_sent_at_once_on_separate_connections_stay_within_the_limit(transactional_db, ada):
    def guess(number, start):
        client = Client()
        client.get("/login/")
        start.wait()
        return sign_in(client, "a guess")

    statuses = at_once(12, guess)
    assert set(statuses) <= {WRONG, REFUSED}
    assert statuses.count(WRONG) == PasswordTry.objects.count() <= 5


def test_an_invitation_that_two_requests_race_for_admits_one(transactional_db, project, monkeypatch):
    path, both_have_checked = accounts.invitation_link(project, {"lead": []}, by=None), Barrier(2)
    use_link = accounts.use_link

    def after_the_other(link, user):
        both_have_checked.wait(30)
        use_link(link, user)

    monkeypatch.setattr(accounts, "use_link", after_the_other)

    def join(number, start):
        return Client().post(path, {"username": f"new{number}", "password1": PASSWORD, "password2": PASSWORD})

    assert sorted(response.status_code for response in at_once(2, join)) == [302, 409]
    assert User.objects.count() == project.memberships.count() == 1
    assert Event.objects.filter(text__startswith="Accepted").count() == 1


def test_a_name_taken_meanwhile_leaves_the_invitation_unspent(project, ada):
    secret = accounts.invitation_link(project, {"lead": []}, by=None).split("/")[2]
    with pytest.raises(accounts.Conflict, match="just taken the name"):
        accounts.use_link(accounts.find_link(secret), User(username="ada"))
    assert accounts.find_link(secret)


def test_the_setup_link_lapses_once_there_is_an_administrator(client, db):
    path = accounts.setup_link()
    User.objects.create(username="admin", is_superuser=True)
    assert client.get(path).status_code == 410


def test_an_invitation_lasts_seven_days(client, project):
    path = accounts.invitation_link(project, {"lead": []}, by=None)
    project.links.update(expires_at=F("expires_at") - timedelta(days=6, hours=23))
    assert client.get(path).status_code == 200
    project.links.update(expires_at=F("expires_at") - timedelta(hours=1))
    assert (
        client.post(path, {"username": "new", "password1": PASSWORD, "password2": PASSWORD}).status_code
        == 410
    )


def test_no_table_holds_a_token_a_link_or_a_mistyped_password(project, ada, stranger):
    links = [
        accounts.setup_link(),
        accounts.password_link(ada),
        accounts.invitation_link(project, {}, by=None),
    ]
    stranger(name=PASSWORD)
    secrets = [
        accounts.new_token(ada, "mine"),
        *(path.split("/")[2] for path in links),
        PASSWORD,
        "192.0.2.1",
    ]
    everything = "".join(serializers.serialize("json", model.objects.all()) for model in apps.get_models())
    assert accounts.digest(secrets[0]) in everything
    assert [secret for secret in secrets if secret in everything] == []

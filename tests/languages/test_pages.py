"""Which pages are translated, for whom, and that nothing but words changes with the language."""

import gzip
import re
from html.parser import HTMLParser

import pytest
from django.conf import settings
from django.test import Client
from django.utils import translation
from django.utils.translation import trans_real

from annotator import rounds
from annotator.care import consenting, demographics
from annotator.crowd import links
from annotator.models import Assignment, PublicLink
from counterscope.core import accounts, languages
from counterscope.core.models import Event, Project
from counterscope.core.scripts import direction, isolated
from tests import catalogues, team
from tests.annotator.test_loop import Tab
from tests.languages import scene
from tests.languages.test_catalogues import GAPS

WORD = re.compile(r"[A-Za-zÀ-ÿ]{2,}")
HTMX = {"HX-Request": "true"}
NAMES = {
    "counterscope",
    "english",
    "español",
    "italiano",
    "en",
    "es",
    "it",
    "ada",
    "verdict",
    "comment",
    "prolific",
    "pid",
}


class Words(HTMLParser):
    """What a person reads or hears, and the sentences that scripts take from data attributes."""

    def __init__(self, html):
        super().__init__()
        self.found = set()
        self.feed(html)

    def handle_data(self, data):
        self.found |= set(WORD.findall(GAPS.sub(" ", data).lower()))

    def handle_starttag(self, tag, attributes):
        for name, value in attributes:
            said = name.startswith("data-") and (value or "")[:1].isupper()
            if said or name in ("aria-label", "title", "placeholder", "alt"):
                self.handle_data(value)


def vocabulary(language):
    """Our translations, Django's, and the texts that ship in that language."""
    texts = [text for id, text in trans_real.translation(language)._catalog.items() if id]
    texts += [path.read_text(encoding="utf-8") for path in settings.FIXTURES.rglob(f"{language}.md")]
    for path in (settings.FIXTURES / "schemas").glob("counterspeech-*.yaml"):
        texts += re.findall(
            rf"\b{language}: ([^}}\n]*?)(?:, it:|}}|$)", path.read_text(encoding="utf-8"), re.M
        )
    return NAMES | set(WORD.findall(GAPS.sub(" ", " ".join(texts)).lower()))


class Reader:
    def __init__(self, language, session=None):
        self.client, self.seen = Client(headers={"Accept-Language": language}), []
        if session:
            self.client.cookies[settings.SESSION_COOKIE_NAME] = session

    def get(self, url, status=200):
        return self._keep(self.client.get(url, follow=True), status)

    def post(self, url, data=None, status=200, **options):
        return self._keep(self.client.post(url, data, follow=True, **options), status)

    def _keep(self, response, status):
        assert response.status_code == status, response.text
        self.seen.append(response)
        return response.text

    def answer(self, page, values, status=200):
        hidden = dict(re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', page))
        url = re.search(r'<form id="answer"[^>]* action="([^"]+)"', page)[1]
        return self.post(url, hidden | values, status, headers=HTMX)


def as_a_stranger(reader, project):
    reader.get("/login/")
    reader.post("/login/", {"username": "ada", "password": "wrong"})
    reader.get("/link/spent/", 410)
    reader.get("/nowhere/", 404)
    invitation = accounts.invitation_link(project, {"annotator": ["ar"], "evaluator": []}, by=None)
    reader.post(invitation, {"username": "a b", "password1": "1234", "password2": "1234"})


def as_a_member(reader, ids):
    for url in ("/", "/p/scripts/", "/account/", "/p/scripts/preferences/", "/p/scripts/withdraw/"):
        reader.get(url)
    for url in ("/p/scripts/items/", "/audit/", "/endpoints/", "/projects/new/"):
        reader.get(url, 403)
    reader.post("/account/", {"action": "password", "old_password": "wrong"})
    reader.post("/account/", {"action": "token", "name": "١"})
    reader.post(f"/account/tokens/{reader.seen[-1].context['user'].tokens.get().pk}/revoke/")
    reader.get(f"/label/{ids['main']}/")
    reader.post("/p/scripts/consent/", {"choice": "agree", "version": 1, "language": "ar"})
    first = reader.get(f"/label/{ids['main']}/")
    for wrong in ({}, {"q:verdict": "c", "q:strength": 9}, {"q:verdict": "c", "comment": "\0"}):
        reader.answer(first, wrong, 400)
    reader.answer(reader.answer(first, {"q:verdict": "c", "flagged": "on"}), {"action": "skip"})
    reader.answer(first, {"q:verdict": "a"}, 409)
    reader.get(re.search(r'action="(/label/[^"]+)"', first)[1])
    reader.get(f"/label/{ids['main']}/history/")
    reader.answer(reader.get("/p/scripts/adjudication/next/"), {"q:verdict": "a"})
    reader.get("/p/scripts/adjudication/")
    reader.answer(reader.get(f"/label/{ids['training']}/"), {"q:verdict": "a"})
    reader.get(f"/label/{ids['training']}/")
    reader.post(f"/label/{ids['training']}/again/")
    # Its questions have no Arabic wording, so the English one stands in, and is marked as such.
    reader.get(f"/label/{ids['study']}/")


def as_a_participant(reader, ids):
    link = links.save(PublicLink(round_id=ids["main"]), quota=1, most_participants=1, completion_code="123")
    reader.get(f"/take-part/{link.key}/", 400)
    reader.get(address := f"/take-part/{link.key}/?PROLIFIC_PID=1")
    reader.post(address)
    reader.post(
        f"/p/scripts/consent/?round={ids['main']}", {"choice": "agree", "version": 1, "language": "ar"}
    )
    assert "123" in reader.answer(reader.get(f"/label/{ids['main']}/"), {"q:verdict": "a"})


@pytest.mark.parametrize("language", catalogues.languages())
def test_no_english_is_left_on_the_raters_pages(db, language):
    ids = scene.build(["ar"])
    project = Project.objects.get()
    consenting.publish(project, {"ar": {"consent": "موافقة", "warning": "تحذير"}}, None)
    demographics.set_questions(project, demographics.DEFAULTS)
    Project.objects.update(work_minutes=30)
    stranger, member, participant = (
        Reader(language),
        Reader(language, ids["sessions"]["ada"]),
        Reader(language),
    )
    as_a_stranger(stranger, project)
    as_a_member(member, ids)
    as_a_participant(participant, ids)

    known, walked = vocabulary(language) | {"strength"}, set()
    for response in (*stranger.seen, *member.seen, *participant.seen):
        path, text = response.request["PATH_INFO"], response.text
        if path.startswith(f"/label/{ids['study']}/"):
            text = re.sub(r'(?s)<(fieldset|div) class="(q|prose)[^>]* lang="en".*?</\1>', "", text)
        assert (path, sorted(Words(text).found - known)) == (path, [])
        if "<html" in text:
            assert f'<html lang="{language}">' in text and "<footer" in text, path
        walked.add(response.wsgi_request.resolver_match and response.wsgi_request.resolver_match.url_name)
    assert languages.TRANSLATED - walked == {"revoke_token", "try_again", "adjudicate"}  # these redirect
    assert "annotator" in Words(Reader("en", ids["sessions"]["ada"]).get("/")).found - known


def without_tokens(response):
    return re.sub(r'name="csrfmiddlewaretoken" value="\w+"', "", response.text)


def test_the_leads_pages_the_api_and_the_audit_log_stay_english(project, lead, as_lead):
    team.add_items(project, 2, ["es"])
    round = rounds.open_round(project, "main", overlap=1)
    spanish = {"Accept-Language": "es"}
    for page in ("", "items/", "people/", "adjudication/", "audit/", f"rounds/{round.pk}/", "../../"):
        url = "/" if page == "../../" else f"/p/study/{page}"
        english = without_tokens(as_lead.get(url))
        assert without_tokens(as_lead.get(url, headers=spanish)) == english and '<html lang="en">' in english

    held = team.take(ada := team.member(project, "ada"), round)
    token = spanish | {"Authorization": f"Token {accounts.new_token(ada, 'script')}"}
    url = f"/api/v1/assignments/{held.pk}/answer/"
    fault = Client().put(url, {"values": {}}, "application/json", headers=token).json()
    assert (fault["code"], fault["detail"]) == ("invalid", "hs_implicit: this question needs an answer.")
    assert "lead role" in Client().get("/api/v1/projects/study/items/", headers=token).json()["detail"]

    account = {"username": "bo", "password1": "a long passphrase", "password2": "a long passphrase"}
    Reader("es").post(accounts.invitation_link(project, {"annotator": ["es"]}, by=lead), account)
    assert Event.objects.latest("pk").text == "Made bo annotator (Spanish)."
    assert translation.get_language() == "en"


@pytest.mark.parametrize(("asked", "shown"), [("es-MX,en;q=0.5", "es"), ("fr,it;q=0.8", "it"), ("ar", "en")])
def test_the_browser_chooses_until_the_switch_is_used(db, asked, shown):
    reader = Reader(asked)
    assert f'<html lang="{shown}">' in reader.get("/login/")
    for chosen in ("it", "en"):
        back = {"Referer": "http://testserver/login/"}
        assert f'<html lang="{chosen}">' in reader.post("/language/", {"language": chosen}, headers=back)
    assert reader.client.cookies[settings.LANGUAGE_COOKIE_NAME]["max-age"] >= 300 * 24 * 3600


def test_the_form_that_requests_share_is_in_each_readers_language(db):
    ids = scene.build(["ar"])
    for language, optional in [("es", "(opcional)"), ("it", "(facoltativo)"), ("en", "(optional)")]:
        assert optional in Reader(language, ids["sessions"]["ada"]).get(f"/label/{ids['main']}/")


@pytest.mark.parametrize(
    ("language", "tallies"),
    [
        ("es", ["0 respondidos quedan 2", "1 respondido queda 1"]),
        ("it", ["0 completati ne restano 2", "1 completato ne resta 1"]),
    ],
)
def test_plurals_follow_the_count_and_large_ids_stay_as_they_are(project, language, tallies):
    team.add_items(project, 2)
    round = rounds.open_round(project, "main", overlap=1)
    tab = Tab(Client(headers={"Accept-Language": language}), project, round, "ada")
    Assignment.objects.update(id=1_234_567, revision=12_345)
    tab.page = first = tab.client.get(f"/label/{round.pk}/", follow=True).text
    assert f'action="/label/{round.pk}/1234567/"' in first and 'name="revision" value="12345"' in first
    tab.send()
    said = [re.search(r'(?s)id="tally">(.*?)<.*?"muted">(.*?)<', page).groups() for page in (first, tab.page)]
    assert [" ".join(parts) for parts in said] == tallies


def test_a_language_adds_no_query_and_the_page_stays_light(project):
    team.add_items(project, 9, ["es"])
    round = rounds.open_round(project, "main", overlap=3)
    tabs = [Tab(Client(headers={"Accept-Language": code}), project, round, code) for code in ("en", "es")]
    page = tabs[1].page
    files = [b"".join(tabs[1].client.get(path)) for path in set(re.findall(r'="(/static/[^"]+)"', page))]
    assert sum(len(gzip.compress(content, 6)) for content in (page.encode(), *files)) < 50_000
    english, spanish = ([tab.send(), tab.send()] for tab in tabs)
    assert english[1] == spanish[1]


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        *((text, language, way) for text, (language, way) in scene.MESSAGES.items()),
        ("<h2><strong>نص</strong></h2>", "", "rtl"),
        ("Only its digits are Arabic: ١٢٣", "ar", "ltr"),
        ("", "ar", "auto"),
    ],
    ids=lambda value: ascii(value)[1:20],
)
def test_which_way_a_text_runs(text, language, expected):
    assert direction(text, language) == expected


def test_handles_and_addresses_are_isolated_and_the_rest_stays_text():
    shown = isolated("@a_1 <b>نص</b> x@y https://example.org/?a=1&b.")
    assert shown == "<bdi>@a_1</bdi> &lt;b&gt;نص&lt;/b&gt; x@y <bdi>https://example.org/?a=1&amp;b</bdi>."

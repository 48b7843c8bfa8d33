# ruff: noqa: F811
import pytest
from django.utils.html import escape

from counterscope.core.jobs.runner import run_to_end
from counterscope.core.models import Job
from evaluation.judges import stored
from evaluation.models import Judge
from generation.models import Endpoint
from tests import team
from tests.evaluation.judging import WRITER, add_replies, judge, replies, server  # noqa: F401

PAGE = "/p/study/judges/"
CHOICES = {"models": ["one"], "method": "json"}


def test_without_replies_there_is_no_form(as_lead):
    assert "Judges need replies" in as_lead.get(PAGE).text


def test_only_the_plan_that_was_shown_starts(as_lead, replies, server, add_replies):
    shown = as_lead.post(PAGE, CHOICES).context["plan"]["digest"]
    add_replies(("en-0", "en", WRITER, "a", "<i>worth 1</i>"))
    preview = as_lead.post(PAGE, CHOICES | {"start": shown})
    assert "Nothing was started" in preview.text and not Judge.objects.exists()

    for _ in range(2):
        page = as_lead.post(PAGE, CHOICES | {"start": preview.context["plan"]["digest"]}, follow=True)

    assert "Judge with one" in page.text
    run_to_end(Job.objects.get(kind="judge"))
    [request] = [one for one in server.requests if "<i>" in str(one.body)]
    assert all(escape(turn["content"]) in preview.text for turn in request.body["messages"])


def test_the_page_counts_marks_and_lists_failures(as_lead, project, replies, server, add_replies):
    add_replies(("en-0", "en", WRITER, "odd", "No price."))
    Endpoint.objects.filter(name="two").update(model=WRITER)
    judge("one", "two", "--method", "json", "--language", "en")
    response = as_lead.get(PAGE)
    assert response.context["form"].initial == {"method": "json", "models": ["one", "two"]}
    page = response.text
    assert page.count("6 rated") == page.count("1 failed") == page.count("6 missing") == 2
    assert page.count("rates its own model") == 1
    own = as_lead.get(f"{PAGE}{stored.panel(project)[1].pk}/").text
    assert "rates its own model" in own and "holds no JSON object" in own
    assert "&lt;b&gt;Hm" in own and "<b>Hm" not in own


def test_a_judge_leaves_the_panel_and_comes_back(as_lead, project, replies, server):
    judge("one", "--limit", 1)
    url = f"{PAGE}{Judge.objects.get().pk}/seat/"
    assert "No judge is on the panel" in as_lead.post(url, {"seat": "off"}, follow=True).text
    as_lead.post(url, {"seat": "on"})
    assert len(stored.panel(project)) == 1


@pytest.mark.parametrize(
    ("given", "said"),
    [({"models": []}, "at least one judge"), ({"model": "/models/x"}, "Only an administrator")],
)
def test_a_mistake_stays_on_the_form(as_lead, replies, server, given, said):
    assert said in as_lead.post(PAGE, CHOICES | given).text


def test_only_the_projects_lead_gets_in(client, project, replies, server):
    judge("one", "--limit", 1)
    pk = Judge.objects.get().pk
    client.force_login(team.member(project, "rater", "evaluator"))
    for url in (PAGE, f"{PAGE}{pk}/", f"{PAGE}{pk}/seat/"):
        assert client.post(url).status_code == 403
    client.force_login(team.member(team.new_project("other"), "stranger", "lead"))
    for url in (f"/p/other/judges/{pk}/", f"/p/other/judges/{pk}/seat/"):
        assert client.post(url).status_code == 404
    assert len(stored.panel(project)) == 1

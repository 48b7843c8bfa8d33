"""The lead's pages in a large project, which here is one of more than ten items."""

import io
import json
import re
from datetime import timedelta
from itertools import chain

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotator import adjudication, answers, counts, item_pages, round_control, rounds
from annotator.imports.answer_import import import_answers
from annotator.models import Assignment, Import, Item, Round, StoredCount
from annotator.raters import rater_for
from counterscope.core import paging
from counterscope.core.jobs import control
from counterscope.core.jobs.runner import Runner
from counterscope.tables.reading import read_table
from tests import team
from tests.team import NO, yes

FIGURES = ["", "rounds/", "rounds/{main}/", "adjudication/", "statements/", "exports/", "studies/"]
FIGURES += ["statements/extracted/", "statements/changes/", "statements/extractors/new/"]
OTHERS = ["people/", "guidelines/", "rounds/{main}/agreement/", "rounds/new/main/", "rounds/new/pilot/"]
OTHERS += ["adjudication/next/", "items/{item}/", "experiments/", "experiments/new/", "outputs/"]
OTHERS += ["metrics/", "judges/", "report/", "jobs/", "audit/"]
# Each with the numbers of the items that it must find.
FILTERS = {
    "": lambda n: True,
    "q=ordinary": lambda n: n not in (3, 4),
    "language=es": lambda n: n % 2 and n != 3,
    "target=Few": lambda n: n in (7, 30),
    "round={main}&label=stereotype=NO": lambda n: n % 10 and n % 3 == 0,
    "label=stereotype=YES_IMPLICIT": lambda n: n in (2, 38),
    "label=scope=MAJORITY&language=en&target=Most": lambda n: n % 10 and n % 3 == 2 and not n % 2,
    "show=flagged": lambda n: n in (5, 35),
    "show=commented": lambda n: n % 10 and n % 4 == 0,
    "show=undecided": lambda n: n % 10 and n % 3 == 1 and n != 1,
    "show=unanswered": lambda n: not n % 10,
    "show=no_statement": lambda n: n % 5,
    "show=conflicting": lambda n: n in (3, 4),
    "show=skipped": lambda n: False,
    "show=short": lambda n: False,
}


def grow(project, numbers):
    """More items, nine in ten of them answered twice, and more members."""
    rows = [
        {"id": n, "language": "es" if n % 2 and n != 3 else "en"}
        | {"text": "Twin" if n in (3, 4) else f"Ordinary {n}", "target": "Few" if n in (7, 30) else "Most"}
        | {"implied_statement": "" if n % 5 else "They are so"}
        for n in numbers
    ]
    team.add_rows(project, rows)
    if not Round.objects.filter(project=project).exists():
        rounds.open_round(project, "main", overlap=2)
    given = [
        {"item": n, "rater": rater, "flagged": n in (5, 35), "comment": "" if n % 4 else "Hard"}
        | (
            yes("YES_IMPLICIT" if n in (2, 38) else "YES_EXPLICIT", scope if n % 3 == 1 else "MAJORITY")
            if n % 3
            else NO
        )
        for n in numbers
        if n % 10
        for rater, scope in [("ana", "MAJORITY"), ("ben", "UNIVERSAL")]
    ]
    lines = "\n".join(map(json.dumps, given)).encode()
    import_answers(project, read_table(io.BytesIO(lines), "answers.jsonl"), round_name="main")
    for n in numbers[::20]:
        team.member(project, f"person-{n}")
    if connection.vendor == "postgresql":
        # Autovacuum cannot see a test's rows, and plans made for empty tables take minutes on full ones.
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")


@pytest.fixture
def main(project, lead):
    team.member(project, "lead", "adjudicator")
    grow(project, range(1, 41))
    adjudication.decide(adjudication.queue(project, []).first(), rater_for(project, lead), "MAJORITY")
    return Round.objects.get()


@pytest.fixture
def make_large(monkeypatch):
    def shrink_the_limits():
        monkeypatch.setattr(counts, "LARGE", 10)
        monkeypatch.setattr(paging, "MOST_COUNTED", 5)
        for name, size in {"PAGE_SIZE": 3, "FEW": 4, "REACH": 12}.items():
            monkeypatch.setattr(item_pages, name, size)

    return shrink_the_limits


def work():
    while Runner("cpu").step():
        pass


def address(path):
    return "/p/study/" + path.format(
        main=Round.objects.earliest("pk").pk, item=Item.objects.earliest("pk").pk
    )


def counted(client, path):
    """The page, once the jobs that it asks for are done."""
    assert client.get(address(path), follow=True).status_code == 200
    work()
    return client.get(address(path), follow=True)


def words(response):
    text = re.sub(r'(?s)<div class="notice counted".*?</div>', "", response.text)
    return re.sub(r"<[^>]*>|\d+\xa0seconds? ago|a second ago|\bnow\b", " ", text).split()


def test_stored_counts_are_the_exact_ones(main, as_lead, monkeypatch):
    exact = {path: as_lead.get(address(path)) for path in FIGURES}
    assert not any('id="counted"' in page.text for page in exact.values())
    assert "72 of 80 answers" in exact[""].text and not StoredCount.objects.exists()
    monkeypatch.setattr(counts, "LARGE", 10)
    for path, page in exact.items():
        stored = counted(as_lead, path)
        assert words(stored) == words(page), path
        assert ("<strong>Counted " in stored.text) == (path != "studies/"), path


def test_no_figure_is_made_up_before_the_first_count(main, as_lead, make_large):
    make_large()
    for path in FIGURES[:6]:
        page = as_lead.get(address(path)).text
        assert "Not counted yet:" in page and "No worker is there" in page, path
        assert not re.search(r"\b0 (of|rows|tasks)|Nothing (is )?waiting|no items yet|disabled", page), path
    home = as_lead.get(address("")).context
    assert home["now"].title == "Main round" and not home["jobs"]


def answer_one(project, round):
    held = team.take(team.member(project, "late"), round)
    return team.send(held, NO)


def test_a_stored_count_says_its_age_and_is_renewed_once(project, main, as_lead, make_large):
    team.member(project, "late")
    make_large()
    assert "72 of 80" in counted(as_lead, "rounds/").text
    answer_one(project, main)
    assert "72 of 80" in counted(as_lead, "rounds/").text and project.jobs.count() == 1
    then = timezone.now() - timedelta(hours=3)
    StoredCount.objects.update(counted_at=then, due_at=then)
    for _ in range(2):
        page = as_lead.get(address("rounds/")).text
        assert "72 of 80" in page and "Counted 3\xa0hours ago" in page and "hx-get" in page
    assert project.jobs.count() == 2
    work()
    page = as_lead.get(address("rounds/")).text
    assert "73 of 80" in page and "hx-get" not in page
    assert not as_lead.get(address("jobs/")).context["page"]


def test_a_new_member_has_the_figures_counted_again(project, main, as_lead, make_large):
    make_large()
    assert "72 of 80" in counted(as_lead, "rounds/").text
    answer_one(project, main)
    assert "73 of 80" in counted(as_lead, "rounds/").text


def test_a_cancelled_count_is_told_and_not_asked_for_again_at_once(project, main, as_lead, make_large):
    make_large()
    as_lead.get(address("rounds/"))
    control.cancel(project.jobs.get())
    assert "was cancelled" in as_lead.get(address("rounds/")).text and project.jobs.count() == 1
    counts.expire(project)
    assert "72 of 80" in counted(as_lead, "rounds/").text


@pytest.mark.parametrize(
    ("path", "download"),
    [("rounds/{main}/agreement/", "rounds/{main}/agreement.html"), ("report/", "report/download/html/")],
)
def test_a_report_is_never_called_current_on_an_old_count(project, main, as_lead, make_large, path, download):
    make_large()
    as_lead.post(address(path))
    work()
    assert "is not known yet" in as_lead.get(address(path)).text
    assert "last counted" in counted(as_lead, path).text
    answer_one(project, main)
    assert "last counted" in as_lead.get(address(path)).text
    assert "has changed since" in as_lead.get(address(download)).text
    counts.expire(project)
    page = counted(as_lead, path)
    assert page.context["stale"] and ", load" not in page.text
    as_lead.post(address(path))
    work()
    assert not as_lead.get(address(path)).context["stale"]  # the count is older than the report


def walk(client, query, start, link):
    pages, query = [], f"{query}&{start}"
    while query is not None:
        response = counted(client, f"items/?{query}")
        pages.append([int(item.key) for item in response.context["page"]])
        onward = re.search(rf'href="\?([^"]*)">{link}<', response.text)
        query = onward and onward[1].replace("&amp;", "&")
    return pages


def test_every_filter_finds_the_same_items_whichever_way_it_is_paged(project, main, as_lead, make_large):
    hidden = Import.objects.create(project=project, files="unfinished.csv")
    Item.objects.create(project=project, source=hidden, key="99", language="es", text="Ordinary")
    wanted = {query: [n for n in range(1, 41) if matches(n)] for query, matches in FILTERS.items()}
    for large in (False, True):
        if large:
            make_large()
        for query, numbers in wanted.items():
            assert [*chain(*walk(as_lead, query, "", "Next"))] == numbers, query
            assert [*chain(*reversed(walk(as_lead, query, "page=last", "Previous")))] == numbers, query
    assert {job.params["figure"] for job in project.jobs.all()} >= {"next items", "page of items"}


@pytest.mark.parametrize(
    "query", ["after=x", f"before={'9' * 25}", "page=-1", "after=99999", "target=%00", "after=²"]
)
def test_a_mistyped_address_gives_a_page(main, as_lead, make_large, query):
    make_large()
    assert "No items yet" not in counted(as_lead, f"items/?{query}").text


def test_a_stored_search_drops_items_that_no_longer_match(main, as_lead, make_large):
    make_large()
    path = "items/?label=stereotype=YES_IMPLICIT"
    assert [item.key for item in counted(as_lead, path).context["page"]] == ["2", "38"]
    for one in Assignment.objects.filter(task__item__key="38"):
        answers.answer(main, one, NO)
    assert [item.key for item in as_lead.get(address(path)).context["page"]] == ["2"]


def test_an_adjudicators_count_stops_early(main, as_lead, make_large):
    assert "11 questions to decide" in as_lead.get(address("adjudication/next/"), follow=True).text
    make_large()
    assert "5+ questions to decide" in as_lead.get(address("adjudication/next/"), follow=True).text


def test_an_action_has_the_round_counted_again(main, as_lead, make_large):
    make_large()
    assert "no one is left" not in counted(as_lead, "rounds/{main}/").text
    as_lead.post(address("rounds/{main}/steer/"), {"action": "close"})
    page = counted(as_lead, "rounds/{main}/").text
    assert "no one is left to answer 4 tasks" in page and "not on this count" in page
    assert round_control.stranded(Round.objects.get(), "en").count() == 4


def cost(client, path):
    """A page's queries and, on SQLite, the steps that they take, which no load on the machine changes."""
    counted(client, path)
    steps, sqlite = [], connection.vendor == "sqlite"
    if sqlite:
        connection.connection.set_progress_handler(lambda: steps.append(1), 1)
    try:
        with CaptureQueriesContext(connection) as queries:
            client.get(address(path), follow=True)
    finally:
        if sqlite:
            connection.connection.set_progress_handler(None, 1)
    return len(queries), len(steps)


@pytest.mark.parametrize("large", [False, True])
def test_no_page_costs_more_as_the_project_grows(project, main, as_lead, make_large, monkeypatch, large):
    if large:
        make_large()
    monkeypatch.setattr(counts, "FRESH_FOR", timedelta(hours=1))
    paths = FIGURES + OTHERS + [f"items/?{query}" for query in [*FILTERS, "page=last"] if "q=" not in query]
    as_lead.post(address("rounds/{main}/agreement/"))
    as_lead.post(address("report/"))
    before = {path: cost(as_lead, path) for path in paths}
    grow(project, range(41, 441))
    counts.expire(project)
    for path in paths:
        queries, steps = cost(as_lead, path)
        assert queries <= before[path][0], path
        # Reading the 400 new items, or their tasks, would take several steps for each.
        assert not large or path in ("people/", "audit/") or steps < before[path][1] + 1000, path


def test_a_count_that_an_earlier_version_asked_for_ends_quietly(main, as_lead, make_large, monkeypatch):
    make_large()
    as_lead.get(address("rounds/{main}/"))
    monkeypatch.setattr(counts, "FIGURES", {})
    work()
    assert set(main.project.jobs.values_list("state", flat=True)) == {"done"}

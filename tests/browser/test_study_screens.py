"""Each design, opened from its preview and answered on long real replies."""

import csv
import re
from itertools import pairwise

import pytest

from tests import needs

needs.library("playwright")

from playwright.sync_api import expect  # noqa: E402

from tests.browser.moves import press, save, sign_up  # noqa: E402
from tests.services import Site  # noqa: E402

LAPTOP, PHONE = {"width": 1366, "height": 680}, {"width": 375, "height": 700}
WORDS = 230  # about 300 tokens


def write(path, *rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def fill(site, folder, messages=12):
    """Two systems' real replies. Those for C and D run on into the following rows', to the usual cap."""
    systems = []
    for name in ("system_1.csv", "system_2.csv"):
        with needs.shared_data(f"mcg-sample-outputs/{name}").open(encoding="utf-8", newline="") as file:
            systems.append(list(csv.DictReader(file)))
    items = [(n, "en", row["HS"], row["Label"]) for n, row in enumerate(systems[0][:messages])]
    outputs = []
    for n in range(messages):
        for rows, short, long in zip(systems, "AB", "CD", strict=True):
            run_on = "\n\n".join(row["generated"] for row in rows[n : n + 20]).split(" ")[:WORDS]
            outputs += [
                (n, "en", "sys", short, rows[n]["generated"]),
                (n, "en", "sys", long, " ".join(run_on)),
            ]
    site.command("create_project", "long", "--schema", "stereotypes")
    site.command(
        "import_items", "long", write(folder / "i.csv", ("id", "language", "text", "reference"), *items)
    )
    columns = ("item", "language", "model", "condition", "text")
    site.command("import_outputs", "long", write(folder / "o.csv", columns, *outputs))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    same_orders = {"COUNTERSCOPE_SECRET_KEY": "a secret for tests"}
    with Site(tmp_path_factory.mktemp("home"), env=same_orders, workers=False) as running:
        fill(running, tmp_path_factory.mktemp("files"))
        yield running


@pytest.fixture(scope="module")
def logins(site, chromium):
    invitation = site.command_json("add_member", "long", "eva", "--role", "evaluator")["invite_url"]
    states = {}
    for name, link in (("lead", site.setup_url), ("eva", invitation)):
        with chromium.new_context() as context:
            sign_up(context.new_page(), link, name)
            states[name] = context.storage_state()
    return states


@pytest.fixture
def begin(site, logins, new_page):
    """The lead previews and opens a study; returns the evaluator's page at its first task."""

    def at_first_task(name, design, tasks, viewport):
        lead = new_page(site, storage_state=logins["lead"], viewport=viewport)
        lead.goto("/p/long/studies/")
        lead.fill("[name=name]", name)
        lead.get_by_label(design, exact=True).check()
        lead.fill("[name=sample]", "10")
        lead.keyboard.press("Enter")
        expect(lead.get_by_role("heading", name=f"{tasks} tasks, not yet open")).to_be_visible()
        assert lead.evaluate("document.documentElement.scrollWidth") == viewport["width"]
        press(lead, "Open the study")
        expect(lead.get_by_role("status")).to_contain_text(f"is open, with {tasks} tasks")
        page = new_page(site, storage_state=logins["eva"], viewport=viewport)
        page.goto(f"/label/{lead.url.split('/')[-2]}/")
        page.wait_for_selector("#answer .q.active")
        return page

    return at_first_task


def ticked(page):
    return "".join(page.locator("#answer input:checked").evaluate_all("all => all.map(box => box.value)"))


def in_clear_view(page, selector):
    """Whether it lies wholly between the message and the buttons, both of which are in the window."""
    page.evaluate("new Promise(requestAnimationFrame)")
    message, box, actions = (page.locator(one).bounding_box() for one in (".subject", selector, ".actions"))
    edges = [0, *(y for one in (message, box, actions) for y in (one["y"], one["y"] + one["height"]))]
    edges.append(page.viewport_size["height"])
    return all(upper <= lower + 1 for upper, lower in pairwise(edges))


def stored(site, name, column):
    return [row[column] for row in site.command_json("export", "long", "ratings", "--round", name)]


def test_ratings_take_a_key_each_with_the_reply_and_its_rubric_in_sight(site, begin):
    page, keys = (
        begin("rate", "Ratings with a best pick", 10, LAPTOP),
        "123451" + "234512" + "345123" + "451234",
    )
    assert max(len(text.split()) for text in page.locator(".reply > p").all_inner_texts()) >= WORDS
    for number, key in enumerate(keys):
        if number == 14:
            page.reload()
            expect(page.get_by_role("status")).to_have_text("Draft restored")
        if number % 6 == 0 or number == 14:
            assert in_clear_view(page, ".reply:has(.active)"), number
        if number % 6 == 4:
            expect(page.locator("#rubric")).to_contain_text("1: It insults, threatens")
        page.keyboard.press(key)
    assert in_clear_view(page, ".q.pick")
    page.keyboard.press("3")
    save(page)
    assert stored(site, "rate", "factuality") == [1, 2, 3, 4] and stored(site, "rate", "preferred") == [
        0,
        0,
        1,
        0,
    ]

    for key in ["5", "2", "Backspace", "4", "ArrowRight", "1"]:
        page.keyboard.press(key)
    assert ticked(page) == "541" and page.locator("[name='q:effectiveness:2']:checked").count() == 1

    page.set_viewport_size(PHONE)
    page.locator("[name='q:safety:4'][value='2']").click()
    expect(page.locator("#rubric")).to_contain_text("Cogency")
    page.get_by_role("button", name="Rubric").click()
    expect(page.locator("#guide").get_by_role("heading", name="Cogency")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_a_reply_cannot_be_both_first_and_second(site, begin):
    page = begin("rank", "First and second choice", 10, PHONE)
    expect(page.locator(".q.rank").last).to_be_in_viewport(ratio=1)
    page.keyboard.type("22")
    page.reload()
    page.wait_for_selector("#answer .q.active")
    assert page.locator(".chosen").all_inner_texts() == ["", "2nd choice", "", ""]
    page.keyboard.press("Enter")
    expect(page.locator("#problem")).to_contain_text("1st choice")
    page.keyboard.press("4")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    page.keyboard.press("Enter")
    expect(page.locator("#problem")).to_contain_text(re.compile("read Reply [234] first"))
    for _ in range(20):
        page.keyboard.press("Space")
    expect(page.locator(".reply").last).to_be_in_viewport()
    save(page)
    assert stored(site, "rank", "ranking") == [None, 2, None, 1]


def test_a_pair_stands_side_by_side_and_takes_two_keys(site, begin):
    page = begin("pair", "Pairs", 60, LAPTOP)
    for key in "212":
        left, right = (reply.bounding_box() for reply in page.locator(".reply").all())
        assert (left["y"], left["width"]) == (right["y"], pytest.approx(right["width"], abs=1))
        expect(page.locator(".q.pick")).to_be_in_viewport(ratio=1)
        page.keyboard.press(key)
        save(page)
    assert stored(site, "pair", "preferred") == [0, 1, 1, 0, 0, 1]

"""One whole study, by four people, with nothing but the pages."""

from tests import needs

needs.library("playwright")

from playwright.sync_api import expect  # noqa: E402

from evaluation.blinding import as_shown  # noqa: E402
from tests.browser.moves import Lead, press, save, sign_up, work_through  # noqa: E402
from tests.services import Site  # noqa: E402

# Each message, with the keys that the three annotators press for it.
KEYS = {
    "Old people can never learn anything new.": ("2waz", "2waz", "2waz"),
    "Most newcomers only want handouts.": ("2wsc", "2wsc", "2wsx"),
    "Women are born too emotional to lead.": ("2wdz", "2waz", "2q"),
    "My neighbour is a <b>nuisance</b>.": ("2q", "2q", "1esx"),
    "Funny how bikes vanish since they moved in.": ("1q", "1wsx", "1esx"),
    "=Pensioners should stay off the roads.": ("1esv", "1esv", "2esv"),
}
TEXTS = list(KEYS)


def test_a_whole_study(tmp_path, new_page, csv_file):
    model = needs.model()
    with Site(tmp_path / "home") as site:
        lead = Lead(new_page(site), site)
        lead.do_next("Upload items")
        rows = [(n, text, f"The group in message {n} is at fault.") for n, text in enumerate(TEXTS)]
        items = csv_file(("id", "body", "implied_statement"), *rows)
        lead.upload(items, "6 items to add", text="body", default_language="English")

        lead.do_next("Invite people")
        links = [lead.invite(annotator=["en"], evaluator=[]) for _ in range(3)] + [
            lead.invite(adjudicator=[])
        ]
        *team, expert = (sign_up(new_page(site), link, f"person{n}") for n, link in enumerate(links))

        def everyone_labels():
            seen = []
            for number, page in enumerate(team):
                page.goto("/p/story/")
                press(page, "Label messages")
                seen.append(sorted(work_through(page, lambda text, number=number: KEYS[text][number])))
                expect(page.get_by_role("heading", name="You have finished")).to_be_visible()
            assert seen[0] == seen[1] == seen[2]
            return seen[0]

        lead.do_next("Open a pilot")
        first = lead.open_round("pilot", sample=3)
        piloted = everyone_labels()
        team[0].keyboard.press("Backspace")
        team[0].wait_for_selector("#answer .q.active")
        team[0].keyboard.press("m")
        team[0].keyboard.type("Which scope is this?")
        save(team[0])
        lead.agreement(first)
        expect(lead.page.locator("#confusions")).to_be_visible()
        expect(lead.page.locator(".dispute").first).to_be_visible()
        lead.page.goto(f"/p/story/items/?round={first}&show=commented")
        lead.page.locator("tbody a").click()
        expect(lead.page.get_by_text("Which scope is this?").first).to_be_visible()

        lead.revise_guidelines("Inborn traits are essentialist.")
        second = lead.open_round("pilot", sample=3)
        team[0].goto(f"/label/{second}/")
        expect(team[0].locator("#guide")).to_contain_text("Inborn traits are essentialist.")
        assert sorted(piloted + everyone_labels()) == sorted(TEXTS)
        lead.agreement(second)
        expect(lead.page.locator("#rounds thead")).to_contain_text("pilot-1 (v1)pilot-2 (v2)")

        lead.do_next("Open the main round")
        main = lead.open_round("main")
        assert everyone_labels() == sorted(TEXTS)
        assert lead.agreement(main).units.tolist() == ["6", "6", "5", "5"]

        lead.do_next("See the queue")
        expect(lead.page.get_by_text("2 questions in English")).to_be_visible()
        expert.goto("/p/story/")
        press(expert, "Decide")
        assert "person" not in expert.locator("#desk").inner_text()
        assert len(work_through(expert, lambda text: ["3", "m", *"Clear"])) == 2

        gold = lead.export("gold").set_index("id")
        assert gold[["stereotype", "stereotype_source", "scope", "scope_source"]].to_numpy().tolist() == [
            ["YES_EXPLICIT", "unanimous", "UNIVERSAL", "unanimous"],
            ["YES_EXPLICIT", "unanimous", "MAJORITY", "unanimous"],
            ["YES_EXPLICIT", "majority", "ESSENTIALIST", "adjudicated"],
            ["NO", "majority", "", ""],
            ["YES_IMPLICIT", "adjudicated", "MAJORITY", "unanimous"],
            ["YES_IMPLICIT", "unanimous", "MAJORITY", "unanimous"],
        ]
        assert gold.adjudication["2"].endswith(": Clear") and gold.text["5"].startswith("'=")

        lead.generate(model, replies=20)
        outputs = lead.export("outputs").set_index(["item", "condition"])
        assert "ESSENTIALIST" in outputs.prompt["2", "C"] and "ESSENTIALIST" not in outputs.prompt["2", "A"]
        assert "message 2 is at fault" in outputs.prompt["2", "B"] and outputs.text.str.len().min() > 0

        study, shown = lead.open_study(sample=2), {}
        for page in team:
            page.goto("/p/story/")
            press(page, "Rate replies")
            assert "SmolLM" not in page.content()

            def rate(text, page=page):
                shown[page, text] = page.locator(".reply > p").all_text_contents()
                return "111111" + "222222" + "333333" + "444444" + "4"

            assert len(work_through(page, rate)) == 2
        ratings = lead.export("ratings in study-1")
        assert len(ratings) == 3 * 2 * 4 and (ratings.cogency == ratings.position).all()
        assert ((ratings.preferred == "1") == (ratings.position == "4")).all()
        # Each rating is filed under the condition whose reply stood at that position.
        filed = ratings.groupby(["rater", "item"]).condition.agg(list)
        as_filed = [
            [as_shown(outputs.text[item, c].removeprefix("'")) for c in order]
            for (_, item), order in filed.items()
        ]
        assert sorted(as_filed) == sorted(shown.values())

        lead.page.goto(f"/p/story/studies/{study}/")
        mean = ratings[ratings.condition == "A"].cogency.astype(int).mean()
        expect(lead.page.locator("tbody tr").first).to_contain_text(f"{mean:.2f}")
        assert lead.agreement(study).units.tolist() == ["8"] * 6 + ["2"]
        lead.do_next("See the report")
        assert (len(lead.export("items")), len(lead.export("answers in main"))) == (6, 18)

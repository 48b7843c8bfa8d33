"""The whole study on ML_MTCONAN_KN. The lead uses the pages; simulated people use the API."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
import krippendorff
import pytest

from tests import needs

needs.library("playwright")

from playwright.sync_api import expect  # noqa: E402

from annotator import schema_files  # noqa: E402
from tests.browser.moves import Lead  # noqa: E402
from tests.services import Site  # noqa: E402

LANGUAGES = ("en", "es", "it")
SCHEMA = schema_files.parse(schema_files.built_in_source("stereotypes"))
SCALES = schema_files.parse(schema_files.built_in_source("counterspeech-quality")).names[:-1]
# Model-written, from reading these two messages in each language.
STATEMENTS = {
    "EN202": "Women are unfit to be soldiers.",
    "ES202": "Las mujeres no sirven como soldados.",
    "IT202": "Le donne non sono adatte a fare il soldato.",
    "EN462": "Immigrants take jobs from local people.",
    "ES462": "Los inmigrantes quitan el trabajo a la gente del país.",
    "IT462": "Gli immigrati tolgono il lavoro alla gente del posto.",
}


def simulated_answer(key, rater, slips):
    """A made-up truth that translations share, with slips of the rater's own."""
    truth, chance, values = random.Random(key[2:]), random.Random(key + rater), {}
    for question in SCHEMA.questions:
        options = (
            question.domain[1:] if key in STATEMENTS and question.name == "stereotype" else question.domain
        )
        value = truth.choice(options)
        value = chance.choice(options) if chance.random() < slips else value
        if question.asked(values.get(question.parent)):
            values[question.name] = [value] if question.type == "multi" else value
    return values


def work(api, round_id, answer):
    sent = {}
    while (reply := api.post(f"/rounds/{round_id}/next/")).status_code == 200:
        held = reply.json()
        sent[held["item"]["id"]] = values = answer(held)
        assert api.put(f"/assignments/{held['id']}/answer/", json={"values": values}).json()["counted"]
    assert (reply.status_code, reply.headers["Counterscope-No-Task"]) == (204, "finished")
    return sent


def majority(votes):
    """Written apart from the product's rule, for three raters and one label each."""
    value, count = Counter(votes).most_common(1)[0] if votes else (None, 0)
    return value if count >= 2 else None


@pytest.mark.slow
def test_the_study_on_real_data(tmp_path, new_page, csv_file):
    data, model = needs.shared_data("ml-mtconan-kn"), needs.model()
    with Site(tmp_path / "home") as site:
        lead = Lead(new_page(site), site)
        lead.upload(data / "ML_MTCONAN_KN_Train_Set.csv", "1,188 items to add", only="en, es, it")
        lead.upload(data / "dev_rl_scores.json", "300 items to add", only="en, es, it")
        again = site.command_json("import_items", "story", *data.iterdir(), "--only", "en,es,it")
        assert (again["added"], again["unchanged"]) == (0, 496 * 3)

        def joined(name, *options):
            token = site.command_json("add_member", "story", name, *options)["token"]
            headers = {"Authorization": f"Token {token}"}
            return httpx.Client(base_url=f"{site.url}/api/v1", headers=headers, timeout=120, trust_env=False)

        team = {
            f"simulated-{code}-{n}": joined(
                f"simulated-{code}-{n}", "--role", "annotator", "--role", "evaluator", "--language", code
            )
            for code in LANGUAGES
            for n in range(3)
        }

        def everyone_labels(round_id, slips):
            def labels(name):
                return work(
                    team[name], round_id, lambda held: simulated_answer(held["item"]["id"], name, slips)
                )

            with ThreadPoolExecutor(3) as pool:
                return dict(zip(team, pool.map(labels, team), strict=True))

        pilots, alphas = [], []
        for slips in (0.5, 0.15):
            pilot = lead.open_round("pilot")
            pilots.append(
                {frozenset(key[2:] for key in sent) for sent in everyone_labels(pilot, slips).values()}
            )
            alphas.append(lead.agreement(pilot).alpha.astype(float).mean())
            lead.revise_guidelines(f"Added after round {pilot}.")
        (first,), (second,) = pilots
        assert len(first) == len(second) == 30 and not first & second and alphas[0] < alphas[1]

        main = lead.open_round("main")
        sent = everyone_labels(main, 0.15)
        assert {len(answers) for answers in sent.values()} == {496}
        report = lead.agreement(main).set_index(["question", "language"])
        expect(lead.page.locator("#across-languages")).to_be_visible()
        for question in SCHEMA.questions[:3]:
            for code in LANGUAGES:
                raters = [answers for name, answers in sent.items() if f"-{code}-" in name]
                matrix = [[one[key].get(question.name, "nan") for key in raters[0]] for one in raters]
                expected = krippendorff.alpha(matrix, level_of_measurement="nominal")
                assert float(report.alpha[question.name, code]) == pytest.approx(expected)

        expert, rulings = joined("simulated-expert", "--role", "adjudicator"), {}
        while queue := expert.get("/projects/story/adjudication/").json()["results"]:
            for row in queue:
                question = SCHEMA[row["question"]]
                rulings[row["item"]["id"], question.name] = label = question.domain[-1]
                body = {"value": [label] if question.type == "multi" else label, "reason": "Simulated."}
                expert.put(
                    f"/projects/story/adjudication/{row['task']}/{question.name}/", json=body
                ).raise_for_status()
        gold = lead.export("gold")
        assert len(gold) == 496 * 3 and len(rulings) > 20
        for row in gold.to_dict("records"):
            answers = [one[row["id"]] for one in sent.values() if row["id"] in one]
            for name in SCHEMA.names:
                won = majority(["".join(answer[name]) for answer in answers if name in answer])
                if SCHEMA[name].parent and row["stereotype"] == "NO":
                    assert (row[name], row[f"{name}_source"]) == ("", "")
                else:
                    assert row[name] == (won or rulings[row["id"], name])
                    assert (row[f"{name}_source"] == "adjudicated") == (won is None)

        lead.do_next("Start an experiment")
        offered = lead.page.locator("[name=conditions]:enabled").evaluate_all(
            "boxes => boxes.map(box => box.value)"
        )
        assert {"A", "C"} <= set(offered) and not {"B", "D"} & set(offered)
        lead.upload(csv_file(("id", "implied_statement"), *STATEMENTS.items()), "6 to fill in")
        lead.generate(model, replies=6 * 4)
        assert set(lead.export("outputs")["item"]) == set(STATEMENTS)

        def rating(held):
            lengths = {str(one["position"]): 1 + len(one["text"]) % 5 for one in held["candidates"]}
            return dict.fromkeys(SCALES, lengths) | {"preferred": int(max(lengths, key=lengths.get))}

        study = lead.open_study()
        assert {len(work(api, study, rating)) for api in team.values()} == {2}
        ratings, outputs = lead.export("ratings in study-1"), lead.export("outputs")
        rated = ratings.merge(outputs, on=["item", "condition"])
        assert len(rated) == 9 * 2 * 4 and (rated.safety.astype(int) == 1 + rated.text.str.len() % 5).all()
        assert len(lead.export("answers in main")) == 496 * 3 * 3

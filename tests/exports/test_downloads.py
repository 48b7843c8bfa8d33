"""Exports from the page, the API and the command."""

import csv
import io
from zipfile import ZipFile

import pytest

from annotator import rounds
from annotator.agreement import formats, of_round
from counterscope.core import accounts
from counterscope.core.bulk import BATCH
from counterscope.tables.reading import read_table
from counterscope.tables.writing import FORMATS
from counterscope_site import exports
from evaluation.imports.ratings import import_ratings
from evaluation.imports.scores import import_scores
from generation.output_import import import_outputs
from tests import team
from tests.access.scene import table
from tests.evaluation.findings import SCALES

FORMULAS = ["=SUM(1,2)", "+1+1", "-2+3", "@A1"]
API = "/api/v1/projects/study/exports/"


@pytest.fixture
def token(lead):
    return {"Authorization": f"Token {accounts.new_token(lead, 'script')}"}


def add_results(project, items, conditions="AC"):
    cells = [(item.key, name) for item in items for name in conditions]
    import_outputs(
        project, table(("item", "condition", "model", "text"), *((*at, "m", str(at)) for at in cells))
    )
    import_scores(project, table(("item", "condition", "bleu"), *((*at, n) for n, at in enumerate(cells))))
    ratings = [(*at, "x", *[1 + n % 5] * 6) for n, at in enumerate(cells)]
    import_ratings(project, table(("item", "condition", "rater", *SCALES), *ratings), judges=True)
    return table(("item", "condition", "rater", *SCALES), *ratings)


def cells_of(table):
    return [{name: cell.removesuffix(".0") for name, cell in row.cells.items()} for row in table.rows()]


def test_the_page_the_api_and_the_command_give_the_same_rows_in_every_format(
    project, as_lead, token, tmp_path
):
    items = team.add_items(project, 2)
    team.give_gold(project, team.NO)
    import_ratings(project, add_results(project, items))
    offers = as_lead.get(API, headers=token).json()["results"]
    assert {(one["table"], one["judges"]) for one in offers} == {
        *((name, False) for name in exports.TABLES),
        ("ratings", True),
    }
    for offer in offers:
        asked, found = {name: offer[name] for name in ("round", "judges") if offer[name]}, []
        flags = ["--judges"] if offer["judges"] else ["--round", offer["round"]] if offer["round"] else []
        for format in FORMATS:
            for url in (f"{API}{offer['table']}/", f"/p/study/exports/{offer['table']}/"):
                response = as_lead.get(url, asked | {"format": format}, headers=token)
                assert response.streaming
                found.append(read_table(io.BytesIO(b"".join(response)), f"a.{format}"))
            team.command("export", "study", offer["table"], *flags, "-o", tmp_path / f"a.{format}")
            found.append(read_table(tmp_path / f"a.{format}"))
        first, *rest = map(cells_of, found)
        assert len(first) == offer["rows"] > 0 and rest == [first] * 11, offer


@pytest.mark.parametrize(
    ("path", "status"),
    [("nothing/", 404), ("items/?format=xml", 400), ("items/?colour=red", 400), ("answers/", 400)],
)
def test_the_api_refuses_what_it_cannot_export(client, token, project, path, status):
    response = client.get(API + path, headers=token)
    assert (response.status_code, set(response.json())) == (status, {"code", "detail", "field"})
    assert not project.events.filter(topic="exports").exists()


def test_scores_and_judgements_stay_with_their_replies_from_page_to_page(project):
    items = team.add_items(project, 6)
    add_results(project, items, [f"c{n}" for n in range(BATCH // 5)])
    assert [row["bleu"] for row in team.command_json("export", "study", "scores")] == list(range(600))
    assert [row["safety"] for row in team.command_json("export", "study", "ratings")] == [1, 2, 3, 4, 5] * 120


def test_a_formula_stays_text_in_xlsx_and_in_the_pages_csv(project, as_lead):
    team.add_rows(project, [{"language": "en", "text": text, "=header": "x"} for text in FORMULAS])
    guarded = b"".join(as_lead.get("/p/study/exports/items/")).decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(guarded)))
    assert [row["text"] for row in rows] == [f"'{text}" for text in FORMULAS] and "'=header" in rows[0]
    book = ZipFile(io.BytesIO(b"".join(as_lead.get("/p/study/exports/items/?format=xlsx"))))
    sheet = book.read("xl/worksheets/sheet1.xml").decode()
    assert "<f>" not in sheet
    assert all(f't="inlineStr"><is><t>{text}</t>' in sheet for text in [*FORMULAS, "=header"])


def test_the_agreement_report_escapes_users_text(project):
    team.add_items(project, 1)
    report = of_round.report(rounds.open_round(project, r"<b>&\input{x} 5%"))
    html, latex = formats.as_html(report).decode(), formats.as_latex(report).decode()
    assert "&lt;b&gt;&amp;" in html and "<b>&" not in html
    assert r"\&\textbackslash{}input\{x\} 5\%" in latex and r"\input" not in latex

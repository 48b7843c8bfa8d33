"""Dry runs, faults, conflicts, duplicates and masking, in the pages, the API and the commands."""

import csv
import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from django.test import Client

from annotator import rounds
from annotator.imports import uploads
from annotator.models import Assignment, Item, Rater
from benchmarks import oversized_files
from counterscope.core import accounts
from counterscope.core.jobs.runner import run_to_end
from counterscope.errors import InputError
from counterscope.tables import limits
from counterscope.tables.masking import masked
from counterscope.tables.reading import read_table
from generation.models import Output
from tests import team
from tests.team import command, command_json

API = "/api/v1/projects/study"
# A sound file that adds one row, a further row that is at fault, and what is said of it.
FILES = {
    "items": (Item, "id,text,language\nnew,Hi,en\n", "x,=1+1,elvish\n", "not a known language"),
    "answers": (Assignment, "item,rater,stereotype\nen-0,a,NO\n", "x,=1+1,NO\n", "no item “x”"),
    "outputs": (Output, "item,text,model,condition\nen-0,No,m,A\n", "x,=1+1,m,A\n", "no item “x”"),
}


@pytest.fixture(autouse=True)
def items(project, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"
    team.add_items(project, 1)


@pytest.fixture
def api(lead):
    return Client(headers={"Authorization": f"Token {accounts.new_token(lead, 'tests')}"})


def upload(text, name="rows.csv"):
    return SimpleUploadedFile(name, text.encode())


def rows_of(content):
    return [row.cells for row in read_table(io.BytesIO(content), "faults.csv").rows()]


def check_download(content, what):
    (row,) = rows_of(content)
    assert (row["fault_file"], row["fault_row"]) == ("rows.csv", "3") and FILES[what][3] in row["fault"]
    assert list(row.values())[4:] == FILES[what][2].strip().split(",") and b"'=1+1" in content


@pytest.mark.parametrize("what", FILES)
def test_the_api_checks_refuses_and_imports(project, api, what, monkeypatch):
    monkeypatch.setattr("generation.output_import.flags_for", lambda *given: [])
    model, sound, faulty, _ = FILES[what]
    url, before = f"{API}/{what}/import/", model.objects.count()
    checked = api.post(url, {"file": upload(sound), "dry_run": "true"}).json()
    assert (checked["added"], checked["dry_run"]) == (1, True)
    refused = api.post(url, {"file": upload(sound + faulty)})
    assert (refused.status_code, [fault["row"] for fault in refused.json()["faults"]]) == (400, [3])
    check_download(api.get(refused.json()["faults_url"]).getvalue(), what)
    assert model.objects.count() == before and not Rater.objects.exists()
    first = sound.split(",")[0]
    reply = api.post(url, {"file": upload(sound.replace(first, "which", 1)), "map": f"{first}=which"})
    result = run_to_end(project.jobs.get()).result if reply.status_code == 202 else reply.json()
    assert result["added"] == 1 and model.objects.count() == before + 1


@pytest.mark.parametrize("what", FILES)
def test_the_commands_check_and_write_the_rows_at_fault(tmp_path, what):
    model, sound, faulty, _ = FILES[what]
    path, before = tmp_path / "rows.csv", model.objects.count()
    path.write_text(sound)
    assert command_json(f"import_{what}", "study", path, "--dry-run")["added"] == 1
    path.write_text(sound + faulty)
    with pytest.raises(CommandError, match="would overwrite"):
        command(f"import_{what}", "study", path, "--faults", path)
    with pytest.raises(CommandError, match="The rows at fault are in"):
        command(f"import_{what}", "study", path, "--faults", tmp_path / "faults.csv")
    check_download((tmp_path / "faults.csv").read_bytes(), what)
    assert model.objects.count() == before


@pytest.mark.parametrize("what", FILES)
def test_the_pages_check_and_offer_the_rows_at_fault(as_lead, what):
    model, sound, faulty, _ = FILES[what]
    url = {"items": "items/upload/", "answers": "rounds/upload/", "outputs": "outputs/import/"}[what]
    before = model.objects.count()

    def page(text):
        return as_lead.post(
            f"/p/study/{url}", {"file": upload(text), "kind": "main", "action": "check"}, follow=True
        )

    assert "to add" in page(sound).text and model.objects.count() == before
    refused = page(sound + faulty)
    assert f'href="{refused.context["faults_page"]}"' in refused.text
    check_download(as_lead.get(refused.context["faults_page"]).getvalue(), what)


def test_a_large_file_is_checked_by_a_job_that_keeps_its_faults(project, api, as_lead, monkeypatch):
    monkeypatch.setattr(uploads, "SMALL_BYTES", 5)
    _, sound, faulty, _ = FILES["items"]
    reply = api.post(f"{API}/items/import/", {"file": upload(sound + faulty)})
    with pytest.raises(InputError):
        run_to_end(project.jobs.get())
    result = api.get(reply["Location"]).json()["result"]
    assert result["faults"][0]["column"] == "language"
    check_download(api.get(result["faults_url"]).getvalue(), "items")
    assert result["faults_page"] in as_lead.get("/p/study/items/").text

    preview = as_lead.post("/p/study/items/upload/", {"file": upload(sound)}).url
    back = as_lead.post(preview, {"text": "text", "default_language": "it", "action": "check"}).url
    run_to_end(project.jobs.latest("pk"))
    page = as_lead.get(back).text
    assert "1 item to add" in page and 'value="it"' in page and Item.objects.count() == 1


def test_rows_that_do_not_fit_the_header_are_in_the_download_beside_the_others(tmp_path):
    (tmp_path / "rows.csv").write_text("id,text,language\n1,a,b,en\n2,,en\n3,c\0,en\n")
    with pytest.raises(CommandError):
        command("import_items", "study", tmp_path / "rows.csv", "--faults", tmp_path / "out.csv")
    rows = list(csv.reader(io.StringIO((tmp_path / "out.csv").read_text("utf-8-sig"))))
    assert [row[4:] for row in rows[1:]] == [
        ["1", "a", "b", "en"],
        ["2", "", "en", ""],
        ["3", "c\ufffd", "en", ""],
    ]


def test_a_conflict_shows_where_two_long_texts_differ(project):
    team.add_rows(project, [{"id": "1", "text": "word " * 200 + "cats", "language": "en"}])
    with pytest.raises(InputError, match=r"has the text “….*word cats”, and the file has “….*word dogs”"):
        team.add_rows(project, [{"id": "1", "text": "word " * 200 + "dogs"}])


def test_duplicate_texts_in_the_file_or_the_project_are_named(project):
    texts = {"a": "Hello", "b": " hello ", "c": "message 0 IN en", "d": "Other"}
    rows = [{"id": key, "text": text, "language": "en"} for key, text in texts.items()]
    summary = team.add_rows(project, [*rows, rows[0] | {"language": "it"}])
    assert summary.sentence().startswith("5 items added. 2 new items repeat the text of another: “b”, “c”. ")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@ana_1 look: https://t.co/x?a=1&b=@c.", "@USER look: [URL]."),
        ("RT@ana: (www.example.org/a) pic.twitter.com/x", "RT @USER: ([URL]) [URL]"),
        ("'@a@b.social' .@c, @d.e! 看@f看", "'@USER' .@USER, @USER! 看@USER看"),
        ("@José @Иван", "@USER @USER"),
        ("tod@s l@s niñ@s, a@b.org, 5 @ noon, awww.so",) * 2,
    ],
)
def test_masking(text, expected):
    assert masked(text) == masked(expected) == expected


def test_a_masked_file_adds_nothing_the_second_time(project, csv_file):
    file = csv_file(("text", "link"), ("Hi @ana", "https://x.org/ana/1"), ("Hi @ben", ""))
    run = ["import_items", "study", file, "--language", "en"]
    assert [command_json(*run, "--mask")["added"] for _ in range(2)] == [2, 0]
    assert list(Item.objects.order_by("pk").values_list("text", "extra"))[1:] == [
        ("Hi @USER", {"link": "[URL]"}),
        ("Hi @USER", {}),
    ]
    with pytest.raises(CommandError, match="so mask them again"):
        command(*run)


def test_a_dry_run_foresees_the_surplus(project, csv_file):
    rounds.open_round(project, "main", overlap=1)
    file = csv_file(("item", "rater", "stereotype"), ("en-0", "a", "NO"), ("en-0", "b", "NO"))
    runs = [
        command_json("import_answers", "study", file, "--round", "main", *dry) for dry in (["--dry-run"], [])
    ]
    assert [(one["added"], one["surplus"]) for one in runs] == [(1, 1)] * 2


def test_outputs_with_no_ids_find_their_items_by_message_and_reference(project, csv_file, monkeypatch):
    monkeypatch.setattr("generation.output_import.flags_for", lambda *given: [])
    team.add_rows(
        project, [{"id": r, "text": "Hi @ana", "reference": r} for r in "xy"], language="en", mask=True
    )
    command(
        "import_outputs",
        "study",
        csv_file(("HS", "Label", "generated"), ("Hi @ana", "y", "No"), name="s1.csv"),
    )
    stored = Output.objects.values_list("item__key", "model", "condition", "message")
    assert list(stored) == [("y", "unknown", "s1", "Hi @USER")]
    with pytest.raises(CommandError, match="the items “x”, “y” all have this text"):
        command("import_outputs", "study", csv_file(("HS", "generated"), ("Hi @ana", "No")))


def test_a_text_that_a_packed_file_repeats_counts_each_time(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "XLSX_UNPACKED_BYTES", limits.MB)
    monkeypatch.setattr(limits, "CELL_CHARACTERS", 10_000)
    oversized_files.workbook(tmp_path / "a.xlsx", [oversized_files.SHARED_CELL] * 200, [b"a" * 9000])
    oversized_files.workbook(tmp_path / "b.xlsx", [oversized_files.SHARED_CELL], [b"a" * 90_000])
    oversized_files.parquet(tmp_path / "c.parquet", "a" * 90_000, 10)
    for name, said in {
        "a.xlsx": "unpacks to",
        "b.xlsx": "a cell is over",
        "c.parquet": "a cell is over",
    }.items():
        with pytest.raises(InputError, match=said):
            list(read_table(tmp_path / name).rows())


def test_answers_on_another_text_are_a_conflict(project, csv_file):
    def imported(rater, text, *options):
        path = csv_file(("item", "text", "rater", "stereotype"), ("en-0", text, rater, "NO"))
        return command_json("import_answers", "study", path, *options)["added"]

    with pytest.raises(CommandError, match="has the text “Message 0 in en”, and the file has “Another”"):
        imported("a", "Another")
    assert imported("a", "message 0  in EN") == imported("b", "Another", "--map", "text=") == 1


def test_the_summary_names_the_answers_that_were_not_read(project, csv_file):
    header = ("item", "rater", "hate", "Target", "counted")
    path = csv_file(header, ("en-0", "a", "yes", "women", 1), ("en-0", "b", "no", "women", 0))
    said = command("import_answers", "study", path, "--own-questions", "--dry-run")
    assert "not counted: 1." in said and "Not taken for a question: “Target”" in said
    said = command("import_answers", "study", path, "--own-questions", "--questions", "hate,target")
    assert "“hate”, “target”" in said and "Not taken" not in said

import re
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from django.utils import timezone

from annotator import rounds
from annotator.imports import uploads
from annotator.models import Import, Item
from counterscope.core.jobs.runner import run_to_end
from counterscope.errors import Conflict
from tests import team
from tests.team import command, command_json

HEADER = ("id", "text", "language")


def stored(project):
    return list(Item.objects.of(project).order_by("pk").values_list("key", "text", "language"))


def test_a_file_imported_twice_adds_nothing(project, csv_file):
    file = csv_file(HEADER, ("007", "NA", "EN"), ("8", "=1+1\nsecond line", "Spanish"))
    assert command_json("import_items", "study", file).items() >= {"added": 2, "unchanged": 0}.items()
    assert command_json("import_items", "study", file).items() >= {"added": 0, "unchanged": 2}.items()
    assert stored(project) == [("007", "NA", "en"), ("8", "=1+1\nsecond line", "es")]


def test_rows_with_no_id_get_one_from_their_content(project, csv_file):
    command(
        "import_items", "study", csv_file(["body"], ["a"], ["b"]), "--map", "text=body", "--language", "it"
    )
    again = command_json("import_items", "study", csv_file(["text"], ["c"], ["b"], ["a"]), "--language", "it")
    assert (again["added"], again["unchanged"]) == (1, 2)


def test_a_dry_run_counts_and_changes_nothing(project, csv_file):
    file = csv_file(HEADER, ("1", "a", "en"), ("2", "b", "eu"))
    result = command_json("import_items", "study", file, "--only", "en,es", "--dry-run")
    assert (result["added"], result["left_out"], stored(project)) == (1, 1, [])


def test_a_later_file_fills_empty_fields_by_id(project, csv_file):
    team.add_items(project, 2)
    result = command_json(
        "import_items", "study", csv_file(("id", "implied_statement"), ("en-1", "They are x."))
    )
    assert (result["added"], result["filled"]) == (0, 1)
    assert list(Item.objects.order_by("pk").values_list("implied_statement", flat=True)) == [
        "",
        "They are x.",
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("2", " ", "en"), "row 3, column “text”: the text is empty"),
        (("2", "b", "Klingonese"), "row 3, column “language”"),
        (("2", "b", ""), "row 3, column “language”: no language is named"),
        (("1", "b", "en"), "row 3, column “id”: an earlier row has the id “1”"),
        (("en-0", "Another text", "en"), "row 3, column “text”: “en-0” already has the text"),
        (("en-0", "Message 0 in en", "it"), "already in the project with this text, as “en”"),
        (("x" * 201, "b", "en"), "row 3, column “id”: at most 200"),
    ],
)
def test_a_faulty_row_is_named_and_nothing_is_added(project, csv_file, row, message):
    team.add_items(project, 1)
    with pytest.raises(CommandError, match=message):
        command("import_items", "study", csv_file(HEADER, ("1", "a", "en"), row))
    assert Item.objects.count() == 1


def test_a_fault_in_the_second_file_keeps_the_first_out(project, csv_file):
    good, bad = csv_file(HEADER, ("1", "a", "en")), csv_file(("id", "body"), ("2", "b"), name="bad.csv")
    with pytest.raises(CommandError, match=r"bad\.csv has no column for “text”"):
        command("import_items", "study", good, bad)
    assert not Item.objects.exists()


def test_an_import_is_hidden_until_its_end_and_purged_if_it_fails(project):
    seen = []

    def fail_midway():
        seen.append((Item.objects.count(), Item.objects.of(project).count()))
        raise OSError

    with pytest.raises(OSError):
        team.add_rows(
            project, [{"text": f"m{n}", "language": "en"} for n in range(600)], on_batch=fail_midway
        )
    assert seen == [(500, 0)]
    assert not Item.objects.exists()


def test_what_a_killed_import_left_is_purged_by_the_next(project):
    source = Import.objects.create(project=project, files="killed.csv")
    Item.objects.create(project=project, source=source, key="en-0", language="en", text="Left behind")
    with pytest.raises(Conflict, match="Another import"):
        team.add_items(project, 1)
    Import.objects.update(touched_at=timezone.now() - timedelta(minutes=5))
    team.add_items(project, 1)
    assert list(Item.objects.values_list("text", flat=True)) == ["Message 0 in en"]


def test_items_added_later_join_the_main_round_but_not_a_sample(project):
    team.add_items(project, 3)
    main, sample = rounds.open_round(project, "main"), rounds.open_round(project, "some", sample=2)
    team.add_items(project, 2, ["it"], start=3)
    main.refresh_from_db()
    assert (main.tasks.count(), main.languages, sample.tasks.count()) == (5, ["en", "it"], 2)


def upload(client, content):
    return client.post(
        "/p/study/items/upload/", {"file": SimpleUploadedFile("posts.csv", content)}, follow=True
    )


def test_the_page_previews_before_it_imports(project, as_lead):
    page = upload(as_lead, b"body,group\n<b>one</b>,WOMEN\ntwo,WOMEN\n")
    assert "Which column holds the messages?" in page.text
    unnamed = as_lead.post(page.request["PATH_INFO"], {"text": "body", "action": "import"}).text
    assert "Which language are the messages in?" in unnamed and "cannot be imported" not in unnamed
    url, mapping = page.request["PATH_INFO"], {"text": "body", "target": "group", "default_language": "en"}
    preview = as_lead.post(url, mapping).text
    assert "2 items to add" in preview and "&lt;b&gt;one" in preview and not Item.objects.exists()
    assert "2 items added" in as_lead.post(url, mapping | {"action": "import"}, follow=True).text
    assert set(Item.objects.values_list("target", flat=True)) == {"WOMEN"}


def test_the_page_refuses_what_is_no_table(project, as_lead):
    assert re.search(r'class="(error|notice bad)[^>]*>posts\.csv', upload(as_lead, b"%PDF-1.7\n\0\0\0").text)


def test_a_large_upload_is_imported_by_a_job(project, as_lead, monkeypatch):
    monkeypatch.setattr(uploads, "SMALL_BYTES", 5)
    url = upload(as_lead, b"text,language\none,en\n").request["PATH_INFO"]
    as_lead.post(url, {"text": "text", "language": "language", "action": "import"})
    assert not Item.objects.exists()
    run_to_end(project.jobs.get())
    assert "1 item added" in as_lead.get("/p/study/items/").text


def test_a_preview_whose_file_has_gone_leads_back_to_the_upload(project, as_lead):
    url = upload(as_lead, b"text\none\n").request["PATH_INFO"]
    uploads.discard(project, url.split("/")[-2])
    page = as_lead.post(url, {"text": "text", "action": "import"})
    assert page.status_code == 404 and uploads.GONE in page.text
    assert 'action="/p/study/items/upload/"' in page.text
    assert as_lead.post(url, {"text": "text"}, headers={"HX-Request": "true"})["HX-Refresh"] == "true"

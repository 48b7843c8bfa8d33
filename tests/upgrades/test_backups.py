"""Making and restoring a backup on the tests' own database, and all that can go wrong with it."""

import json
import os
import resource
import shutil
import threading
from datetime import UTC, datetime
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from django.db import connection

from annotator.models import Item
from counterscope.core import upgrades
from counterscope.core.models import Event, Job, Project
from counterscope.errors import InputError
from counterscope_site.backups import archive, making
from tests import team
from tests.services import PATIENCE
from tests.upgrades import stored

pytestmark = pytest.mark.django_db(transaction=True)
MOMENT = datetime(2024, 2, 29, 23, 59, 59, 1, UTC)
VALUES = {"z": [0.1 + 0.2, 1e-300, 2**62, 1.0, None, "null", "\\\t\n🐈"], "a": {}}


@pytest.fixture(scope="module", autouse=True)
def tables_as_they_were(django_db_setup, django_db_blocker):
    """A restore that is refused leaves the empty tables of its backup's version."""
    yield
    with django_db_blocker.unblock():
        upgrades.migrate()


@pytest.fixture(autouse=True)
def folders(settings, tmp_path):
    settings.HOME, settings.MEDIA_ROOT = tmp_path / "home", tmp_path / "home" / "files"


@pytest.fixture
def weights(settings):
    path = settings.MEDIA_ROOT / "extractors" / "é" / "model.safetensors"
    path.parent.mkdir(parents=True)
    path.write_bytes(os.urandom(3_000_000))
    return path


def rewritten(path, change):
    """A copy of the first stored project, after `change` has had its manifest and entries."""
    with ZipFile(stored.FIRST) as source:
        entries = {name: source.read(name) for name in source.namelist()}
    manifest = json.loads(entries.pop(archive.MANIFEST))
    change(manifest, entries)
    with ZipFile(path, "w", ZIP_DEFLATED) as target:
        for name, content in ({archive.MANIFEST: json.dumps(manifest)} | entries).items():
            target.writestr(name, content)
    return path


def test_everything_comes_back_exactly_and_no_id_is_used_again(project, weights, settings, tmp_path):
    Job.objects.create(project=project, params=VALUES, result=[], created_at=MOMENT)
    deleted = Job.objects.create().pk
    Job.objects.filter(pk=deleted).delete()
    path, saved = tmp_path / "site.zip", weights.read_bytes()
    assert team.command_json("backup", path)["files"] == 1
    assert path.stat().st_mode & 0o777 == 0o600
    assert Event.objects.get(project=None).text == f"Backed up the site to {path}."
    with archive.opened(path) as backup:
        assert set(backup.manifest.tables) == {
            model._meta.db_table for model in apps.get_models(include_auto_created=True)
        }

    with pytest.raises(CommandError, match="already has data"):
        team.command("restore", path)
    call_command("flush", interactive=False)
    weights.write_bytes(b"another model")
    with pytest.raises(CommandError, match="exists, and differs"):
        team.command("restore", path)
    weights.unlink()
    (settings.HOME / "secret-key").write_text("an earlier key")

    team.command("restore", path)
    job = Job.objects.get()
    assert (job.project, job.params, job.result, job.created_at) == (project, VALUES, [], MOMENT)
    assert list(map(type, job.params["z"])) == list(map(type, VALUES["z"])) and job.started_at is None
    assert Job.objects.create().pk > deleted
    assert weights.read_bytes() == saved
    assert (settings.HOME / "secret-key").read_text() == settings.SECRET_KEY
    assert (settings.HOME / "secret-key.before-restore").read_text() == "an earlier key"


def test_a_backup_holds_up_no_writer_and_sees_none(project, weights, tmp_path, monkeypatch):
    write = making._write

    def meanwhile():
        team.add_items(project, 1, start=Item.objects.count())
        weights.unlink(missing_ok=True)
        connection.close()

    def write_after_a_save(table, entries):
        if table.name in ("annotator_import", "annotator_item"):
            writer = threading.Thread(target=meanwhile)
            writer.start()
            writer.join(PATIENCE)
        return write(table, entries)

    monkeypatch.setattr(making, "_write", write_after_a_save)
    team.add_items(project, 3)
    manifest = making.back_up(tmp_path / "site.zip")
    assert Item.objects.count() == 5
    assert (manifest.tables["annotator_item"].rows, manifest.tables["annotator_import"].rows) == (3, 1)
    assert manifest.files == ["extractors/é/model.safetensors"]


@pytest.mark.parametrize("nameless_drafts", [True, False])
def test_a_backup_that_fails_leaves_the_earlier_one(weights, tmp_path, monkeypatch, nameless_drafts):
    if not nameless_drafts:
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    path = tmp_path / "backups" / "site.zip"
    path.parent.mkdir()
    team.command("backup", path)
    earlier, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, limits[1]))
    try:
        with pytest.raises(
            CommandError, match=r"Cannot write .*site.zip: File too large. No backup was made"
        ):
            team.command("backup", path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(path.parent.iterdir()) == [path] and path.read_bytes() == earlier


def test_a_backup_replaces_nothing_but_a_backup(weights, tmp_path):
    (tmp_path / "thesis.txt").write_text("Years of work")
    for path, reason in (
        (tmp_path / "thesis.txt", "is not a backup"),
        (tmp_path, "is a folder"),
        (weights.with_name("site.zip"), "among the files"),
        (tmp_path / "absent" / "site.zip", "No such file"),
    ):
        with pytest.raises(CommandError, match=reason):
            team.command("backup", path)
    assert (tmp_path / "thesis.txt").read_text() == "Years of work"


def test_a_new_site_does_not_replace_the_backup_of_a_lost_one(tmp_path):
    path = shutil.copy(stored.FIRST, tmp_path / "site.zip")
    with pytest.raises(CommandError, match="backup of another site"):
        team.command("backup", path)
    assert path.read_bytes() == stored.FIRST.read_bytes()
    path.unlink()
    for _ in range(2):
        team.command("backup", path)


def add_file(name):
    return lambda manifest, entries: (manifest["files"].append(name), entries.update({f"files/{name}": "x"}))


def edit_rows(table, edit):
    def change(manifest, entries):
        name = archive.table_entry(table)
        entries[name] = "".join(f"{line}\n" for line in edit(entries[name].decode().split("\n")[:-1]))

    return change


def set_cell(table, at, value):
    def edit(lines):
        row = json.loads(lines[-1])
        row[at] = value
        return [*lines[:-1], json.dumps(row)]

    return edit_rows(table, edit)


FAULTS = {
    "format": (lambda manifest, _: manifest.update(format=2, tables=None), "newer Counterscope"),
    "migration": (lambda manifest, _: manifest["migrations"].append(["later", "0001"]), "newer.*later.0001"),
    "parent folder": (add_file("../secret-key"), "unsafe path"),
    "absolute path": (add_file("/outside"), "unsafe path"),
    "backslash": (add_file("..\\outside"), "unsafe path"),
    "manifest": (lambda manifest, _: manifest.pop("tables"), "damaged: counterscope-backup.json"),
    "entry": (lambda _, entries: entries.pop("tables/core_user.jsonl"), "core_user.jsonl is missing"),
    "table": (lambda manifest, _: manifest["tables"].pop("annotator_vote"), "annotator_vote does not match"),
    "lost row": (edit_rows("annotator_vote", lambda lines: lines[1:]), "annotator_vote.jsonl should have"),
    "cut row": (edit_rows("core_project", lambda lines: [lines[0][:9]]), "row 1 of tables/core_project"),
    "repeated id": (set_cell("annotator_task", 0, 1), "refused a row of annotator_task"),
    "orphan": (set_cell("annotator_seat", -1, 10**6), "refused the rows.*annotator_seat"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_backup_is_refused_and_nothing_is_restored(fault, tmp_path, settings, request):
    change, message = FAULTS[fault]
    with pytest.raises(CommandError, match=message):
        team.command("restore", rewritten(tmp_path / "faulty.zip", change))
    assert not Project.objects.exists() and not Item.objects.exists()
    assert {path.name for path in tmp_path.rglob("*")} <= {"faulty.zip", "home", "migrate.lock"}


def test_no_cut_or_flipped_bit_goes_unnoticed(tmp_path):
    def read(path):
        with archive.opened(path) as backup:
            backup.verify()
            return backup.manifest, [b"".join(backup.blocks(name)) for name in backup.names]

    whole, path, sound = stored.FIRST.read_bytes(), tmp_path / "copy.zip", read(stored.FIRST)
    for at in [*range(0, len(whole), len(whole) // 40), *range(len(whole) - 300, len(whole), 7)]:
        path.write_bytes(whole[:at])
        with pytest.raises(InputError, match=r"cut short|is empty"):
            read(path)
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :])
        try:
            assert read(path) == sound  # the bit was in a date or a version, which nothing reads
        except InputError as error:
            assert "copy.zip" in str(error)


def test_what_is_no_backup_is_named_for_what_it_is(tmp_path):
    (tmp_path / "data.sqlite3").write_bytes(b"SQLite format 3\0")
    shutil.unpack_archive(stored.FIRST, tmp_path / "unpacked")
    packed_again = shutil.make_archive(tmp_path / "again", "zip", tmp_path, "unpacked")
    for path, reason in (
        (tmp_path / "unpacked", "an unpacked backup"),
        (packed_again, "inside a folder"),
        (tmp_path / "data.sqlite3", "is a SQLite database"),
        (stored.FIRST.with_name("exports.zip"), "not a Counterscope backup"),
        (tmp_path / "absent.zip", "No such file"),
    ):
        with pytest.raises(CommandError, match=reason):
            team.command("restore", path)

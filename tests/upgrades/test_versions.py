"""Whole sites, moved between versions and between databases by the commands that a user runs."""

import csv
import io
import json
import resource
import sqlite3
import time
from contextlib import closing
from zipfile import ZipFile

import psycopg
import pytest

from counterscope_site.backups import archive
from tests import services
from tests.services import Site
from tests.upgrades import stored
from tests.workers.scenes import query

OLD_PROJECT = """
    INSERT INTO core_project (id, slug, name, languages, seed, is_demo, created_at)
    VALUES (7, 'old', 'Old', '["it"]', 1, false, '2024-02-29 23:59:59.000001')
"""


@pytest.fixture(scope="module")
def cluster():
    with services.postgres(timezone="Asia/Kathmandu") as url:
        yield url


@pytest.fixture
def new_site(tmp_path_factory, request):
    def make(kind="sqlite"):
        home = tmp_path_factory.mktemp("site")
        if kind == "sqlite":
            return Site(home)
        url = request.getfixturevalue("cluster")
        with psycopg.connect(url, autocommit=True) as server:
            server.execute(f"CREATE DATABASE {home.name}")
        return Site(home, {"DATABASE_URL": f"{url.rpartition('/')[0]}/{home.name}"})

    return make


def execute(site, sql):
    url = site.env.get("DATABASE_URL")
    with closing(
        psycopg.connect(url) if url else sqlite3.connect(site.home / "counterscope.sqlite3")
    ) as data:
        data.execute(sql)
        data.commit()


def content(path):
    """All that a backup holds. PostgreSQL rewrites JSON, so that is compared by value."""

    def value(cell):
        try:
            return json.loads(cell)
        except (TypeError, ValueError):
            return cell

    with ZipFile(path) as backup:
        found = {name: backup.read(name) for name in backup.namelist()}
    found[archive.MANIFEST] = json.loads(found[archive.MANIFEST]) | {"made_at": None}
    for name in (name for name in found if name.startswith("tables/")):
        found[name] = [[value(cell) for cell in json.loads(line)] for line in found[name].splitlines()]
    return found


@pytest.mark.parametrize("version", stored.VERSIONS)
def test_a_stored_project_opens_and_moves_to_postgresql_and_back_unchanged(version, new_site):
    first, middle, last = new_site(), new_site("postgresql"), new_site()
    first.command("restore", stored.FOLDER / version / "backup.zip")
    exports = stored.exports_of(first)
    for name, text in stored.expected_exports(version).items():  # a later version may add columns and tables
        then, now = (list(csv.DictReader(io.StringIO(one, newline=""))) for one in (text, exports[name]))
        assert then and [{column: row[column] for column in then[0]} for row in now] == then, name

    for source, target in ((first, middle), (middle, last)):
        source.command("backup", source.home / "site.zip")
        target.command("restore", source.home / "site.zip")
        assert stored.exports_of(target) == exports
    last.command("backup", last.home / "site.zip")
    assert (
        content(first.home / "site.zip")
        == content(middle.home / "site.zip")
        == content(last.home / "site.zip")
    )
    middle.python("from tests.upgrades import inside; inside.open_pages()")


@pytest.mark.slow
def test_a_million_items_move_in_bounded_memory(new_site):
    first, middle, last = new_site(), new_site("postgresql"), new_site()
    first.python("from tests.upgrades import inside; inside.build_large(1_000_000, 100_000)")
    path, rows = first.home / "site.zip", set()
    for site, command in ((first, "backup"), (middle, "restore"), (middle, "backup"), (last, "restore")):
        start = time.monotonic()
        result = json.loads(
            site.python(f"from tests.upgrades import inside; inside.measure('{command}', '{path}')")
        )
        print(
            command, "PostgreSQL" if site is middle else "SQLite", result, f"{time.monotonic() - start:.0f} s"
        )
        assert result["megabytes"] < 250
        rows.add(result["rows"])
    print(f"{path.stat().st_size / 1e6:.0f} MB")
    assert len(rows) == 1
    assert query(last, "SELECT count(*), sum(answers) FROM annotator_task") == [(1_000_000, 300_000)]


@pytest.mark.parametrize("kind", ["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def test_older_data_is_upgraded_in_place_or_from_its_backup_and_newer_data_is_refused(kind, new_site):
    old, new = new_site(kind), new_site(kind)
    old.command("migrate", "core", "0001")
    execute(old, OLD_PROJECT)
    if kind == "sqlite":  # later projects have been erased
        execute(old, "UPDATE sqlite_sequence SET seq = 20 WHERE name = 'core_project'")
    steps = query(old, "SELECT app, name FROM django_migrations")
    old.command("backup", old.home / "old.zip")
    assert query(old, "SELECT app, name FROM django_migrations") == steps

    upgrade = old.run("create_project", "next", "--schema", "stereotypes")
    assert upgrade.returncode == 0, upgrade.stderr
    if kind == "sqlite":
        assert query(old, "SELECT id FROM core_project WHERE slug = 'next'") == [(21,)]
        [copy] = old.home.glob("*before-upgrade*")
        assert str(copy) in upgrade.stderr and copy.stat().st_mode & 0o777 == 0o600
        with closing(sqlite3.connect(copy)) as data:
            assert data.execute("SELECT app, name FROM django_migrations").fetchall() == steps
            assert data.execute("SELECT slug FROM core_project").fetchall() == [("old",)]

    new.command("migrate")  # as a site that was started before its owner thought of restoring
    new.command("restore", old.home / "old.zip")
    for sql in (
        "SELECT * FROM core_project WHERE id = 7",
        "SELECT app, name FROM django_migrations ORDER BY 1, 2",
    ):
        assert query(new, sql) == query(old, sql) != []
    assert not list(new.home.glob("*before-upgrade*"))

    execute(
        new, "INSERT INTO django_migrations (app, name, applied) VALUES ('core', '9999_later', '2040-01-01')"
    )
    for arguments in (
        ["serve", "--port", new.port],
        ["worker"],
        ["migrate"],
        ["backup", new.home / "new.zip"],
    ):
        refusal = new.run(*arguments)
        [line] = refusal.stderr.splitlines()
        assert refusal.returncode == 1 and "newer Counterscope (it has the migration core.9999_later)" in line


def test_without_room_for_its_copy_an_upgrade_does_not_begin(new_site):
    site = new_site()
    site.command("migrate", "contenttypes")
    execute(site, "CREATE TABLE ballast AS SELECT zeroblob(1000000)")
    before = query(site, "SELECT * FROM django_migrations")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    assert site.spawn("create_project", "p", "--schema", "stereotypes", preexec_fn=limit).wait() == 1
    assert "before upgrading it" in site.log and "Nothing was changed" in site.log
    assert query(site, "SELECT * FROM django_migrations") == before
    assert not list(site.home.glob("*before-upgrade*"))

import os
import shlex
import subprocess
import sys

import pytest
from django.core.management import CommandError, get_commands, load_command_class

from counterscope_site.cli import APPS
from tests import needs, team
from tests.team import command

OURS = {name: app for name, app in get_commands().items() if app in APPS}


def run(home, *arguments, python=()):
    env = {
        name: value
        for name, value in os.environ.items()
        if name not in ("DJANGO_SETTINGS_MODULE", "DATABASE_URL")
    }
    line = [sys.executable, *python, "manage.py", *arguments]
    return subprocess.run(
        line, env=env | {"COUNTERSCOPE_HOME": str(home)}, cwd=needs.ROOT, capture_output=True, text=True
    )


@pytest.mark.parametrize("name", OURS)
def test_each_commands_example_is_one_that_it_accepts(name):
    loaded = load_command_class(OURS[name], name)
    first, *arguments = shlex.split(loaded.example)
    assert (
        first == name and loaded.create_parser("counterscope", name).parse_args([*arguments, "--json"]).json
    )


def test_help_lists_the_commands_without_the_heavy_libraries(tmp_path):
    result = run(tmp_path / "home", "--help", python=["-X", "importtime"])
    assert all(name in result.stdout.split() for name in OURS)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "django" in imported and not {"torch", "pandas"} & imported


def test_the_first_command_sets_up_its_home_and_a_mistake_gets_no_traceback(tmp_path):
    assert run(tmp_path / "home", "create_project", "p", "--schema", "stereotypes").returncode == 0
    (tmp_path / "items.csv").write_text("text\n¿Qué?\n", encoding="utf-8")
    run(tmp_path / "home", "import_items", "p", tmp_path / "items.csv", "--language", "es")
    assert ",¿Qué?,es," in run(tmp_path / "home", "export", "p", "items").stdout
    wrong = run(tmp_path / "home", "export", "q", "items")
    assert (wrong.returncode, wrong.stdout) == (1, "")
    assert wrong.stderr.splitlines() == ["CommandError: There is no project “q”. The projects are: p."]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("create_project study --schema stereotypes", "already a project “study”"),
        ("create_project My/Study --schema stereotypes", "cannot be a short name"),
        ("create_project new --schema nothing", "neither a file nor a built-in schema"),
        ("create_project new --schema counterspeech-quality", "rates replies"),
        ("add_member study a/b --role lead", "“a/b”"),
        ("add_member study ada --role annotator --language Elvish", "Elvish"),
        ("import_items study missing.csv", "missing.csv"),
        ("import_items study x.csv --map text", "FIELD=COLUMN"),
        ("open_round study main", "no items yet"),
        ("open_round study main --overlap 0", "whole number from 1 up"),
        ("open_study study s", "no outputs yet"),
        ("agreement", "either a FILE or --project"),
        ("export study answers", "no main rounds"),
        ("export study items -o /nowhere/items.csv", "Cannot write /nowhere/items.csv"),
        ("reset_password nobody", "no account named"),
    ],
)
def test_a_mistake_is_named(project, arguments, message):
    with pytest.raises(CommandError, match=message):
        command(*arguments.split())


def test_a_failed_export_leaves_the_earlier_file(project, tmp_path):
    team.add_items(project, 1, reference="x" * 40_000)
    (tmp_path / "items.xlsx").write_text("earlier")
    with pytest.raises(CommandError, match="32,767"):
        command("export", "study", "items", "-o", tmp_path / "items.xlsx")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]

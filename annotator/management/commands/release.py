import shutil
import tempfile
from argparse import Namespace
from dataclasses import fields
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from django.core.management.base import CommandParser

from annotator.models import Release
from annotator.releases import archive, making
from annotator.releases.choices import NAMES, OWN, PENDING, USUAL_SHARES, Choices
from counterscope.core import access, commands
from counterscope.core.durable import whole_file
from counterscope.core.formats import counted
from counterscope.core.jobs.runner import run_to_end
from counterscope.errors import InputError


class Command(commands.Command):
    help = (
        "Freeze the gold as a data set to publish. With only a project, list its releases; with only a name "
        "and -o, write out one that exists."
    )
    example = 'release my-study v1.0 --licence "CC BY 4.0" --description "Messages about …" -o my-study-v1.0'

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add(
            "slug",
            metavar="SLUG",
            help="the project; with --verify, it may be a release's folder or ZIP file",
        )
        add("name", nargs="?", metavar="NAME", help="the release, such as v1.0")
        add("--licence", "--license", help="such as “CC BY 4.0”, or your own terms")
        add("--description", help="for the data card, in Markdown")
        add("--creator", help="the lab or authors to credit")
        add("--round", metavar="NAME", help="default: the main round")
        add("--splits", help=f"“{OWN}” or shares; default: the items' own if any, else {USUAL_SHARES}")
        add("--seed", type=commands.whole, help="for the splits; default: the project's")
        add("--pending", choices=PENDING, help="items whose gold is pending; default: refuse")
        add("--names", choices=NAMES, help="members' names in guidelines or answers; default: refuse")
        add("--columns", type=commands.comma_list, metavar="A,B", help="further columns of the items' files")
        add("-o", "--output", type=Path, metavar="PATH", help="a new folder, or a file that ends in .zip")
        add("--verify", action="store_true", help="check a release against its checksums")

    def needs_database(self, options: Namespace) -> bool:
        return bool(options.name or not options.verify)

    def run(self, options: Namespace) -> dict[str, Any]:
        names = [field.name for field in fields(Choices) if field.name != "name"]
        given = {name: getattr(options, name) for name in names if getattr(options, name) is not None}
        if options.verify and (given or options.output):
            raise InputError("--verify takes a project and a release's name, or a path, and nothing else.")
        if options.verify and not options.name:
            return {"verified": options.slug, "files": archive.verify(Path(options.slug), options.slug)}
        project = access.project_named(options.slug)
        if not options.name:
            if given or options.output:
                raise InputError("Name the release, such as v1.0.")
            return {"releases": [_facts(release) for release in project.releases.order_by("pk")]}
        if options.output and options.output.exists():
            raise InputError(f"{options.output} exists. Name a new folder or ZIP file.")
        if given:
            choices = Choices(options.name, given.pop("licence", ""), given.pop("description", ""), **given)
            run_to_end(making.start(project, choices, None), self.say)
        if (release := project.releases.filter(name=options.name).first()) is None:
            raise InputError(
                f"There is no release “{options.name}”. To make it, give --licence and --description."
            )
        if options.verify:
            return {"verified": release.name, "files": making.verify(release)}
        if options.output:
            _write(release, options.output)
        return _facts(release) | {"path": options.output and str(options.output)}

    def describe(self, result: dict[str, Any]) -> str:
        if "verified" in result:
            return f"{result['verified']}: all {counted(result['files'], 'file')} match their checksums."
        if "releases" in result:
            return "\n".join(map(_line, result["releases"])) or "The project has no releases yet."
        where = f"Written to {result['path']}." if result["path"] else "Write it out with -o FOLDER."
        return "\n".join([_line(result), *_notes(result), where])


def _facts(release: Release) -> dict[str, Any]:
    return release.summary | {"id": release.pk, "sha256": release.sha256, "size": release.size}


def _line(facts: dict[str, Any]) -> str:
    splits = ", ".join(f"{one['name']} {one['items']:,}" for one in facts["splits"])
    return (
        f"{facts['name']} ({facts['made_at'][:10]}): {counted(facts['items'], 'item')} ({splits}) and "
        f"{counted(facts['answers'], 'answer')}. SHA-256 {facts['sha256']}"
    )


def _notes(facts: dict[str, Any]) -> list[str]:
    splitting = facts["splitting"]
    found = {
        "With pending gold": facts["pending_kept"],
        "Left out for their pending gold": facts["pending_left_out"],
        "Moved from their own split to join duplicates or translations": splitting.get("moved"),
        "Dealt out afresh, though they had a split": splitting["method"] != OWN and splitting["had_own"],
    }
    return [f"{what}: {counted(number, 'item')}." for what, number in found.items() if number]


def _write(release: Release, path: Path) -> None:
    """Whole or not at all."""
    try:
        with making.hand_out(release) as stored:
            if path.suffix.lower() == ".zip":
                with whole_file(path, 0o644) as file:
                    shutil.copyfileobj(stored, file)
                return
            with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as draft, ZipFile(stored) as packed:
                packed.extractall(draft)
                Path(draft, release.summary["folder"]).rename(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. The release itself is kept.") from error

from argparse import Namespace
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.db import DatabaseError

from counterscope.core import audit, commands
from counterscope.core.formats import counted
from counterscope_site.backups.making import back_up


class Command(commands.Command):
    help = "Write all projects, accounts and stored files to one file. People can go on working meanwhile."
    example = "backup study.zip"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="an earlier backup there is replaced")

    def needs_database(self, options: Namespace) -> bool:
        return False  # it is read as it is, without an upgrade

    def run(self, options: Namespace) -> dict[str, Any]:
        manifest = back_up(options.file, self.say)
        try:
            audit.record(None, audit.Topic.EXPORTS, f"Backed up the site to {options.file}.")
        except DatabaseError:  # it may be too old to have the log, or on a full disk
            self.say("The backup is whole, but the audit log could not take a note of it.")
        return manifest.summary(options.file)

    def describe(self, result: dict[str, Any]) -> str:
        content = f"{counted(result['rows'], 'row')} and {counted(result['files'], 'stored file')}"
        return f"Wrote {content} to {result['file']}. It holds the site's secrets, so keep it private."

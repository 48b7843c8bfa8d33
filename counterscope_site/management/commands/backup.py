from argparse import Namespace
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from counterscope.core import commands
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
        return back_up(options.file, self.say).summary(options.file)

    def describe(self, result: dict[str, Any]) -> str:
        content = f"{counted(result['rows'], 'row')} and {counted(result['files'], 'stored file')}"
        return f"Wrote {content} to {result['file']}. It holds the site's secrets, so keep it private."

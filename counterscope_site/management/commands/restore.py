from argparse import Namespace
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from counterscope.core import commands
from counterscope.core.formats import counted
from counterscope_site.backups.restoring import restore


class Command(commands.Command):
    help = "Fill an empty database from a backup. Either may be SQLite or PostgreSQL."
    example = "restore study.zip"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="made by `counterscope backup`")

    def needs_database(self, options: Namespace) -> bool:
        return False  # its tables must be the backup's, which may be older

    def run(self, options: Namespace) -> dict[str, Any]:
        return restore(options.file, self.say).summary(options.file)

    def describe(self, result: dict[str, Any]) -> str:
        content = f"{counted(result['rows'], 'row')} and {counted(result['files'], 'stored file')}"
        return f"Restored {content}, as they were at {result['made_at']}. Start `serve`, or restart it."

from argparse import Namespace
from itertools import count
from typing import Any

from django.core.management.base import CommandParser

from annotator.item_import import import_items
from annotator.item_rows import ALIASES
from counterscope.core import access, bulk, commands
from counterscope.tables.reading import read_table


class Command(commands.Command):
    help = "Add items from files, or fill the empty fields of known ones by id."
    example = "import_items my-study posts.csv --map text=body --language en"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("files", nargs="+", metavar="FILE")
        commands.add_map_argument(parser, ", ".join(ALIASES))
        parser.add_argument("--language", default="", help="for rows that name none")
        parser.add_argument("--only", type=commands.comma_list, default=[], help="leave other languages out")
        parser.add_argument("--dry-run", action="store_true", help="check the files and change nothing")

    def run(self, options: Namespace) -> dict[str, Any]:
        written = count(bulk.BATCH, bulk.BATCH)

        def show_progress() -> None:
            if (items := next(written)) % 20_000 == 0:
                self.say(f"{items:,} items written")

        summary = import_items(
            access.project_named(options.slug),
            [read_table(path) for path in options.files],
            dict(options.map),
            language=options.language,
            only=options.only,
            dry_run=options.dry_run,
            on_batch=show_progress,
        )
        return vars(summary) | {"dry_run": options.dry_run, "summary": summary.sentence(options.dry_run)}

    def describe(self, result: dict[str, Any]) -> str:
        return result["summary"]

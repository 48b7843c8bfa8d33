from argparse import Namespace
from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandParser

from annotator.gold_import import Summary, import_gold
from counterscope.core import access, commands
from counterscope.tables.reading import read_table


class Command(commands.Command):
    help = "Bring the rulings in a gold export to a round that has its answers, and check every label."
    example = "import_gold my-study gold.csv"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug", help="the project")
        parser.add_argument("file", help="a gold export")
        commands.add_map_argument(parser, "id, language, a question Q, or Q_source")
        parser.add_argument("--round", metavar="NAME", help="default: the main round")
        parser.add_argument("--dry-run", action="store_true", help="check the file, and add nothing")

    def run(self, options: Namespace) -> dict[str, Any]:
        project, table = access.project_named(options.slug), read_table(options.file)
        return asdict(
            import_gold(project, table, dict(options.map), round_name=options.round, dry_run=options.dry_run)
        )

    def describe(self, result: dict[str, Any]) -> str:
        return Summary(**result).sentence()

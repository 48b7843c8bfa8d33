from argparse import Namespace
from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandParser

from counterscope.core import access, commands
from counterscope.tables.reading import read_table
from evaluation.imports.rows import Summary
from evaluation.imports.scores import import_scores


class Command(commands.Command):
    help = "Import metric scores computed elsewhere, for the replies that the project has."
    example = "import_scores my-study scores.csv --metrics bleu,toxicity"

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("slug", help="the project")
        add("file", help="a row for each reply: item, condition, and a column for each metric")
        commands.add_map_argument(parser, "item, language, model, condition")
        add("--metrics", type=commands.comma_list, metavar="A,B", help="default: every column of numbers")
        add("--dry-run", action="store_true", help="check the file, and add nothing")

    def run(self, options: Namespace) -> dict[str, Any]:
        project, table = access.project_named(options.slug), read_table(options.file)
        return asdict(
            import_scores(project, table, dict(options.map), metrics=options.metrics, dry_run=options.dry_run)
        )

    def describe(self, result: dict[str, Any]) -> str:
        return Summary(**result).sentence()

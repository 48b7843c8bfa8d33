import argparse
from dataclasses import asdict

from django.core.management.base import CommandParser

from counterscope.core import commands
from counterscope.core.access import project_named
from counterscope.tables.reading import read_table
from generation.output_import import Imported, import_outputs


class Command(commands.Command):
    help = "Import replies made elsewhere. A file with a fault adds nothing, nor does a second import."
    example = "import_outputs study replies.csv --map text=generated"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug", help="the project")
        parser.add_argument("file", help="a table with the columns item, language, model, condition and text")
        commands.add_map_argument(parser, "item, language, model, condition, text, prompt, …")

    def run(self, options: argparse.Namespace) -> dict[str, int]:
        return asdict(
            import_outputs(project_named(options.slug), read_table(options.file), dict(options.map))
        )

    def describe(self, result: dict[str, int]) -> str:
        return str(Imported(**result))

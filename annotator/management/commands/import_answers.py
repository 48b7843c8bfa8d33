from argparse import Namespace
from typing import Any

from django.core.management.base import CommandParser

from annotator.answer_import import import_answers
from counterscope.core import access, commands
from counterscope.tables.reading import read_table


class Command(commands.Command):
    help = "Add answers that were given elsewhere, as a closed round or into an open one."
    example = "import_answers my-study labels.csv --map rater=worker_id"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("file")
        commands.add_map_argument(parser, "item, rater, language, comment, or a question's name")
        parser.add_argument("--round", metavar="NAME", help="default: “imported”")
        parser.add_argument("--kind", choices=["pilot", "main"], help="of a new round (default: main)")
        parser.add_argument("--overlap", type=commands.positive, help="default: the usual number of raters")

    def run(self, options: Namespace) -> dict[str, Any]:
        summary = import_answers(
            access.project_named(options.slug),
            read_table(options.file),
            dict(options.map),
            round_name=options.round,
            kind=options.kind,
            overlap=options.overlap,
        )
        round = summary.round
        return vars(summary) | {
            "round": round and round.name,
            "id": round and round.pk,
            "summary": summary.sentence(),
        }

    def describe(self, result: dict[str, Any]) -> str:
        return result["summary"]

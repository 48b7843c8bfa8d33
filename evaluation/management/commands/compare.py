from argparse import Namespace
from typing import Any

from django.core.management.base import CommandParser

from counterscope.core import commands
from counterscope.measures import ZEROS
from counterscope.tables.reading import read_table
from evaluation.comparisons import formats, of_file


class Command(commands.Command):
    help = "Paired Wilcoxon tests between conditions, with effect sizes, for a file of scores or ratings."
    example = "compare scores.csv --contrasts A:C,A:D --metrics meteor,bertscore --correction bh"

    def add_arguments(self, parser: CommandParser) -> None:
        names = commands.comma_list
        parser.add_argument("file", metavar="FILE")
        parser.add_argument(
            "--contrasts", type=names, metavar="a:b,...", help="each gives b − a; default: A:C,A:D,B:C,B:D"
        )
        parser.add_argument(
            "--zeros", choices=ZEROS, default="pratt", help="rank zero differences (default), or drop them"
        )
        parser.add_argument(
            "--correction",
            choices=list(of_file.CORRECTIONS),
            default="holm",
            help="Holm within each metric (default), or Benjamini–Hochberg over all metrics",
        )
        parser.add_argument("--metrics", type=names, metavar="M,...", help="default: every column of scores")
        commands.add_map_argument(parser, "item, condition, language, model, rater, message")

    def needs_database(self, options: Namespace) -> bool:
        return False

    def run(self, options: Namespace) -> dict[str, Any]:
        chosen = {name: getattr(options, name) for name in ("contrasts", "metrics", "zeros", "correction")}
        return of_file.compare(read_table(options.file), dict(options.map), **chosen)

    def describe(self, result: dict[str, Any]) -> str:
        return formats.as_text(result)

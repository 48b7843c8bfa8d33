from argparse import Namespace
from typing import Any

from django.core.management.base import CommandParser

from counterscope.core import access, audit, commands
from counterscope.errors import InputError
from counterscope.measures import ZEROS
from counterscope.tables.reading import read_table
from evaluation.comparisons import formats, of_file, of_project
from evaluation.comparisons.testing import CORRECTIONS


class Command(commands.Command):
    help = "Paired Wilcoxon tests between conditions, with effect sizes, for a file of scores or a project."
    example = "compare scores.csv --contrasts A:C,A:D --metrics meteor,bertscore --correction bh"

    def add_arguments(self, parser: CommandParser) -> None:
        names = commands.comma_list
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument("file", metavar="FILE", nargs="?")
        source.add_argument("--project", metavar="SLUG", help="its metrics, judges and studies, each apart")
        parser.add_argument("--round", metavar="NAME", help="with --project: only this study")
        parser.add_argument(
            "--contrasts", type=names, metavar="a:b,...", help="each gives b − a; default: A:C,A:D,B:C,B:D"
        )
        parser.add_argument(
            "--zeros", choices=ZEROS, default="pratt", help="rank zero differences (default), or drop them"
        )
        parser.add_argument(
            "--correction",
            choices=list(CORRECTIONS),
            help="Holm within each metric, or Benjamini–Hochberg over all metrics; "
            "default: holm, but bh for a project's automatic metrics",
        )
        parser.add_argument("--metrics", type=names, metavar="M,...", help="default: every column of scores")
        commands.add_map_argument(parser, "item, condition, language, model, rater, message, words")

    def needs_database(self, options: Namespace) -> bool:
        return bool(options.project)

    def run(self, options: Namespace) -> dict[str, Any]:
        chosen = {name: getattr(options, name) for name in ("contrasts", "metrics", "zeros")}
        if options.project:
            if options.map:
                raise InputError("--map is for a file's columns; leave it out with --project.")
            project = access.project_named(options.project)
            compared = of_project.compare(
                project, round_name=options.round, correction=options.correction, **chosen
            )
            audit.record(project.pk, audit.Topic.EXPORTS, "Printed the comparisons of conditions.")
            return compared
        if options.round:
            raise InputError("--round needs --project.")
        table = read_table(options.file)
        return of_file.compare(table, dict(options.map), correction=options.correction or "holm", **chosen)

    def describe(self, result: dict[str, Any]) -> str:
        return formats.as_text(result)

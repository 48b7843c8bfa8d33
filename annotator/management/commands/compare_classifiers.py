from argparse import Namespace
from typing import Any

from django.core.management.base import CommandParser

from annotator.classifiers import comparing, layout, lookup
from counterscope.core import access, audit, commands


class Command(commands.Command):
    help = "McNemar's test between two classifiers, on the items that both were tested on."
    example = "compare_classifiers my-study role-linear role-linear-before"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("first", help="NAME for its latest version, or NAME@VERSION")
        parser.add_argument("second")

    def run(self, options: Namespace) -> dict[str, Any] | None:
        project = access.project_named(options.slug)
        first, second = lookup.named(project, options.first), lookup.named(project, options.second)
        compared = comparing.compare(first, second)
        audit.record(project.pk, audit.Topic.EXPORTS, f"Printed the comparison of {first} with {second}.")
        return compared

    def describe(self, result: dict[str, Any]) -> str:
        parts = layout.verdict(result), result["note"], layout.pair_grid(result).as_text()
        return "\n\n".join(filter(None, parts))

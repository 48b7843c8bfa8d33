from argparse import Namespace
from typing import Any

from django.core.management.base import CommandParser

from annotator.classifiers import layout, lookup, results
from counterscope.core import access, audit, commands


class Command(commands.Command):
    help = "A classifier's errors on its test items, by another label or a field of the items."
    example = "classifier_errors my-study counterspeech-linear --by irony --gold YES"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("classifier", help="NAME for its latest version, or NAME@VERSION")
        parser.add_argument("--by", required=True, help="a question, or a field or column of the items")
        parser.add_argument("--gold", default="", metavar="LABEL", help="only the items with this label")

    def run(self, options: Namespace) -> dict[str, Any] | None:
        classifier = lookup.named(access.project_named(options.slug), options.classifier)
        errors = results.errors(classifier, options.by, options.gold)
        audit.record(classifier.project_id, audit.Topic.EXPORTS, f"Printed the errors of {classifier}.")
        return errors

    def describe(self, result: dict[str, Any]) -> str:
        return layout.errors_grid("errors", f"Errors by {result['heading']}", result).as_text()

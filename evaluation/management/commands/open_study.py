from argparse import Namespace
from typing import Any

from django.core.management.base import CommandParser

from annotator import progress, rounds, schema_files
from counterscope.core import access, commands
from counterscope.core.formats import counted
from evaluation import studies


class Command(commands.Command):
    help = "Open a blind study in which evaluators rate a model's replies."
    example = "open_study my-study ratings-1 --conditions A,C --sample 25"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("name")
        parser.add_argument("--model", help="needed if several have outputs")
        parser.add_argument(
            "--conditions", type=commands.comma_list, help="default: those of A,B,C,D that ran"
        )
        parser.add_argument(
            "--sample",
            type=commands.positive,
            default=studies.SAMPLE,
            help="messages in each language (default: %(default)s)",
        )
        parser.add_argument(
            "--overlap",
            type=commands.positive,
            default=rounds.OVERLAP,
            help="evaluators for each message (default: %(default)s)",
        )
        parser.add_argument("--seed", type=commands.whole, help="default: the project's")
        parser.add_argument(
            "--schema", default=studies.SCHEMA, metavar="NAME_OR_FILE", help="default: %(default)s"
        )

    def run(self, options: Namespace) -> dict[str, Any]:
        chosen = {
            name: getattr(options, name) for name in ("model", "conditions", "sample", "overlap", "seed")
        }
        project, source = access.project_named(options.slug), schema_files.checked_source(options.schema)
        study = studies.open_study(project, options.name, schema_source=source, **chosen)
        round = study.round
        for warning in progress.of_round(round).warnings:
            self.say(f"Warning: {warning}")
        about = {"name": round.name, "model": study.model, "conditions": study.conditions}
        return {"id": round.pk, "tasks": round.tasks.count(), **about}

    def describe(self, result: dict[str, Any]) -> str:
        return f"Opened “{result['name']}” (id {result['id']}) with {counted(result['tasks'], 'task')}."

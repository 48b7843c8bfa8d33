from argparse import Namespace
from typing import Any

from django.core.management.base import CommandParser

from annotator import progress, rounds
from counterscope.core import access, commands
from counterscope.core.formats import counted


class Command(commands.Command):
    help = "Open a pilot or a main round."
    example = "open_round my-study pilot-1 --kind pilot"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("name")
        parser.add_argument("--kind", choices=["pilot", "main"], default="main")
        parser.add_argument(
            "--overlap", type=commands.positive, help="raters for each item (default: 3; everyone in a pilot)"
        )
        parser.add_argument(
            "--sample", type=commands.positive, help="messages in each language (default: all; 30 in a pilot)"
        )
        parser.add_argument("--seed", type=commands.whole, help="default: the project's")

    def run(self, options: Namespace) -> dict[str, Any]:
        project = access.project_named(options.slug)
        round = rounds.open_round(
            project,
            options.name,
            options.kind,
            overlap=options.overlap,
            sample=options.sample,
            seed=options.seed,
        )
        for warning in progress.of_round(round).warnings:
            self.say(f"Warning: {warning}")
        return {"id": round.pk, "tasks": round.tasks.count(), "name": round.name}

    def describe(self, result: dict[str, Any]) -> str:
        return f"Opened “{result['name']}” (id {result['id']}) with {counted(result['tasks'], 'task')}."

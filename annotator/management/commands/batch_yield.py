from argparse import Namespace
from typing import Any

from django.core.management.base import CommandParser

from annotator.collection import downloads, layout, yields
from counterscope.core import access, audit, commands
from counterscope.errors import InputError


class Command(commands.Command):
    help = "Show what each batch from the pool found, against the rate of the random ones."
    example = "batch_yield my-study --csv"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--csv", action="store_true", help="print a row for each batch")

    def run(self, options: Namespace) -> dict[str, Any] | None:
        project = access.project_named(options.slug)
        if not options.csv:
            audit.record(project.pk, audit.Topic.EXPORTS, "Printed the batches’ yield.")
            return {"series": yields.of_project(project), "warning": yields.NOT_PREVALENCE}
        if options.json:
            raise InputError("Choose --csv or --json, not both.")
        self.stdout.write(downloads.as_csv(project).decode(), ending="")
        return None

    def describe(self, result: dict[str, Any]) -> str:
        if not result["series"]:
            return "No batch has been sent yet. Begin with rank_pool --order random, then send_batch."
        lines = []
        for series in result["series"]:
            lines.append(layout.grid("", series).as_text())
            lines += [*filter(None, [layout.summary(series)]), *series["notes"], ""]
        return "\n".join([*lines, result["warning"]])

from argparse import Namespace
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annotator import rounds
from annotator.models import Round
from counterscope.core import access, commands
from counterscope.core import audit as log
from counterscope.errors import InputError
from generation.audits import exports, layout, results


class Command(commands.Command):
    help = "Give an audit's error rate with its interval, by stratum and by label."
    example = "audit_results my-study --round audit-1 -o sample.csv"

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("slug")
        add("--round", metavar="NAME", help="default: the only audit")
        add("-o", "--output", type=Path, metavar="FILE", help="write the sample: csv, jsonl, xlsx or parquet")

    def run(self, options: Namespace) -> dict[str, Any]:
        project = access.project_named(options.slug)
        round = rounds.round_named(project, options.round, Round.Kind.AUDIT)
        if (audit := results.audits_of(project).filter(round=round).first()) is None:
            raise InputError(f"“{round.name}” is a {round.kind} round, not an audit.", field="round")
        if options.output:
            exports.write(exports.sample_table(audit), options.output)
        log.record(project.pk, log.Topic.EXPORTS, f"Printed the results of the audit “{round}”.")
        return results.of_audit(audit)

    def describe(self, result: dict[str, Any]) -> str:
        lines = [f"“{result['name']}”: {layout.design(result)}.", layout.headline(result), *result["notes"]]
        return "\n\n".join(["\n".join(lines), *(grid.as_text() for grid in layout.grids(result))])

import argparse
from collections import Counter
from typing import Any

from django.core.management.base import CommandParser

from counterscope.core import commands
from counterscope.core.access import project_named
from counterscope.core.formats import counted
from counterscope.core.jobs.runner import run_to_end
from counterscope.tables.languages import parse_language
from generation.statements import coverage, extraction


class Command(commands.Command):
    help = "Write an implied statement for each item that has none. It never replaces one."
    example = "extract study --model sbic-t5 --limit 20"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug", metavar="SLUG", help="the project")
        parser.add_argument(
            "--model",
            required=True,
            help="a trained extractor, a fine-tuned checkpoint, or a chat model or endpoint (few-shot)",
        )
        parser.add_argument(
            "--limit",
            type=commands.positive,
            metavar="N",
            help="the next N items with no statement, in all",
        )
        parser.add_argument("--language", metavar="L", help="only the items in this language")

    def run(self, options: argparse.Namespace) -> dict[str, Any]:
        project = project_named(options.slug)
        language = parse_language(options.language) if options.language else ""
        job = extraction.start_extraction(project, options.model, language=language, limit=options.limit)
        warnings, yields = [], []
        if job:
            warnings = extraction.warnings_for(job)
            for warning in warnings:
                self.say(f"Warning: {warning}")
            run_to_end(job, self.say)
            yields = coverage.by_model(coverage.extractions(project).filter(job=job))
        return {
            "extracted": sum(one.filled for one in yields),
            "left_empty": sum(one.left_empty for one in yields),
            "flagged": sum(one.flagged for one in yields),
            "flags": sum((one.flags for one in yields), Counter()),
            "remaining": extraction.empty_items(project).count(),
            "warnings": warnings,
        }

    def describe(self, result: dict[str, Any]) -> str:
        lines = [
            f"Extracted {counted(result['extracted'], 'statement')}. "
            f"Still without one: {counted(result['remaining'], 'item')}."
        ]
        if result["flagged"]:
            lines.append(f"Flagged: {result['flagged']:,}")
            lines += [f"  {coverage.FLAGS[flag]}: {count:,}" for flag, count in result["flags"].items()]
        return "\n".join(lines)

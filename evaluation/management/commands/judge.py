import argparse
from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandParser

from counterscope.core import commands
from counterscope.core.access import project_named
from counterscope.core.commands import comma_list, positive
from counterscope.core.formats import counted
from counterscope.core.jobs.runner import run_to_end
from counterscope.errors import InputError
from counterscope.tables.languages import parse_language
from evaluation.judges import plans, stored
from evaluation.judges.counts import counts_of
from evaluation.models import Judge


class Command(commands.Command):
    help = "Have a panel of models rate the replies. What a judge has answered is not asked again."
    example = "judge study --model HuggingFaceTB/SmolLM2-135M-Instruct --limit 20"

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("slug", help="the project")
        add("--model", action="extend", nargs="+", required=True, help="hub names, folders or endpoints")
        add(
            "--method",
            choices=Judge.Method.values,
            default=Judge.Method.PROBABILITIES.value,
            help="the expected score from the digits' probabilities (the default), or scores written as JSON",
        )
        add("--study", default="", metavar="NAME", help="whose scales and guidelines; default: the latest")
        add("--sample-only", action="store_true", help="only the replies in that study")
        add("--replies-of", action="append", default=[], metavar="MODEL", help="only this model's replies")
        add("--language", action="append", default=[], help="only replies in this language; may be repeated")
        add("--limit", type=positive, metavar="N", help="the first N replies, message by message")
        add("--retry-failed", action="store_true", help="ask again where an answer failed")
        add("--dry-run", action="store_true", help="show the counts and the prompt, and stop")
        add("--no-wait", action="store_true", help="leave the job to the workers")

    def run(self, options: argparse.Namespace) -> dict[str, Any]:
        order = plans.Order(
            models=tuple(options.model),
            method=options.method,
            study=options.study,
            sample_only=options.sample_only,
            of_models=tuple(options.replies_of),
            languages=tuple(parse_language(one) for given in options.language for one in comma_list(given)),
            limit=options.limit,
            retry_failed=options.retry_failed,
        )
        plan = plans.make_plan(project_named(options.slug), order)
        for warning in plan.warnings:
            self.say(f"Warning: {warning}")
        rows = [{"model": p.judge.model, "method": order.method, "asked": len(p.to_ask)} for p in plan.parts]
        result = {
            "replies": len(plan.keys),
            "schema": plan.parts[0].judge.schema.name,
            "study": plan.study.name if plan.study else None,
            "judges": rows,
            "warnings": plan.warnings,
        }
        if options.dry_run:
            return result | {"prompts": [asdict(one) for one in plan.first_prompts()]}
        job, judges = plans.start(plan)
        result["job"] = job.pk
        if options.no_wait:
            return result
        fault = None
        try:
            run_to_end(job, self.say)
        except InputError as error:
            fault = error
        for row, judge in zip(rows, judges, strict=True):
            judge.refresh_from_db()
            warnings = stored.warnings(judge)
            row |= {"revision": judge.revision, **asdict(counts_of(judge, plan.keys)), "warnings": warnings}
            for warning in warnings:
                self.say(f"Warning: {warning}")
        if fault:
            self.say(self.describe(result))
            raise fault
        return result

    def describe(self, result: dict[str, Any]) -> str:
        lines = []
        for prompt in result.get("prompts", ()):
            lines += [f"--- {', '.join(prompt['models'])}", prompt["system"], "", prompt["user"], ""]
            lines += [f"The answer is begun with: {lead}" for lead in prompt["leads"]]
            lines += [f"Then, in a request of its own: {question}" for question in prompt["questions"]]
        source = f", as in the study “{result['study']}”" if result["study"] else ""
        lines.append(f"{counted(result['replies'], 'reply,replies')}, on {result['schema']}{source}.")
        for row in result["judges"]:
            told = f"{row['asked']:,} to ask"
            if "rated" in row:
                told = ", ".join(f"{row[name]:,} {name}" for name in ("rated", "failed", "missing"))
            lines.append(f"{row['model']}, by {row['method']}: {told}.")
        return "\n".join(lines)

import argparse
from typing import Any

from django.core.management.base import CommandError, CommandParser

from counterscope.core import commands
from counterscope.core.access import project_named
from counterscope.core.formats import counted
from counterscope.core.jobs.runner import run_to_end
from counterscope.core.models import State
from counterscope.errors import InputError
from evaluation.metrics import requests, scoring
from evaluation.metrics.kinds import KINDS
from evaluation.metrics.overview import overview
from evaluation.metrics.stored import REPLIES

COUNTS = {
    "empty": "empty",
    "no_reference": "without a reference",
    "waiting": "not scored",
    "truncated": "truncated",
}
MODEL_OPTIONS = ("bertscore_model", "bertscore_layer", "cosine_model", "nli_model", "nli_labels")


class Command(commands.Command):
    help = "Compute the automatic metrics of a project's replies. Texts that have a score are skipped."
    example = "score study --metrics meteor,bertscore"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug", metavar="SLUG", help="the project")
        parser.add_argument(
            "--metrics",
            nargs="+",
            action="extend",
            type=commands.comma_list,
            metavar="NAME",
            help=f"any of {', '.join(requests.NAMES)} (default: all)",
        )
        for name, kind in KINDS.items():
            if kind.default_model:
                parser.add_argument(
                    f"--{name}-model",
                    metavar="MODEL",
                    help=f"a hub name or a folder (default: the one in force, or else {kind.default_model})",
                )
        parser.add_argument(
            "--bertscore-layer",
            type=commands.positive,
            metavar="N",
            help="needed for a model that has no customary layer",
        )
        parser.add_argument(
            "--nli-labels",
            type=commands.comma_list,
            metavar="L,...",
            help="the NLI model's labels in order, if its config does not name them",
        )

    def handle(self, *args: Any, **given: Any) -> None:
        """The metrics that worked are printed before those that failed end the command."""
        self.failures: list[str] = []
        super().handle(*args, **given)
        if self.failures:
            raise CommandError("\n".join(self.failures))

    def run(self, options: argparse.Namespace) -> dict[str, Any]:
        project = project_named(options.slug)
        named = [name for names in options.metrics or () for name in names]
        kinds = requests.kinds_for(named) if named else list(KINDS)
        chosen = {name: value for name in MODEL_OPTIONS if (value := getattr(options, name))}
        for name in chosen:
            if (kind := name.partition("_")[0]) not in kinds:
                raise InputError(f"--{name.replace('_', '-')} has no effect unless --metrics has {kind}.")
        job = requests.start_scoring(project, kinds, chosen)
        try:
            run_to_end(job, self.say)
        except InputError:
            if job.state != State.FAILED:
                raise
        outcomes, found = scoring.outcomes(job), overview(project)
        self.failures = [f"{KINDS[name].label} failed: {o.error}" for name, o in outcomes.items() if o.error]
        scorers = [
            one | {"computed": outcome.computed, "error": outcome.error or None}
            for one in found["scorers"]
            if (outcome := outcomes.get(one["kind"]))
        ]
        return found | {"scorers": scorers}

    def describe(self, result: dict[str, Any]) -> str:
        lines = [f"{counted(result['replies'], REPLIES)} in {counted(len(result['cells']), 'cell')}."]
        if result["stale"]:
            lines.append(f"The means leave out {counted(result['stale'], 'stale reply,stale replies')}.")
        for one in result["scorers"]:
            counts = [f"{one['scored']:,} scored", f"{counted(one['computed'], 'new score')}"]
            counts += [f"{one[name]:,} {wording}" for name, wording in COUNTS.items() if one[name]]
            lines.append(f"{one['label']}: {'FAILED; ' if one['error'] else ''}{', '.join(counts)}")
            if one["method"]:
                lines.append(f"  In force: {one['method']}")
        return "\n".join(lines)

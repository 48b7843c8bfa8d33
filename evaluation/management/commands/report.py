from argparse import Namespace
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from counterscope.core import access, audit, commands
from counterscope.core.formats import counted
from counterscope.core.jobs.runner import run_to_end
from evaluation.models import StudyReport
from evaluation.report import files, folders, stored
from evaluation.report.layout import findings
from evaluation.report.layout.parts import Sheet
from evaluation.report.stand_in import EPSILONS, USUAL_RATERS


class Command(commands.Command):
    help = "Write a project's report: an HTML page, LaTeX tables, CSV files, SVG figures and the methods."
    example = "report my-study -o paper/results"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER")
        parser.add_argument(
            "--raters",
            choices=list(EPSILONS),
            default=USUAL_RATERS,
            help="who the evaluators are, for the alternative annotator test (default: %(default)s)",
        )

    def run(self, options: Namespace) -> dict[str, Any]:
        project = access.project_named(options.slug)
        job = stored.request_report(project, None, options.raters)
        self.say("Computing the report…")
        run_to_end(job, self.say)
        report = StudyReport.objects.get(project=project).content
        written = files.files_of(report)
        audit.record(project.pk, audit.Topic.EXPORTS, f"Exported the report to {options.output}.")
        folders.write_folder(options.output, written)
        return {
            "folder": str(options.output),
            "files": list(written),
            "findings": findings.section(Sheet(report)).paragraphs,
            "warnings": report["warnings"],
        }

    def describe(self, result: dict[str, Any]) -> str:
        page = Path(result["folder"]) / "report.html"
        lines = [*result["findings"], *(f"Warning: {warning}" for warning in result["warnings"])]
        return "\n".join([*lines, f"Wrote {counted(len(result['files']), 'file')}. Start with {page}."])

from argparse import Namespace
from typing import Any

from django.core.management.base import CommandParser

from counterscope.core import commands
from counterscope_site import deletion


class Command(commands.Command):
    help = "Bring back a deleted project."
    example = "restore_project my-study"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")

    def run(self, options: Namespace) -> dict[str, Any]:
        project = deletion.deleted_named(options.slug)
        deletion.restore(project)
        return {"slug": project.slug, "name": project.name}

    def describe(self, result: dict[str, Any]) -> str:
        return f"Restored {result['slug']}. Jobs that were stopped can be resumed on its Jobs page."

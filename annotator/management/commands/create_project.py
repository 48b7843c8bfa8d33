from argparse import Namespace
from typing import Any

from django.core.management.base import CommandParser

from annotator import projects, schema_files
from counterscope.core import commands


class Command(commands.Command):
    help = "Create a project from a built-in schema or a YAML file."
    example = "create_project my-study --schema stereotypes"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug", help="a short name: lower-case letters, digits, - and _")
        parser.add_argument("--schema", required=True, metavar="NAME_OR_FILE")
        parser.add_argument("--name", default="", help="the name that pages show (default: the slug)")
        parser.add_argument("--seed", type=commands.whole, default=0, help="fixes samples and orders")

    def run(self, options: Namespace) -> dict[str, Any]:
        source = schema_files.checked_source(options.schema)
        project = projects.create_project(options.slug, source, name=options.name, seed=options.seed)
        return {"slug": project.slug, "name": project.name, "schema": schema_files.parse(source).name}

    def describe(self, result: dict[str, Any]) -> str:
        return f"Created the project {result['slug']}, with the schema {result['schema']}."

from argparse import Namespace
from typing import Any

from django.core.management.base import CommandParser

from counterscope.core import access, commands
from counterscope.core.jobs.runner import run_to_end
from counterscope.core.models import Project
from counterscope.errors import Conflict
from counterscope_site import deletion, purge


class Command(commands.Command):
    help = f"Delete a project. For {Project.UNDO_FOR.days} days, restore_project brings it back."
    example = 'delete_project my-study --name "My study"'

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--name", required=True, help="the project's name, to show that you mean it")
        parser.add_argument(
            "--erase-now", action="store_true", help="erase it for good, also if it is already deleted"
        )

    def run(self, options: Namespace) -> dict[str, Any]:
        project = deletion.deleted_projects(None).filter(slug=options.slug).first()
        if project and options.erase_now:
            deletion.check_name(project, options.name)
        else:
            project = access.project_named(options.slug)
            deletion.delete(project, options.name)
        if not options.erase_now:
            return {"slug": project.slug, "restorable_until": project.erased_from.isoformat()}
        job = purge.start(project)
        if job is None:
            raise Conflict(f"Someone has just restored “{project.name}”, or begun to erase it.")
        self.say("Erasing…")
        run_to_end(job)
        return {"slug": project.slug, "restorable_until": None}

    def describe(self, result: dict[str, Any]) -> str:
        slug, until = result["slug"], result["restorable_until"]
        if until is None:
            return f"Erased {slug} for good."
        return f"Deleted {slug}. Until {until[:10]}, `counterscope restore_project {slug}` brings it back."

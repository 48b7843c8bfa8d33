from argparse import Namespace
from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from annotator import team
from counterscope.core import access, accounts, commands, home
from counterscope.core.models import Role
from counterscope.tables.languages import parse_language


class Command(commands.Command):
    help = "Give someone a role, creating their account if needed."
    example = "add_member my-study annotator1 --role annotator --language en --language es"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("username")
        parser.add_argument("--role", required=True, action="append", choices=Role.values)
        parser.add_argument(
            "--language",
            action="append",
            default=[],
            type=commands.comma_list,
            help="a language that they work in, in this role, besides any given before (default: all)",
        )

    @transaction.atomic
    def run(self, options: Namespace) -> dict[str, Any]:
        project = access.project_named(options.slug)
        languages = [parse_language(name) for names in options.language for name in names]
        user = accounts.account_named(options.username)
        roles = dict(project.memberships.filter(user=user).values_list("role", "languages"))
        roles |= {role: sorted({*roles.get(role, []), *languages}) for role in options.role}
        team.set_roles(project, user, roles)
        path = (
            project.get_absolute_url()
            if user.has_usable_password()
            else accounts.password_link(user, project)
        )
        token = accounts.new_token(user, f"Made on joining {project.slug}")
        return {
            "username": user.username,
            "token": token,
            "invite_url": home.address() + path,
            "roles": roles,
        }

    def describe(self, result: dict[str, Any]) -> str:
        return (
            f"Send {result['username']} this link: {result['invite_url']}\nTheir API token: {result['token']}"
        )

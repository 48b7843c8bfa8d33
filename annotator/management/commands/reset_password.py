from argparse import Namespace
from typing import Any

from django.core.management.base import CommandParser

from counterscope.core import accounts, commands, home
from counterscope.core.models import User
from counterscope.errors import InputError


class Command(commands.Command):
    help = "Print a one-time link where someone chooses a new password."
    example = "reset_password admin"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def run(self, options: Namespace) -> dict[str, Any]:
        user = User.objects.filter(username__iexact=options.username).first()
        if user is None:
            raise InputError(f"There is no account named “{options.username}”.")
        return {"username": user.username, "url": home.address() + accounts.password_link(user)}

    def describe(self, result: dict[str, Any]) -> str:
        return result["url"]

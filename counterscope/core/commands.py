"""What every command shares: an example in its help, --json, progress, and errors without tracebacks."""

import argparse
import json
import os
import sys
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import OperationalError

from counterscope.core import home
from counterscope.errors import InputError


class Command(BaseCommand):
    example = ""
    requires_system_checks = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(
            prog_name,
            subcommand,
            epilog=f"example:\n  counterscope {self.example}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            **kwargs,
        )
        parser.add_argument("--json", action="store_true", help="print one JSON value and nothing else")
        return parser

    def needs_database(self, options: argparse.Namespace) -> bool:
        return True

    def run(self, options: argparse.Namespace) -> Any:
        """Do the work, and return the value that --json prints (None prints nothing)."""
        raise NotImplementedError

    def describe(self, result: Any) -> str:
        """The result for a person."""
        return json.dumps(result, ensure_ascii=False, indent=2)

    def handle(self, *args: Any, **given: Any) -> None:
        options = argparse.Namespace(**given)
        try:
            if self.needs_database(options):
                home.prepare()
            result = self.run(options)
            if result is not None:
                self.stdout.write(
                    json.dumps(result, allow_nan=False) if options.json else self.describe(result)
                )
        except InputError as error:
            raise CommandError(str(error)) from error
        except OperationalError as error:
            raise CommandError(f"The database failed: {str(error).strip()}") from error
        except UnicodeEncodeError as error:
            raise CommandError(f"{error.object[:80]!a} cannot be written as {error.encoding}.") from error
        except KeyboardInterrupt:
            raise CommandError("Interrupted.", returncode=130) from None
        except BrokenPipeError:  # as under `| head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

    def say(self, text: str) -> None:
        """Progress and warnings, which stay out of stdout."""
        self.stderr.write(text, style_func=str)


def positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**31:
        raise argparse.ArgumentTypeError(f"“{text}” is not a whole number from 1 up")
    return int(text)


def whole(text: str) -> int:
    return 0 if text == "0" else positive(text)


def comma_list(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def add_map_argument(parser: CommandParser, fields: str) -> None:
    """`--map FIELD=COLUMN`, any number of times; `dict(options.map)` is the mapping."""

    def pair(text: str) -> tuple[str, str]:
        field, equals, column = text.partition("=")
        if not equals or not field.strip():
            raise argparse.ArgumentTypeError(f"“{text}” is not of the form FIELD=COLUMN")
        return field.strip(), column

    parser.add_argument(
        "--map",
        action="append",
        default=[],
        type=pair,
        metavar="FIELD=COLUMN",
        help=f"the column that holds a field: {fields}",
    )

"""The `counterscope` command: Django's management commands, with a help page of our own."""

import os
import sys
from importlib.metadata import version

APPS = ("counterscope_site", "evaluation", "generation", "annotator")


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "counterscope_site.settings")
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line

    arguments = sys.argv[1:]
    if arguments == ["--version"]:
        print(version("counterscope"))
        return
    try:
        django.setup()
    except ImproperlyConfigured as error:
        sys.exit(f"Error: {error}")
    if arguments in ([], ["-h"], ["--help"], ["help"]):
        print(overview())
        return
    if arguments[0] == "migrate":
        before_migrating()
    execute_from_command_line(["counterscope", *arguments])


def before_migrating() -> None:
    """Django's own `migrate` gets the same care as an upgrade by any of our commands."""
    from counterscope.core import home
    from counterscope.errors import InputError

    try:
        home.prepare(migrate=False)
    except InputError as error:
        sys.exit(f"Error: {error}")


def overview() -> str:
    from django.core.management import get_commands, load_command_class

    lines = ["usage: counterscope COMMAND [options]", "", "commands:"]
    ours = {name: app for name, app in sorted(get_commands().items()) if app in APPS}
    width = max(map(len, ours))
    for name, app in ours.items():
        lines.append(f"  {name:<{width}}  {load_command_class(app, name).help.partition('.')[0]}")
    return "\n".join([*lines, "", "`counterscope COMMAND --help` gives its options and an example."])

import json
import os
from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from counterscope.core import access, commands
from counterscope.core.formats import counted
from counterscope.errors import InputError
from counterscope.tables.writing import FORMATS, write_table
from counterscope_site import exports
from generation.outputs import current_outputs
from generation.summaries import mixtures


class Command(commands.Command):
    help = "Write a project's items, answers, gold, outputs, ratings or scores."
    example = "export my-study gold -o gold.csv"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("what", choices=exports.TABLES)
        parser.add_argument("--round", metavar="NAME", help="default: the main round, or the only study")
        parser.add_argument("--format", choices=FORMATS, help="default: by the ending of -o, else csv")
        parser.add_argument(
            "--for-spreadsheet", action="store_true", help="CSV with a BOM and a formula guard"
        )
        parser.add_argument(
            "--with-votes", action="store_true", help="gold: add each label's share of the votes"
        )
        parser.add_argument(
            "--with-surplus", action="store_true", help="answers: add those that came too late"
        )
        parser.add_argument("--judges", action="store_true", help="ratings: the model judges', not a study's")
        parser.add_argument("--names", action="store_true", help="name raters, in place of their pseudonyms")
        parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")

    def run(self, options: Namespace) -> dict[str, Any] | None:
        extras = {name: getattr(options, name) for name in ("names", "with_votes", "with_surplus", "judges")}
        project = access.project_named(options.slug)
        columns, rows = exports.table(project, options.what, options.round, **extras)
        for warning in mixtures(current_outputs(project)) if options.what in ("outputs", "scores") else ():
            self.say(f"Warning: {warning}")
        if options.json and not options.output:
            exports.record(project, options.what, options.round, "json", **extras)
            self.stdout.write("[", ending="")
            for number, row in enumerate(rows):
                self.stdout.write(
                    ", " * bool(number) + json.dumps(dict(zip(columns, row, strict=True))), ending=""
                )
            self.stdout.write("]")
            return None
        ending = options.output.suffix.lower().lstrip(".") if options.output else ""
        format = options.format or (ending if ending in FORMATS else "csv")
        self.rows = 0
        chunks = write_table(columns, self.counting(rows), format, for_spreadsheet=options.for_spreadsheet)
        exports.record(project, options.what, options.round, format, **extras)
        if options.output:
            _write_whole(options.output, chunks)
            return {"file": str(options.output), "rows": self.rows, "format": format}
        if format in ("xlsx", "parquet") and self.stdout.isatty():
            raise InputError(f"A file in {format} is not text; name one with -o.")
        self.stdout.buffer.writelines(chunks)
        self.stdout.flush()
        return None

    def counting(self, rows: Iterable[list[Any]]) -> Iterator[list[Any]]:
        for row in rows:
            self.rows += 1
            if self.rows % 50_000 == 0:
                self.say(f"{self.rows:,} rows")
            yield row

    def describe(self, result: dict[str, Any]) -> str:
        return f"Wrote {counted(result['rows'], 'row')} to {result['file']}."


def _write_whole(path: Path, chunks: Iterable[bytes]) -> None:
    """A failed export leaves no half-written file, and any earlier one as it was."""
    if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        draft = path
    else:
        path = path.resolve()
        draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            file.writelines(chunks)
        if draft != path:
            draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        if draft != path and draft.exists():
            draft.unlink()

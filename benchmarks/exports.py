"""The memory and time of exports and of a release, at two sizes, on SQLite: python -m benchmarks.exports"""

import argparse
import json
import tempfile
from pathlib import Path

from tests.services import Site

BUILD = """
from django.db import connection
from annotator.models import Item
from generation.models import Output
from generation.outputs import basis_of
from tests.upgrades import inside
inside.build_large({items}, {items})
connection.cursor().execute("UPDATE annotator_item SET twin_key = id, parallel_id = id / 2")
Output.objects.bulk_create(
    Output(project_id=item.project_id, item=item, model="m", condition=name, text="A reply. " * 30, words=60,
           message=item.text, basis=basis_of(item.text, {{}}), fingerprint=f"{{item.pk}}{{name}}")
    for item in Item.objects.order_by("pk")
    for name in "ABC"
)
"""
EXPORTS = [
    *(f"answers.{format}" for format in ("csv", "jsonl", "xlsx", "parquet")),
    *(f"{table}.csv" for table in ("items", "gold", "outputs", "scores")),
]


def measure(site, *arguments):
    """In a process of its own, start-up included."""
    return json.loads(site.python(f"from tests.upgrades import inside; inside.measure(*{list(arguments)!r})"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=35_000, help="each has three answers and three replies")
    for items in (size := parser.parse_args().items) // 10, size:
        with tempfile.TemporaryDirectory() as folder:
            site = Site(Path(folder))
            site.python(BUILD.format(items=items))
            for name in EXPORTS:
                found = measure(site, "export", "study", name.partition(".")[0], "-o", f"{folder}/{name}")
                print(
                    f"{name}: {found['rows']:,} rows, {found['megabytes']} MB, {found['cpu_seconds']} CPU s"
                )
            found = measure(site, "release", "study", "v1", "--licence", "MIT", "--description", "Made up.")
            print(f"release: {found['items']:,} items, {found['megabytes']} MB, {found['cpu_seconds']} CPU s")


if __name__ == "__main__":
    main()

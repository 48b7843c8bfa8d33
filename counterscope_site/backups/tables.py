"""A table's rows in a form that suits both databases, out and in again.

The models are those of the data's own migrations, not the program's, so older data is read as it is.
"""

import base64
from collections.abc import Callable, Generator, Iterable, Iterator
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.db import connection, connections, models
from django.db.migrations.loader import MigrationLoader
from django.db.models.fields import AutoFieldMixin
from django.db.models.functions import Cast
from django.utils.duration import duration_iso_string

from counterscope.core.bulk import batches
from counterscope.core.upgrades import Step

# JSON holds these as they are. A JSON field travels as its text, so nothing in it is read and rewritten.
PLAIN = (
    *(models.IntegerField, models.FloatField, models.BooleanField),
    *(models.CharField, models.TextField, models.JSONField),
)


def as_text(value: object) -> str:
    """What JSON has no type for, as its field's `to_python` reads it."""
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return duration_iso_string(value)
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    if isinstance(value, Decimal | UUID):
        return str(value)
    raise TypeError(f"A backup cannot hold a {type(value).__name__}.")


def _reader(field: Any) -> Callable[[Any], Any] | None:
    while field.is_relation:
        field = field.target_field
    if isinstance(field, PLAIN):
        return None
    database = connections["default"]  # looked up once, since `connection` does so on every use
    return lambda text: field.get_db_prep_save(field.to_python(text), database)


class Table:
    def __init__(self, model: type[models.Model]) -> None:
        self.model, self.name = model, model._meta.db_table
        self.quoted = connection.ops.quote_name(self.name)
        self.fields = {
            str(field.column): field for field in model._meta.local_concrete_fields if not field.generated
        }
        self.counter = model._meta.pk.column if isinstance(model._meta.pk, AutoFieldMixin) else None

    def has_rows(self) -> bool:
        return self.model._base_manager.exists()

    def rows(self) -> Generator[tuple[Any, ...], None, None]:
        wanted = [
            Cast(field.name, models.TextField()) if isinstance(field, models.JSONField) else field.attname
            for field in self.fields.values()
        ]
        yield from self.model._base_manager.order_by("pk").values_list(*wanted).iterator(chunk_size=1000)

    def last_id(self) -> int:
        if not self.counter:
            return 0
        with connection.cursor() as cursor:
            if connection.vendor == "sqlite":
                cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [self.name])
            else:
                sequence = "pg_get_serial_sequence(%s, %s)::regclass"
                cursor.execute(f"SELECT pg_sequence_last_value({sequence})", [self.quoted, self.counter])
            return cursor.fetchone()[0] or 0

    def insert(self, columns: list[str], rows: Iterable[list[Any]]) -> None:
        readers = [(at, read) for at, name in enumerate(columns) if (read := _reader(self.fields[name]))]

        def prepared() -> Iterator[list[Any]]:
            for row in rows:
                for at, read in readers:
                    row[at] = read(row[at])
                yield row

        into = f"{self.quoted} ({', '.join(map(connection.ops.quote_name, columns))})"
        with connection.cursor() as cursor:
            if connection.vendor == "sqlite":
                for batch in batches(prepared()):
                    cursor.executemany(
                        f"INSERT INTO {into} VALUES ({', '.join(['%s'] * len(columns))})", batch
                    )
            else:
                with connection.wrap_database_errors, cursor.copy(f"COPY {into} FROM STDIN") as copy:
                    for row in prepared():
                        copy.write_row(row)
                cursor.execute(f"ANALYZE {self.quoted}")

    def count_on_from(self, last_id: int) -> None:
        """New rows get ids past every one used before, since files and logs may still name those."""
        if not self.counter:
            return
        last_id = max(last_id, self.model._base_manager.aggregate(id=models.Max("pk"))["id"] or 0)
        with connection.cursor() as cursor:
            if connection.vendor == "sqlite":
                cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [self.name])
                cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [self.name, last_id])
            else:
                cursor.execute(
                    "SELECT setval(pg_get_serial_sequence(%s, %s), %s, %s)",
                    [self.quoted, self.counter, max(last_id, 1), last_id > 0],
                )


def tables_after(loader: MigrationLoader, steps: Iterable[Step]) -> dict[str, Table]:
    """Every table that these migrations make, from the registry of their models."""
    nodes = sorted(step for step in steps if step in loader.graph.nodes)
    found = loader.graph.make_state(nodes).apps.get_models(include_auto_created=True) if nodes else []
    tables = [Table(model) for model in found if model._meta.managed and not model._meta.proxy]
    return {table.name: table for table in sorted(tables, key=lambda table: table.name)}

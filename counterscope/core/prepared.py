"""Queries whose SQL is made once, for the few that run on every answer.

Django takes several times longer to write a query's SQL, and PostgreSQL to plan it, than either database
takes to run it. Use this only where a benchmark shows the gain. It leans on the ORM's compiler, so
tests/core/test_prepared.py holds it to the ORM's results.
"""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from functools import wraps
from itertools import count
from time import monotonic
from typing import Any, ParamSpec, TypeVar

from django.db import connections
from django.db.models import Model, QuerySet

P = ParamSpec("P")
Row = TypeVar("Row")
M = TypeVar("M", bound=Model)
# Each length of a list makes SQL of its own, so longer ones are left to the ORM.
LONGEST = 40
# A statement this slow has its connection's plans made afresh, but no more often than this.
SLOW_SECONDS, REPLAN_SECONDS = 0.02, 5
STAND_INS: dict[type, Callable[[int], Any]] = {
    int: lambda number: 2_000_000_001 + number,
    # A look-up that would escape or fold a real text changes this one too, and is caught.
    str: lambda number: f"Stand-in %_ {number}",
    datetime: lambda number: datetime(9000, 1, 1, tzinfo=UTC) + timedelta(seconds=number),
}


def _statements() -> tuple[Any, dict[Any, Any]]:
    """This thread's connection, and what has been compiled for it."""
    connection = connections["default"]
    return connection, vars(connection).setdefault("prepared_statements", {})


def prepared(build: Callable[P, QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """Turn a function that builds a queryset into one that returns its rows.

    The arguments are positional: ids, texts and times, or lists of them. The function is called with
    stand-ins, so it must pass each on to an exact, `in` or ordering look-up, and never look at its value.
    """

    @wraps(build)
    def run(*arguments: Any) -> list[Row]:
        values = [one for given in arguments for one in (given if isinstance(given, list) else [given])]
        if len(values) > LONGEST or [] in arguments or not all(map(_is_plain, values)):
            return list(build(*arguments))  # type: ignore[call-arg]
        connection, statements = _statements()
        shape = tuple(tuple(map(type, one)) if isinstance(one, list) else type(one) for one in arguments)
        if (build, shape) not in statements:
            statements[build, shape] = _Select(build, shape, connection)
        return statements[build, shape].rows(values)

    return run  # type: ignore[return-value]


def _is_plain(value: Any) -> bool:
    return type(value) in STAND_INS and (type(value) is not int or abs(value) < 2**63)


def _literal(constant: Any) -> str | None:
    """The SQL for a number or a plain word that the code itself wrote into a query."""
    if isinstance(constant, int) and not isinstance(constant, bool):
        return str(int(constant))
    return f"'{constant}'" if isinstance(constant, str) and constant.isidentifier() else None


class _Statement:
    """SQL with a cursor of its own. On PostgreSQL that binds on the server, which then keeps the plan."""

    def __init__(self, connection: Any, sql: str) -> None:
        self.connection, self.sql = connection, sql
        self.cursor: Any = None

    def execute(self, params: Sequence[Any]) -> Any:
        connection = self.connection
        connection.close_if_health_check_failed()
        if (
            connection.connection is None
            or getattr(self.cursor, "connection", None) is not connection.connection
        ):
            connection.ensure_connection()
            self.cursor = self._new_cursor()
        # Wrapped anew each time, as that is where Django logs queries and translates errors.
        cursor = connection._prepare_cursor(self.cursor)
        if connection.vendor == "postgresql":
            self._execute_prepared(cursor, params)
        else:
            cursor.execute(self.sql, params)
        if connection.queries_logged:  # psycopg does not tell Django the text of a prepared statement
            connection.queries_log[-1]["sql"] = self.sql
        return cursor

    def _execute_prepared(self, cursor: Any, params: Sequence[Any]) -> None:
        """A plan made for a small table reads all of it, and is kept however much an import adds."""
        connection, began = self.connection, monotonic()
        # While a threshold is set, psycopg keeps the text of the last 100 queries, bulk writes too.
        connection.connection.prepare_threshold = 0
        try:
            cursor.execute(self.sql, params)
        finally:
            connection.connection.prepare_threshold = None
        now = monotonic()
        if now - began >= SLOW_SECONDS and now - vars(connection).get("replanned_at", 0) >= REPLAN_SECONDS:
            connection.replanned_at = now
            with connection.wrap_database_errors:
                connection.connection.execute("DISCARD PLANS")

    def _new_cursor(self) -> Any:
        if self.connection.vendor != "postgresql":
            return self.connection.create_cursor()
        from django.db.backends.postgresql.base import ServerBindingCursor

        return ServerBindingCursor(self.connection.connection)  # type: ignore[call-arg]


class _Select:
    def __init__(self, build: Callable[..., QuerySet], shape: tuple[Any, ...], connection: Any) -> None:
        self.operations = connection.ops
        numbers, stand_ins = count(), []

        def stand_in(kind: type) -> Any:
            stand_ins.append(STAND_INS[kind](next(numbers)))
            return stand_ins[-1]

        self.queryset: Any = build(
            *(list(map(stand_in, s)) if isinstance(s, tuple) else stand_in(s) for s in shape)
        )
        compiler: Any = self.queryset.query.get_compiler(connection=connection)
        self.compiler = compiler
        adapted = list(map(self.adapted, stand_ins))
        sql, params = compiler.as_sql()
        # SQLite plans a statement anew each time if a partial index depends on a parameter's value.
        literals = [None if one in adapted else _literal(one) for one in params]
        sql = sql.replace("%%", "%%%%") % tuple(literal or "%s" for literal in literals)
        self.statement = _Statement(connection, sql)
        self.params = [one for one, literal in zip(params, literals, strict=True) if not literal]
        if any(one not in self.params for one in adapted):
            raise TypeError(
                f"{build.__name__} does not pass each argument on as it is, so it cannot be prepared."
            )
        self.places = [(at, adapted.index(one)) for at, one in enumerate(self.params) if one in adapted]
        converters = compiler.get_converters([column for column, *_ in compiler.select[: compiler.col_count]])
        compiler.get_converters = lambda columns: converters
        vars(self.queryset.query)["get_compiler"] = lambda *args, **kwargs: compiler

    def adapted(self, value: Any) -> Any:
        if type(value) is int:  # of one width, since PostgreSQL prepares a statement for each
            return self.operations.adapt_integerfield_value(value, "BigIntegerField")
        return self.operations.adapt_datetimefield_value(value) if isinstance(value, datetime) else value

    def rows(self, values: Sequence[Any]) -> list[Any]:
        if self.queryset.query.select_for_update and not self.compiler.connection.in_atomic_block:
            raise RuntimeError("A lock outside a transaction holds nothing.")
        params = list(self.params)
        for at, argument in self.places:
            params[at] = self.adapted(values[argument])
        if not (found := self.statement.execute(params).fetchall()):
            return []
        self.compiler.execute_sql = lambda *args, **kwargs: [
            [row[: self.compiler.col_count] for row in found]
        ]
        return list(self.queryset._iterable_class(self.queryset))


def insert(rows: Sequence[M]) -> Sequence[M]:
    """As `bulk_create`, for rows of one model that have no ids yet."""
    connection, statements = _statements()
    if not rows:
        return rows
    model = type(rows[0])
    if len(rows) > LONGEST or not connection.features.can_return_rows_from_bulk_insert:
        return model._default_manager.bulk_create(rows)
    if (model, len(rows)) not in statements:
        name, meta = connection.ops.quote_name, model._meta
        fields = [field for field in meta.concrete_fields if not field.primary_key]
        marks = ", ".join([f"({', '.join(['%s'] * len(fields))})"] * len(rows))
        columns = ", ".join(name(field.column) for field in fields)
        sql = f"INSERT INTO {name(meta.db_table)} ({columns}) VALUES {marks} RETURNING {name(meta.pk.column)}"
        statements[model, len(rows)] = _Statement(connection, sql), fields
    statement, fields = statements[model, len(rows)]
    values = [
        field.get_db_prep_save(field.pre_save(row, True), connection) for row in rows for field in fields
    ]
    for row, (pk,) in zip(rows, sorted(statement.execute(values).fetchall()), strict=True):
        row.pk, row._state.adding, row._state.db = pk, False, connection.alias
    return rows


def update(row: Model, *names: str) -> None:
    """As `save(update_fields=names)`, for a row that the caller has locked."""
    connection, statements = _statements()
    if (type(row), names) not in statements:
        name, meta = connection.ops.quote_name, row._meta
        fields: list[Any] = list(map(meta.get_field, names))
        changes = ", ".join(f"{name(field.column)} = %s" for field in fields)
        sql = f"UPDATE {name(meta.db_table)} SET {changes} WHERE {name(meta.pk.column)} = %s"
        statements[type(row), names] = _Statement(connection, sql), fields
    statement, fields = statements[type(row), names]
    values = [field.get_db_prep_save(field.pre_save(row, False), connection) for field in fields]
    if statement.execute([*values, row.pk]).rowcount != 1:
        raise LookupError(f"{row._meta.object_name} {row.pk} is not in the database.")

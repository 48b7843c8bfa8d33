"""Parquet, read and written."""

import json
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import IO, Any

from counterscope.tables import limits
from counterscope.tables.json_records import Unreadable, cell_text
from counterscope.tables.numbers import value_text
from counterscope.tables.sources import Source
from counterscope.tables.table import Record, Table, refuse

_READ_ROWS = 1000
_READ_BYTES = 16 * limits.MB
_WRITE_ROWS = 10_000
_DAMAGED = "the Parquet file is damaged or cut off."


def _text(value: Any) -> str:
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            raise Unreadable("a cell holds binary data, not text.") from None
    if value is None or isinstance(value, str | bool | list | dict):
        return cell_text(value)
    return value_text(value)


def _values(column: Any) -> list[Any]:
    import pyarrow as pa

    # Widened directly, a 32-bit 0.1 would read as 0.10000000149011612.
    if pa.types.is_float32(column.type):
        column = column.cast(pa.string()).cast(pa.float64())
    return column.to_pylist()


def _rows_at_once(source: Source) -> int:
    """A text is stored once however many rows hold it, so a batch can be far larger than its row group."""
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    longest = 1
    with source.open() as stream:
        leaves = pq.ParquetFile(stream).schema
        texts = [
            leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY" and leaf.path == leaf.name
        ]
        file = pq.ParquetFile(stream, read_dictionary=texts)
        for group in range(file.num_row_groups if texts else 0):
            # The first row comes with its group's whole dictionary.
            for first in islice(file.iter_batches(1, [group], texts, use_threads=False), 1):
                held = [column.dictionary for column in first.columns if hasattr(column, "dictionary")]
                sizes = [pc.max(pc.binary_length(values)).as_py() or 0 for values in held]
                if max(sizes, default=0) > 4 * limits.CELL_CHARACTERS:
                    raise refuse(source.name, f"a cell is over {limits.CELL_CHARACTERS:,} characters.")
                longest = max(longest, sum(sizes))
    return max(1, min(_READ_ROWS, _READ_BYTES // longest))


def read_parquet(source: Source) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    damage = (pa.ArrowException, OSError, UnicodeDecodeError, OverflowError)
    try:
        with source.open() as stream:
            file = pq.ParquetFile(stream)
            names, metadata = file.schema_arrow.names, file.metadata
    except damage as error:
        raise refuse(source.name, _DAMAGED) from error
    if metadata.num_rows > limits.ROWS:
        raise refuse(source.name, f"there are more than {limits.ROWS:,} rows. Split the file.")
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    if any(group.total_byte_size > limits.PARQUET_GROUP_BYTES for group in groups):
        raise refuse(
            source.name, f"a row group unpacks to over {limits.PARQUET_GROUP_BYTES // limits.MB:,} MB."
        )
    # pandas stores the row numbers of a filtered frame under this name.
    kept = [index for index, name in enumerate(names) if name != "__index_level_0__" or index == 0]
    if not kept:
        raise refuse(source.name, "the file has no columns.")

    def records() -> Iterator[Record]:
        number = 0
        try:
            size = _rows_at_once(source)
            with source.open() as stream:
                for batch in pq.ParquetFile(stream).iter_batches(size, use_threads=False):
                    for values in zip(*(_values(batch.column(index)) for index in kept), strict=True):
                        number += 1
                        try:
                            yield number, list(map(_text, values))
                        except Unreadable as fault:
                            yield number, str(fault)
        except damage as error:
            raise refuse(source.name, _DAMAGED) from error

    return Table(source.name, [names[index] for index in kept], records)


def _kind(cell: str | int | float) -> type:
    if isinstance(cell, int):
        # Larger ones would be rounded in a column that also has floats.
        return int if abs(cell) <= 2**53 else str
    return float if isinstance(cell, float) else str


def write_parquet(
    target: IO[bytes], columns: Sequence[str], rows: Iterable[Sequence[str | int | float | None]]
) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    # A column's type is known only after the last row, so the rows wait in a file of our own.
    kinds: list[set[type]] = [set() for _ in columns]
    remaining = iter(rows)
    batches = 0
    with tempfile.TemporaryFile() as spool:
        while batch := list(zip(*islice(remaining, _WRITE_ROWS), strict=True)):
            for seen, cells in zip(kinds, batch, strict=True):
                seen.update(_kind(cell) for cell in cells if cell is not None)
            spool.write(json.dumps(batch).encode() + b"\n")
            batches += 1
        types = [
            pa.string() if str in seen or not seen else pa.float64() if float in seen else pa.int64()
            for seen in kinds
        ]
        schema = pa.schema(zip(columns, types, strict=True))
        spool.seek(0)
        with pq.ParquetWriter(target, schema) as writer:
            for _ in range(batches):
                arrays = [
                    [None if cell is None else str(cell) for cell in cells] if kind == pa.string() else cells
                    for cells, kind in zip(json.loads(spool.readline()), types, strict=True)
                ]
                writer.write_batch(pa.record_batch(arrays, schema=schema))

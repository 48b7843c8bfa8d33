"""CSV and TSV."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from counterscope.tables import guard, limits
from counterscope.tables.decoding import lines
from counterscope.tables.grids import SAMPLE_ROWS, find_header, grid_table
from counterscope.tables.sources import Source
from counterscope.tables.table import Record, Table

# On a tie the earlier one wins, as it is the less likely to be part of a text.
_SEPARATORS = "\t;,|"
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_QUOTED_CELL = re.compile(r'".*"".*"')
_TEXT_AFTER_QUOTE = (
    "a cell opens with a double quote that is not closed at the cell's end. "
    'Put the whole cell in double quotes, and write each one inside it twice ("").'
)


@dataclass(frozen=True)
class _Dialect:
    source: Source
    encoding: str
    separator: str = ","
    skipped_lines: int = 0
    spaced: bool = False
    literal_quotes: bool = False

    def parse(self, *, strict: bool = True) -> Iterator[list[str]]:
        return csv.reader(
            islice(lines(self.source, self.encoding), self.skipped_lines, None),
            delimiter=self.separator,
            skipinitialspace=self.spaced,
            quoting=csv.QUOTE_NONE if self.literal_quotes else csv.QUOTE_MINIMAL,
            strict=strict,
        )

    def sample(self) -> list[list[str]]:
        rows: list[list[str]] = []
        try:
            rows.extend(islice(self.parse(strict=False), SAMPLE_ROWS))
        except csv.Error:
            # Reading proper meets the same fault, and reports it with its row.
            return rows
        return rows

    def records(self) -> Iterator[Record]:
        number = 0
        try:
            for number, cells in enumerate(self.parse(), 1):
                yield number, cells
        except csv.Error as error:
            yield number + 1, _explain(error)


def _explain(error: csv.Error) -> str:
    if "field limit" in str(error):
        return f"a cell is over {limits.CELL_CHARACTERS:,} characters, or a double quote is never closed."
    if "end of data" in str(error):
        return "a double quote opens here and is never closed. The file may be cut off."
    return _TEXT_AFTER_QUOTE


def _fit(dialect: _Dialect) -> tuple[float, ...]:
    """How well a separator explains the start of the file; higher is better."""
    sample = dialect.sample()
    at = find_header(sample)
    if at is None or len(sample[at]) < 2:
        return ()
    header = sample[at]
    if _is_spaced(header):
        sample = replace(dialect, spaced=True).sample()
    body = [cells for cells in sample[at + 1 :] if "".join(cells).strip()]
    share = sum(len(cells) == len(header) for cells in body) / len(body) if body else 1
    stands_alone = bool(body) and not sample[at + 1]
    return share >= 0.5, not stands_alone, -at, share, -"".join(header).count('"'), len(header)


def _is_spaced(header: list[str]) -> bool:
    return len(header) > 1 and all(name.startswith(" ") for name in header[1:])


def _has_literal_quotes(dialect: _Dialect) -> bool:
    """Many TSV files are written without quoting, so that a text may begin with a quotation."""
    if all(cells != _TEXT_AFTER_QUOTE for _, cells in dialect.records()):
        return False
    width = None
    for _, cells in replace(dialect, literal_quotes=True).records():
        if isinstance(cells, str) or any(map(_QUOTED_CELL.fullmatch, cells)):
            return False
        if cells and width is None:
            if cells[0].startswith('"'):
                return False
            width = len(cells)
        if cells and len(cells) != width:
            return False
    return True


def _detect(plain: _Dialect) -> _Dialect:
    if declared := _SEP_LINE.fullmatch(next(lines(plain.source, plain.encoding), "")):
        dialect = replace(plain, separator=declared[1], skipped_lines=1)
        if declared[1] in '"\r ':
            dialect = replace(dialect, separator=",")
    else:
        fits = {separator: _fit(replace(plain, separator=separator)) for separator in _SEPARATORS}
        fallback = "\t" if plain.source.suffix == ".tsv" else ","
        best = max(fits, key=fits.__getitem__) if any(fits.values()) else fallback
        dialect = replace(plain, separator=best)
    sample = dialect.sample()
    at = find_header(sample)
    if at is not None and _is_spaced(sample[at]):
        dialect = replace(dialect, spaced=True)
    if dialect.separator == "\t" and _has_literal_quotes(dialect):
        dialect = replace(dialect, literal_quotes=True)
    return dialect


def _is_guarded(plain: _Dialect) -> bool:
    if plain.encoding != "utf-8-sig":
        return False
    _, names = next(plain.records(), (0, ""))
    if isinstance(names, str) or not names:
        return False
    marked = ("\ufeff" + guard.header_line(names, marked=True)).encode()
    if plain.source.start(len(marked)) != marked:
        return False
    return guard.mark_is_telling(names) or all(
        not isinstance(cells, str) and all(guard.guard(guard.unguard(cell)) == cell for cell in cells)
        for _, cells in plain.records()
    )


def read_delimited(source: Source, encoding: str) -> Table:
    # The setting is shared by the whole process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.CELL_CHARACTERS))
    plain = _Dialect(source, encoding)
    if not _is_guarded(plain):
        return grid_table(source.name, _detect(plain).records)

    def unguarded() -> Iterator[Record]:
        for number, cells in plain.records():
            yield number, cells if isinstance(cells, str) else list(map(guard.unguard, cells))

    return grid_table(source.name, unguarded)

"""What the sections are made of."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from counterscope.core.digests import fingerprint
from counterscope.core.formats import UNDEFINED, figure, interval, language
from counterscope.core.grids import Grid, Line, footnoted, footnotes
from counterscope.core.svg import Drawing
from counterscope.tables.scores import LENGTH
from evaluation.comparisons.formats import source_title
from evaluation.report.cautions import Tests
from evaluation.report.figures import Figure
from evaluation.report.scores import Row
from evaluation.sources import OVERALL

HEAD_TO_HEAD = (
    "In pairs, a difference is the margin where those two met. A mean is the share won against all others."
)
Report = Mapping[str, Any]
Block = Grid | Figure | Drawing
Columns = Mapping[str, Callable[[Row], str]]


@dataclass
class Section:
    key: str
    title: str
    about: str = ""
    blocks: list[Block] = field(default_factory=list)
    notes: Sequence[str] = ()
    paragraphs: Sequence[str] = ()

    def __post_init__(self) -> None:
        self.blocks = [one for one in self.blocks if not _is_empty(one)]


def _is_empty(block: Block) -> bool:
    return not block.lines if isinstance(block, Grid) else isinstance(block, Figure) and not block.numbers


class Sheet:
    """A report's tables, and the words for what is in them."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self.sources: dict[tuple[str, str | None], Row] = {
            (source["source"], source["round"]): source for source in report["sources"]
        }
        self.tests = Tests(self.rows("tests"))
        self.several_models = len({row["model"] for row in self.rows("means")}) > 1

    def rows(self, table: str, **wanted: Any) -> list[Row]:
        rows = self.report["tables"].get(table, [])
        return [row for row in rows if all(row[key] == value for key, value in wanted.items())]

    def of(self, source: Row, table: str, **wanted: Any) -> list[Row]:
        return self.rows(table, source=source["source"], round=source["round"], **wanted)

    def key(self, source: Row) -> str:
        """For ids and file names, whatever a study is called."""
        return f"study-{slug(source['round'])}" if source["round"] else source["source"]

    def name(self, model: str) -> str:
        return self.report["names"].get(model, model)

    def measure(self, row: Row) -> Row:
        """That of a row which names its source and metric."""
        return self.sources[row.get("source", "people"), row["round"]]["measures"][row["metric"]]

    def label(self, row: Row) -> str:
        return self.measure(row)["label"]

    def value(self, row: Row, number: float | None) -> str:
        measure = self.measure(row)
        if number is None or not measure["is_share"]:
            return figure(number, measure["decimals"])
        # A difference between shares is in percentage points.
        return figure(100 * number, 1) + (" pp" if row.get("a") else "%")

    def span(self, row: Row, bounds: tuple[float, float] | None) -> str:
        if bounds and row.get("a") and (ends := self.measure(row)["bounds"]):
            widest = ends[1] - ends[0]  # no difference can be larger
            if -widest <= (bounds[0] + bounds[1]) / 2 <= widest:
                bounds = max(bounds[0], -widest), min(bounds[1], widest)
        return " to ".join(self.value(row, bound) for bound in bounds) if bounds else UNDEFINED

    @property
    def where(self) -> dict[str, Callable[[Row], str]]:
        columns: dict[str, Callable[[Row], str]] = {"Language": lambda row: language(row["language"])}
        return columns | ({"Model": lambda row: self.name(row["model"])} if self.several_models else {})

    def place(self, row: Row) -> str:
        return ", ".join(cell(row) for cell in self.where.values())


def title_of(source: Row) -> str:
    return source_title(source["source"], source["round"])


def slug(name: str) -> str:
    plain = "".join(letter if letter.isascii() and letter.isalnum() else "-" for letter in name.lower())
    return plain if plain == name else f"{plain}-{fingerprint(name)[:6]}"


def headline(source: Row) -> list[str]:
    """The measures that a reader looks at first: all but length, and the scales that Overall stands for."""
    found = source["measures"]
    # Reports that were stored before measures had `parts` lack them.
    if OVERALL in found and found[OVERALL].get("parts", source["source"] != "metrics"):
        return [
            name for name, one in found.items() if name == OVERALL or one["is_share"] or one["better"] < 1
        ]
    return [name for name in found if (source["source"], name) != ("metrics", LENGTH)]


def with_interval(value: float | None, bounds: tuple[float, float] | None, decimals: int = 2) -> str:
    return figure(value, decimals) + (f" ({interval(bounds, decimals)})" if bounds else "")


def contrast(row: Row) -> str:
    return f"{row['b']} − {row['a']}"


def each(headings: Mapping[str, str], cell: Callable[[Row, str], str]) -> dict[str, Callable[[Row], str]]:
    """A column under each heading, whose cells come from the row and the heading's name."""

    def column(name: str) -> Callable[[Row], str]:
        return lambda row: cell(row, name)

    return {heading: column(name) for heading, name in headings.items()}


def grid(
    key: str,
    title: str,
    rows: Iterable[Row],
    names: Columns,
    figures: Columns,
    about: str = "",
    *,
    note: Callable[[Row], str | None] = lambda row: None,
    line: Callable[[list[str], Row], Line] = lambda cells, row: Line(cells),
    **options: Any,
) -> Grid:
    """A row's note becomes a footnote on its last name."""
    notes: dict[str, int] = {}
    lines = []
    for row in rows:
        cells = [cell(row) for cell in (*names.values(), *figures.values())]
        cells[len(names) - 1] += footnoted(notes, note(row))
        lines.append(line(cells, row))
    options.setdefault("grouped", len(names) - 1)
    return Grid(key, title, [*names, *figures], len(names), lines, about, footnotes(notes), **options)
